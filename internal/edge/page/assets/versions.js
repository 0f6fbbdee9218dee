// Shows how many of each fleet's devices run each firmware version.

import { byId, html, say, show } from "./dom.js";

const mostRows = 200;

export function showVersions(versions) {
  const rows = [...Map.groupBy(versions, (row) => row.fleet)].flatMap(([fleet, running]) => {
    const members = running.reduce((sum, row) => sum + row.devices, 0);
    return running.map(({ version, devices }) =>
      html("tr", {}, html("td", {}, fleet), html("td", {}, html("meter", { max: members, value: devices, "aria-label": "Share of the fleet" })),
        html("td", {}, version), html("td", {}, `${devices.toLocaleString()} of ${members.toLocaleString()}`)));
  });
  say(byId("versions-count"), rows.length === 0 ? "no device has a version" : rows.length > mostRows ? `the first ${mostRows} rows` : "");
  show(byId("versions"), rows.slice(0, mostRows));
}
