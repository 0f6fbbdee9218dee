// Lists the devices, a page at a time. The server searches, counts and sorts them.

import { get, poll } from "./api.js";
import { listCommands } from "./commands.js";
import { byId, clock, count, day, html, isToday, onClick, say, secondsOf, show } from "./dom.js";
import { absence, isCutOff, news, whyStale } from "./origins.js";
import { plotDevice } from "./readings.js";
import { showVersions } from "./versions.js";

const perPage = 200;

let devices = []; // the page that is shown
let counts = {}; // of all that the search finds, by terminal and state
let versions = [];
let pages = [""]; // the query string of each page up to the one that is shown; empty for the first
let next;
let old = false; // the list came with X-Stale, or the last attempt to read it failed
let chosen = null;

export function startDevices() {
  const refresh = poll("devices-caveat", () => 3000, async (signal) => {
    try {
      if (absence("cloud") && devices.length > 0) old = true;
      else await read(signal);
      return old && whyStale("cloud");
    } catch (error) {
      old ||= !signal.aborted;
      throw error;
    } finally {
      list();
      showVersions(versions);
      say(byId("versions-caveat"), old ? "Not up to date, like the list of devices." : "");
    }
  });
  news.addEventListener("answer", list);
  news.addEventListener("reset", () => {
    [devices, counts] = [[], {}];
    byId("search").value = "";
    byId("states").querySelector("input").checked = true;
    choose(null);
    turnTo([""]);
  });
  const turnTo = (wanted) => {
    [pages, next] = [wanted, undefined];
    byId("device-list").scrollTop = 0;
    list();
    refresh();
  };
  for (const control of [byId("search"), byId("states")]) control.addEventListener("input", () => turnTo([""]));
  byId("earlier").addEventListener("click", () => turnTo(pages.slice(0, -1)));
  byId("later").addEventListener("click", () => turnTo([...pages, next]));
  onClick(byId("devices"), (guid) => choose(devices.find((device) => device.device_id === guid)));
}

const wantedState = () => byId("states").querySelector(":checked").value;

async function read(signal) {
  const search = byId("search").value.trim();
  const online = { all: "", online: "true", offline: "false", unknown: "unknown" }[wantedState()];
  const [page, found, all] = await Promise.all([
    get(`devices${pages.at(-1) || `?${new URLSearchParams({ order: "name", limit: perPage, search, online })}`}`, signal),
    get(`device-counts?${new URLSearchParams({ search })}`, signal),
    search && get("device-counts?search=", signal),
  ]);
  [devices, next, counts, versions] = [page.data, page.next, found.data.terminals, (all || found).data.versions];
  old = page.stale || found.stale;
  // The name counts too, because after a reset another device has the GUID. Only a whole list shows that a device is gone.
  const listed = devices.some((device) => device.device_id === chosen?.device_id && device.device_name === chosen.device_name);
  if (!chosen || (!listed && !search && !online && !next && pages.length === 1)) {
    choose(devices.find((device) => stateOf(device) === "online") ?? devices[0] ?? null);
  }
}

function choose(device) {
  chosen = device;
  plotDevice(device);
  listCommands(device);
  list();
}

// A state comes from the device's terminal by way of the cloud, so it is known only while both answer and are connected.
function stateOf({ terminal_id, liveness }) {
  return old || absence("cloud") || absence(terminal_id) || isCutOff(terminal_id) ? "unknown" : liveness;
}

function list() {
  const byState = { all: 0, online: 0, offline: 0, unknown: 0 };
  for (const [terminal_id, states] of Object.entries(counts)) {
    for (const [liveness, n] of Object.entries(states)) {
      byState.all += n;
      byState[stateOf({ terminal_id, liveness })] += n;
    }
  }
  for (const radio of byId("states").querySelectorAll("input")) say(radio.nextElementSibling, byState[radio.value].toLocaleString());
  const before = perPage * (pages.length - 1);
  const range = next || before > 0 ? `${(before + 1).toLocaleString()} to ${(before + devices.length).toLocaleString()} of ` : "";
  say(byId("matches"), range + count(byState[wantedState()], "device"));
  [byId("earlier").disabled, byId("later").disabled] = [before === 0, !next];
  show(byId("devices"), devices.map(row));
}

function row(device) {
  const state = stateOf(device);
  const seen = state !== "online" && device.last_seen ? [lastSeen(secondsOf(device.last_seen))] : [];
  return html("tr", { class: device.device_id === chosen?.device_id ? "chosen" : "", "data-id": device.device_id },
    html("td", {}, html("button", { type: "button" }, device.device_name)),
    html("td", {}, html("code", {}, device.device_id)),
    html("td", {}, device.terminal_id),
    html("td", {}, html("span", { class: state }, state), ...seen));
}

const lastSeen = (time) => html("small", {}, `last seen ${isToday(time) ? clock(time) : day(time)}`);
