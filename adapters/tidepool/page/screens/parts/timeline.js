import { h } from "../../dom.js";
import { labelBadge } from "../../label.js";
import { muted, row, time, verbatim } from "./widgets.js";
import { byTime, LEVELS, REFUSALS } from "./words.js";

// stepsOf merges a session's rises with what was blocked. The transcript has a
// tool's refusal in full. The audit log has the rest: models, messages, and
// tools from before the entries given.
export function stepsOf(session, entries, refusals) {
  const since = (at, start) => Date.parse(at) >= Date.parse(start);
  const inEntries = (record) => record.flow === "tool" && entries.length > 0 && since(record.at, entries[0].at);
  return [
    ...session.rises.map((rise) => ({ at: rise.at, label: rise.to, text: rise.cause })),
    ...entries
      .filter((entry) => entry.blocked)
      .map((entry) => ({ at: entry.at, blocked: entry.tool, text: entry.text })),
    ...refusals
      .filter((record) => since(record.at, session.created) && !inEntries(record))
      .map((record) => ({ at: record.at, blocked: `${record.flow} ${record.name}`, text: REFUSALS[record.verdict] })),
  ].sort(byTime);
}

// timeline's line has, at each point, the colour of the level at that time.
export function timeline(session, steps) {
  let level = "PUBLIC";
  const item = (kind, ...children) => h("li", { class: kind, "data-tint": level }, ...children);
  const start = item("rise", row(h("strong", {}, "Began at"), labelBadge({ level }), time(session.created)));
  const items = steps.map(({ at, label, blocked, text }) => {
    if (blocked)
      return item("stopped", row(h("strong", {}, "Blocked"), h("code", {}, blocked), time(at)), verbatim(text));
    const verb = label.level === level ? "Became" : "Rose to";
    level = label.level;
    return item("rise", row(h("strong", {}, verb), labelBadge(label), time(at)), verbatim(text));
  });
  return h("ol", { class: "timeline" }, start, ...items);
}

// gauge shows how far a session has risen, and how far it may.
export function gauge({ taint, clearance }) {
  const rung = (level, i) => {
    const closed = clearance && i > LEVELS.indexOf(clearance);
    const note =
      level === taint
        ? "now"
        : i < LEVELS.indexOf(taint)
          ? "cannot send here"
          : closed
            ? "cannot read this"
            : "may rise to this";
    return h(
      "li",
      { class: level === taint ? "now" : closed ? "closed" : "", "data-tint": level },
      h("strong", {}, level),
      muted(note),
    );
  };
  return h("ol", { class: "gauge" }, ...LEVELS.map(rung));
}
