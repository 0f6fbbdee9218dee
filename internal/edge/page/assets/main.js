// Starts each part of the page.

import { get, poll } from "./api.js";
import { startDag } from "./dag.js";
import { startDevices } from "./devices.js";
import { startDistricts } from "./districts.js";
import { byId, clock, offer, show } from "./dom.js";
import { learn, news, now } from "./origins.js";
import { plotRates } from "./rates.js";
import { showTopology } from "./topology.js";
import { showUplinks } from "./uplinks.js";

poll("trouble", () => 1000, async (signal) => {
  const { data, stale } = await get("origins", signal);
  if (stale) return "the pods are slow to answer";
  learn(data);
  show(byId("scenario"), data.scenario ? [new Text(`Scenario ${data.scenario} is in its phase ${data.phase}.`)] : []);
  showTopology(data);
  showUplinks(data);
  plotRates(data);
  offer(byId("viewpoint"), data.origins.map((origin) => origin.name));
});
news.addEventListener("reset", () => {
  byId("reset").textContent = `The ledger has been reset. The page began again at ${clock(now())}.`;
});
startDag();
startDevices();
startDistricts();
