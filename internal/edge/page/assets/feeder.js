// Draws a district's lines, each with a row for every phase, and its meters at their distances.
import { assign, byId, secondsOf, show, svg } from "./dom.js";

const phases = ["A", "B", "C"];
const left = 74;

function band(voltage, nominal) {
  const off = voltage / nominal - 1;
  if (voltage === 0) return "unpowered";
  if (off < -0.03) return off < -0.07 ? "far-below" : "below";
  return off > 0.03 ? "above" : "nominal";
}

// incidentsAt lists the kinds of those that covered a customer in the latest interval.
function incidentsAt(customer, { incidents, simulated_time }) {
  const now = secondsOf(simulated_time);
  return incidents
    .filter(({ start, end }) => secondsOf(start) < now && (end === null || now <= secondsOf(end)))
    .filter(({ meter, phase }) => (phase ? [...customer.phase].some((own) => phase.includes(own)) : meter === customer.meter))
    .map((incident) => incident.kind);
}

export function drawFeeder(truth) {
  const box = byId("feeder");
  const lines = 1 + Math.max(...truth.customers.map((customer) => customer.line));
  const furthest = Math.max(...truth.customers.map((customer) => customer.distance_m));
  const row = Math.max(9, Math.round(132 / (4 * lines - 1)));
  const [width, height, radius] = [box.clientWidth, (4 * lines - 1) * row + 16, Math.min(7, row / 2 - 1)];
  const x = (metres) => left + (metres / furthest) * (width - left - 12);
  const y = (line, phase) => (4 * line + phase + 0.5) * row;

  const parts = [svg("text", { x: width - 4, y: height - 2, "text-anchor": "end" }, `${furthest} m`)];
  for (let line = 0; line < lines; line++) {
    for (const [i, name] of phases.entries()) {
      parts.push(svg("path", { d: `M${left - 20} ${y(line, i)}H${width - 12}` }), svg("text", { x: left - 16, y: y(line, i) - 2 }, row > 14 ? name : ""));
    }
  }
  const middle = (y(0, 0) + y(lines - 1, 2)) / 2;
  parts.push(
    svg("path", { d: `M${left - 20} ${y(0, 0)}V${y(lines - 1, 2)}M${left - 20} ${middle}h-10` }),
    ...[18, 33].map((cx) => svg("circle", { class: "winding", cx, cy: middle, r: 11 })),
    svg("text", { x: 0, y: middle + 26 }, `${truth.transformer_kva} kVA`),
  );
  for (const customer of truth.customers) {
    const incidents = incidentsAt(customer, truth);
    const isShop = customer.kind === "shop";
    const [cx, cy] = [x(customer.distance_m), y(customer.line, isShop ? 1 : phases.indexOf(customer.phase))];
    if (isShop) parts.push(svg("path", { d: `M${cx} ${cy - row}v${2 * row}` }));
    const notes = [`phase ${customer.phase}`, `${customer.distance_m} m`, customer.solar_kwp > 0 && "panels", customer.charger && "a charger", ...incidents].filter(Boolean);
    parts.push(svg("rect", {
      "data-id": customer.device_name, class: `${band(customer.voltage_v, truth.nominal_voltage_v)}${incidents.length > 0 ? " troubled" : ""}`,
      x: cx - radius, y: cy - radius, width: 2 * radius, height: 2 * radius, rx: isShop ? 1 : radius,
    }, svg("title", {}, `${customer.device_name}: ${customer.voltage_v} V; ${notes.join(", ")}`)));
  }
  show(assign(box, { height }), parts);
}
