import { h, svg } from "./dom.js";

const levels = ["PUBLIC", "INTERNAL", "CONFIDENTIAL", "RESTRICTED"];

/** Shows a label as a word and as a gauge of four bars, so that colour is never the only sign. */
export function labelBadge({ level = "PUBLIC", untrusted = false } = {}) {
  const rank = levels.indexOf(level);
  const bars = levels.map((_, i) =>
    svg("rect", { x: i * 3.5, y: 6 - i * 2, width: 2.5, height: 4 + i * 2, rx: 1, opacity: i <= rank ? 1 : 0.25 }),
  );
  const gauge = svg("svg", { width: 13, height: 10, "aria-hidden": "true" }, bars);
  return h(
    "span",
    { class: "label" },
    h("span", { class: "badge", style: rank >= 0 && `--tone: var(--${level.toLowerCase()})` }, gauge, level),
    untrusted &&
      h("span", { class: "badge untrusted", title: "It has read what an outsider could have written" }, "untrusted"),
  );
}
