// Shows one district: its clock, its losses, its feeder and its transformer's day.
import { get, poll } from "./api.js";
import { chart } from "./chart.js";
import { byId, offer, say, secondsOf } from "./dom.js";
import { drawFeeder } from "./feeder.js";

const daySeconds = 86_400;
const mostReadings = 1000;
const percent = (share) => (share === null ? "–" : `${(100 * share).toFixed(1)}%`);
// localText writes an RFC 3339 time as the district's own clock shows it, whatever the browser's zone.
const localText = (time) => time.slice(0, 19).replace("T", " ");

export function startDistricts() {
  let plot;
  const again = poll("district-caveat", () => 2000, async (signal) => {
    const { data: all } = await get("districts", signal);
    byId("district-section").hidden = all.length === 0;
    if (all.length === 0) return;
    offer(byId("district"), all.map((district) => district.name));
    const { data: truth, stale } = await get(`districts/${encodeURIComponent(byId("district").value)}/truth`, signal);
    const limit = Math.min(mostReadings, Math.ceil(daySeconds / truth.interval_s));
    const { data: readings } = await get(`devices/${truth.transformer_id}/readings?order=desc&limit=${limit}`, signal);

    const state = truth.finished ? "finished" : truth.paused ? "paused" : `at speed ${truth.speed.toLocaleString()}`;
    say(byId("district-time"), `${localText(truth.simulated_time)}, ${state}`);
    say(byId("district-losses"), `Line loss ${percent(truth.loss_rate)}; by the meters ${percent(truth.unmetered_rate)}`);
    drawFeeder(truth);
    plot ??= chart("district-chart", ["A", "B", "C"], { fromZero: false, height: 150, format: (kW) => kW.toFixed(1) }); // once its box has a width
    plotDay(plot, truth, readings.reverse(), limit);
    return stale && "the pods are slow to answer";
  });
  byId("district").addEventListener("change", again);
}

function plotDay(plot, truth, readings, limit) {
  // The chart labels times in the browser's zone, so they are moved by the difference to the district's.
  const shift = secondsOf(truth.simulated_time.slice(0, 19)) - secondsOf(truth.simulated_time);
  const span = limit * truth.interval_s;
  const from = Math.max(secondsOf(truth.start), secondsOf(truth.simulated_time) - span) + shift;
  const phases = ["a", "b", "c"].map((phase) => readings.map((reading) => reading.values[`active_power_${phase}_kw`] ?? null));
  plot([readings.map((reading) => secondsOf(reading.measured_at) + shift), ...phases], [from, from + span]);
}
