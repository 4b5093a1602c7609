import { h } from "../../dom.js";
import { REFUSALS, shortName, spaced } from "./words.js";

const TONES = {
  ok: ["ok", "running", "active", "completed", "allowed", "approved", "reported", "reminded"],
  warn: ["starting", "degraded", "paused", "asked", "pending", "timed_out"],
  danger: ["down", "failed", "unusable", ...Object.keys(REFUSALS)],
};

export const toneOf = (name) => Object.keys(TONES).find((tone) => TONES[tone].includes(name)) ?? "plain";

export const state = (name) => h("span", { class: `badge ${toneOf(name)}` }, spaced(name));

export const muted = (...children) => h("span", { class: "muted" }, ...children);

export const row = (...children) => h("div", { class: "line" }, ...children);

export const card = (...children) => h("article", { class: "card" }, ...children);

export const cards = (children) => h("div", { class: "cards" }, ...children);

export const section = (title, ...children) => h("section", { class: "part" }, h("h2", {}, title), ...children);

export const verbatim = (text) => h("p", { class: "verbatim" }, text);

// prose sets what stands between backticks as code.
export const prose = (text) => h("p", {}, ...text.split("`").map((part, i) => (i % 2 ? h("code", {}, part) : part)));

export const nothing = (title, advice) => h("div", { class: "nothing" }, h("strong", {}, title), prose(advice));

export const problem = (error) => h("div", { class: "callout danger", role: "alert" }, prose(error.message));

export const link = (href, text, key = href) => h("a", { href, "data-key": key }, text);

export const sessionHref = (id) => `#/sessions/${encodeURIComponent(id)}`;

export const sessionLink = (id, key) => link(sessionHref(id), shortName(id), key);

export const button = (text, onclick, key = text) => h("button", { type: "button", onclick, "data-key": key }, text);

export const field = (text, control) => h("label", { class: "choice" }, muted(text), control);

export const select = (onchange, options) =>
  h("select", { onchange }, ...options.map(([value, text]) => h("option", { value }, text)));

export const filters = (...children) => h("div", { class: "filters" }, ...children);

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

// time leaves out today's date.
export function time(at) {
  const date = new Date(at);
  const today = date.toDateString() === new Date().toDateString();
  return h("time", { datetime: at, title: date.toString() }, (today ? clock : calendar).format(date));
}

// table's rows fold into labelled lines on a phone.
export function table(headers, rows) {
  const cell = (content, i) => h("td", { "data-header": headers[i] }, content);
  return h(
    "table",
    { class: "records" },
    h("thead", {}, h("tr", {}, ...headers.map((header) => h("th", { scope: "col" }, header)))),
    h("tbody", {}, ...rows.map((cells) => h("tr", {}, ...cells.map(cell)))),
  );
}

// pager takes a handler for each way that there is a page.
export function pager(summary, previous, next) {
  const step = (text, go) => {
    const control = button(text, () => go && go());
    control.setAttribute("aria-disabled", !go); // `disabled` would drop the focus
    return control;
  };
  const steps = previous || next ? [step("Previous", previous), step("Next", next)] : [];
  return h("div", { class: "pager" }, muted(summary), ...steps);
}

// outcomes is where a screen tells how the owner's last action went.
export function outcomes() {
  const element = h("div", { class: "outcome", role: "status" });
  let busy = false;
  async function attempt(action) {
    if (busy) return;
    busy = true;
    try {
      element.replaceChildren(await action());
    } catch (error) {
      element.replaceChildren(problem(error));
    }
    busy = false;
    element.scrollIntoView({ block: "nearest" });
  }
  return { element, attempt };
}

export const callout = (tone, ...children) => h("div", { class: `callout ${tone}` }, ...children);

// trouble tells what is wrong with a node of the tree, and what to do.
export const trouble = (node) =>
  callout(
    toneOf(node.condition),
    row(h("strong", {}, node.id), state(node.condition)),
    node.cause && prose(node.cause),
    node.advice && prose(node.advice),
  );
