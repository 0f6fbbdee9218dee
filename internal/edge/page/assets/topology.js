// Shows each origin's pods, what they turn away, and their failovers.

import { byId, clock, count, html, moment, say, show } from "./dom.js";
import { absence, news } from "./origins.js";

const markedSeconds = 15; // after a failover
const listedFailovers = 3;

// known holds what each origin last said, for when its active doesn't answer.
const known = new Map();

news.addEventListener("reset", () => known.clear());

export function showTopology({ namespace, ledger, time, origins }) {
  for (const origin of origins) {
    if (origin.pods.length > 0) known.set(origin.name, { ...origin, time });
  }
  document.title = `${ledger} · fusionsim`;
  byId("ledger").textContent = `${namespace}/${ledger}`;
  const cloud = known.get("cloud");
  showTotals(cloud, origins);
  const levels = { ledger: cloud?.level ?? 1, top: Math.max(1, ...origins.flatMap((origin) => origin.pods.map(levelRead))) };
  show(byId("origins"), origins.map((origin) => (origin.pods.length > 0 ? card(origin, time, levels) : silentCard(origin))));

  const failovers = origins.flatMap(({ name }) => known.get(name)?.failovers.map((failover) => ({ name, ...failover })) ?? []);
  show(byId("failovers"), failovers.sort((a, b) => b.time - a.time).slice(0, listedFailovers).map(failoverLine));
}

function showTotals(cloud, origins) {
  const totals = cloud ? [count(cloud.transactions, "transaction"), `${cloud.pending.toLocaleString()} pending`, count(cloud.tips, "tip"), count(cloud.devices, "device")] : [];
  say(byId("totals"), totals.join(" · "));
  const cutOff = origins.filter((origin) => origin.partitioned).map((origin) => origin.name);
  let caveat = "";
  if (absence("cloud")) caveat = `${cloud ? `As of ${moment(cloud.time)}` : "No counts"}: ${absence("cloud")}.`;
  else if (cutOff.length > 0) caveat = `Without what is new at ${cutOff.join(", ")} (cut off).`;
  say(byId("totals-caveat"), caveat);
}

// During an upgrade an older pod may give the answer, which then has nothing on levels or overload.
const levelRead = (pod) => pod.reads_level ?? 1;

function card(origin, now, levels) {
  const changed = origin.failovers.some((failover) => now - failover.time < markedSeconds);
  const problems = new Set(origin.pods.flatMap((pod) => pod.problems));
  if (origin.partitioned) problems.add("It is cut off by spec.link, or by a Scenario.");
  if (origin.behavior) problems.add(`It misbehaves on purpose: ${origin.behavior}.`);
  if (origin.lagging) problems.add("Other origins' entries are arriving late.");
  for (const { overload } of origin.pods) {
    if (overload) problems.add(`It is turning readings away: ${overload.message} (${overload.cause}).`);
  }
  if (origin.rescue_forced) problems.add(`Rescue is forced: ${origin.lacking_weight.toLocaleString()} transactions lack weight. Set spec.consensus.rescue to true.`);
  const lowest = Math.min(...origin.pods.map(levelRead));
  if (lowest < levels.ledger) problems.add(`It has a pod that is too old to read log level ${levels.ledger}.`);
  const notes = turnedAway(origin.pods);
  if (origin.slipped > 0) notes.push(`Entries that slipped past a partition or a withholding terminal, through MySQL: ${origin.slipped.toLocaleString()}`);
  if (origin.name === "cloud" && origin.awaiting_terminals > 0) notes.push(`Waiting for other terminals: ${count(origin.awaiting_terminals, "reading")}`);
  if (levels.ledger < levels.top) {
    if (origin.name === "cloud") notes.push(`The upgrade from log level ${levels.ledger} to ${levels.top} is waiting.`);
    if (lowest < levels.top) notes.push(`It holds the upgrade up: a pod reads only level ${lowest}.`);
  }
  return html("article", { class: changed ? "origin changed" : "origin", "data-origin": origin.name },
    html("h3", {}, origin.name, html("span", { class: "quiet" }, `epoch ${origin.epoch}`)),
    html("p", { class: "quiet" }, `${count(origin.devices, "device")} · lag ${origin.unread.toLocaleString()}${origin.pods.length > 1 ? "" : " · no standby"}`),
    html("ul", {}, ...origin.pods.map((pod) => podLine(pod.name, pod.role))),
    ...notes.map((note) => html("p", { class: "note quiet" }, note)),
    ...[...problems].map((problem) => html("p", { class: "problem" }, problem)),
    ...refusedMessages(origin.refused_messages ?? []));
}

function refusedMessages(messages) {
  if (messages.length === 0) return [];
  const line = ({ time, topic, reason, detail }) => html("li", {}, `${moment(time)} `, html("code", {}, topic), ` ${reason}: ${detail}`);
  return [html("div", { class: "refused", "data-id": "refused" },
    html("h4", {}, "Refused MQTT messages, newest first"),
    html("ol", {}, ...messages.toReversed().map(line)))];
}

// turnedAway gives a line for each cause, with the sum of the pods' counts.
function turnedAway(pods) {
  const sums = new Map();
  for (const [cause, n] of pods.flatMap((pod) => Object.entries(pod.turned_away ?? {}))) {
    if (n > 0) sums.set(cause, (sums.get(cause) ?? 0) + n);
  }
  return [...sums.keys()].sort().map((cause) => `${count(sums.get(cause), "reading")} turned away (${cause})`);
}

function silentCard({ name, scaled_to_zero }) {
  if (scaled_to_zero) {
    return html("article", { class: "origin off", "data-origin": name }, html("h3", {}, name), html("p", { class: "quiet" }, "Scaled to 0: its spec asks for no pods."));
  }
  return html("article", { class: "origin down", "data-origin": name },
    html("h3", {}, name),
    html("p", { class: "problem" }, "No active pod answers."),
    html("ul", {}, ...(known.get(name)?.pods ?? []).map((pod) => podLine(pod.name, "unknown"))));
}

const podLine = (name, role) => html("li", { class: role }, html("span", { class: "role" }, role), html("code", {}, name));

const failoverLine = ({ name, time, from, to, reason, epoch }) =>
  html("li", {}, `${clock(time)} ${name} failed over from `, html("code", {}, from), " to ", html("code", {}, to), ` (${reason}, epoch ${epoch})`);
