import { onActivity } from "../../api.js";
import { h } from "../../dom.js";
import { labelBadge } from "../../label.js";
import { redraw } from "./live.js";
import { link, muted, section, sessionLink, state, time } from "./widgets.js";
import { shortName } from "./words.js";

const KEPT = 20;
const PAUSE_MS = 250;

const TELLINGS = {
  message: (e) => [e.from ? `got a message from ${shortName(e.from)}` : "got a message"],
  tool: (e) => ["called", h("code", {}, e.name)],
  label: (e) => ["rose to", labelBadge(e.label)],
  renewed: (e) => ["began afresh at", labelBadge(e.label)],
  refused: (e) => ["was refused", h("code", {}, e.name), state(e.state)],
  approval: (e) => [e.state === "asked" ? "asked for your approval" : "An approval was closed"],
  turn: (e) => [e.state],
  health: (e) => [e.name, e.state ? state(e.state) : "has nothing to report"],
  team: (e) => [link(`#/teams/${encodeURIComponent(e.name)}`, "A team", e.at), "is now", state(e.state)],
  run: (e) => [`${e.name} ran:`, state(e.state)],
  restart: (e) => [`${e.name} was restarted`],
};

function told(event) {
  const subject = event.session && event.kind !== "run" && sessionLink(event.session, event.at);
  return h(
    "li",
    {},
    time(event.at),
    h("div", { class: "line" }, subject, ...TELLINGS[event.kind](event).map((part) => h("span", {}, part))),
  );
}

// The daemon keeps no events, so the page keeps those since it first showed the feed.
let recent = [];
let changed = () => {};
onActivity((events) => {
  recent = [...recent, ...events.filter((event) => event.kind in TELLINGS)].slice(-KEPT);
  changed();
});

export function feed() {
  const list = h("ol", { class: "feed", tabindex: 0, "aria-label": "Activity" });
  let timer;
  const draw = () => {
    timer = undefined;
    redraw(
      list,
      recent.length > 0
        ? recent.map(told).reverse()
        : h("li", {}, muted("Quiet so far. What happens from now on shows here.")),
    );
  };
  changed = () => (timer ??= setTimeout(draw, PAUSE_MS));
  draw();
  return { element: section("Activity", list), stop: () => (changed = () => {}) };
}
