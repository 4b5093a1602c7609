import { h } from "../../dom.js";
import { sessionHref, toneOf } from "./widgets.js";
import { number, shortName } from "./words.js";

const BRANCHES = ["channels", "sessions", "teams", "triggers", "services"];
const SCREENS = { channels: "channels", sessions: "sessions", teams: "teams", triggers: "jobs" };
const MOST_CHILDREN = 12;

// tree draws the nodes of the `tree` call. Its lines are the borders of nested lists.
export function tree(nodes) {
  const children = Map.groupBy(nodes, (node) => node.parent ?? "");
  const branches = children.get("").toSorted((a, b) => BRANCHES.indexOf(a.id) - BRANCHES.indexOf(b.id));
  return h(
    "div",
    { class: "tree" },
    h("div", { class: "node root" }, "triggerfishd"),
    h("ul", { class: "branches" }, ...branches.map((node) => branch(node, children))),
  );
}

function branch(node, children) {
  const urgency = (child) => (child.condition === "ok" ? 0 : 2) + (child.in_hand ? 1 : 0);
  const all = (children.get(node.id) ?? []).toSorted((a, b) => urgency(b) - urgency(a));
  const items = all.slice(0, MOST_CHILDREN).map((child) => branch(child, children));
  const more = (node.more ?? 0) + all.length - items.length;
  const note = (text) => items.push(h("li", {}, h("div", { class: "node note" }, text)));
  if (more > 0) note(`${number(more)} more`);
  else if (!node.parent && items.length === 0) note("none at work");
  return h("li", {}, box(node), items.length > 0 && h("ul", {}, ...items));
}

function hrefOf({ id, name }) {
  const [kind, rest] = id.split("/");
  if (kind === "session") return sessionHref(name);
  if (kind === "team") return `#/teams/${encodeURIComponent(rest)}`;
  if (kind === "trigger") return `#/jobs/${encodeURIComponent(rest)}`;
  const screen = SCREENS[kind === "channel" ? "channels" : kind];
  return screen && `#/${screen}`;
}

function box(node) {
  const level = node.label?.level;
  const [kind, ...path] = node.parent === "services" ? node.name.split("/") : [];
  const facts = [
    path.length > 0 && kind,
    level?.toLowerCase() ?? (node.clearance && `up to ${node.clearance.toLowerCase()}`),
    node.label?.untrusted && "untrusted",
    node.condition !== "ok" && node.condition,
    node.in_hand && "busy",
  ].filter(Boolean);
  const classes = [
    "node",
    !node.parent && "limb",
    level && "labelled",
    node.label?.untrusted && "outside",
    node.in_hand && "busy",
  ];
  const href = hrefOf(node);
  return h(
    href ? "a" : "div",
    {
      class: classes.filter(Boolean).join(" "),
      href,
      title: node.cause ? `${node.name}: ${node.cause}` : node.name,
      "data-key": node.id,
      "data-tint": level ?? node.clearance,
    },
    h(
      "span",
      { class: "node-name" },
      node.parent && h("i", { class: `dot ${toneOf(node.condition)}` }),
      path.join("/") || shortName(node.name),
    ),
    facts.length > 0 && h("small", {}, facts.join(" · ")),
  );
}
