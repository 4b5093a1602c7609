import { h, svg } from "./dom.js";

const [width, height] = [420, 190];
const plot = { left: 44, right: width - 4, top: 8, bottom: height - 24 };
const mostLabels = 7;
const short = new Intl.NumberFormat(undefined, { notation: "compact", maximumSignificantDigits: 3 });
const exact = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 15 });
const tell = (label, value) => `${label}: ${exact.format(value)}`;

/** Draws a "bar", "line" or "pie" chart. */
export function chart({ type = "bar", labels = [], values = [], title = "" }) {
  const summary = values.slice(0, 40).map((value, i) => tell(labels[i], value));
  const attrs = { role: "img", "aria-label": `${type} chart. ${summary.join("; ")}` };
  const picture = type === "pie" ? pie(attrs, labels, values) : onAxes(attrs, type, labels, values);
  return h("figure", { class: "chart" }, title && h("figcaption", null, title), picture);
}

/** Returns round numbers that span the values and zero. */
function ticksFor(values) {
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const rough = high / 4 - low / 4 || 1;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * ([1, 2, 5].find((factor) => factor * unit >= rough) ?? 10);
  const first = Math.floor(low / step);
  const count = Math.max(Math.ceil(high / step) - first, 1) + 1;
  return Array.from({ length: Math.min(count, 8) }, (_, i) => (first + i) * step);
}

function onAxes(attrs, type, labels, values) {
  const ticks = ticksFor(values);
  const slot = (plot.right - plot.left) / values.length;
  const x = (i) => plot.left + slot * (i + 0.5);
  const y = (value) => plot.bottom - ((value - ticks[0]) / (ticks.at(-1) - ticks[0])) * (plot.bottom - plot.top) || 0;
  const grid = ticks.map((tick) => [
    svg("path", { d: `M${plot.left} ${y(tick)}H${plot.right}`, stroke: "var(--border)" }),
    svg("text", { x: plot.left - 8, y: y(tick) + 4, "text-anchor": "end" }, short.format(tick)),
  ]);
  const every = Math.ceil(labels.length / mostLabels);
  const room = Math.floor((slot * every) / 6);
  const names = labels.map(String).map((label, i) => {
    const text = label.length > room ? `${label.slice(0, room - 1)}…` : label;
    return i % every === 0 && svg("text", { x: x(i), y: height - 6, "text-anchor": "middle" }, text);
  });
  const thick = Math.min(slot * 0.66, 44);
  const marks = values.map((value, i) => {
    const tip = svg("title", null, tell(labels[i], value));
    if (type === "line") return svg("circle", { cx: x(i), cy: y(value), r: Math.min(3, slot / 2) }, tip);
    const [top, tall] = [Math.min(y(value), y(0)), Math.abs(y(value) - y(0))];
    return svg("rect", { x: x(i) - thick / 2, y: top, width: thick, height: tall, rx: 3 }, tip);
  });
  const points = values.map((value, i) => `${x(i)},${y(value)}`).join(" ");
  const line = type === "line" && [
    svg("polygon", { points: `${x(0)},${y(0)} ${points} ${x(values.length - 1)},${y(0)}`, opacity: 0.1 }),
    svg("polyline", { points, fill: "none", stroke: "var(--accent)", "stroke-width": 2, "stroke-linejoin": "round" }),
  ];
  const data = svg("g", { fill: "var(--accent)" }, values.length > 0 && line, marks);
  return svg("svg", { ...attrs, viewBox: `0 0 ${width} ${height}` }, grid, names, data);
}

function pie(attrs, labels, values) {
  const total = values.reduce((sum, value) => sum + value, 0) || 1;
  const colour = (i) => `oklch(${i % 2 ? 0.76 : 0.62} 0.11 ${195 + i * 235})`;
  let passed = 0;
  const slices = values.map((value, i) => {
    const share = (value / total) * 100;
    const arc = { "stroke-dasharray": `${share} 100`, "stroke-dashoffset": -passed, stroke: colour(i) };
    passed += share;
    return svg("circle", { r: 38, pathLength: 100, ...arc }, svg("title", null, tell(labels[i], value)));
  });
  const ring = svg("g", { fill: "none", "stroke-width": 22, transform: "rotate(-90)" }, slices);
  const legend = values.map((value, i) =>
    h("li", null, h("i", { style: `background: ${colour(i)}` }), tell(labels[i], value)),
  );
  return h("div", { class: "pie" }, svg("svg", { ...attrs, viewBox: "-50 -50 100 100" }, ring), h("ul", null, legend));
}
