// The conversation's name, which switches to another, and its label, which says what raised it.
import { rpc } from "../api.js";
import { h } from "../dom.js";
import { icon } from "../icon.js";
import { labelBadge } from "../label.js";

const hashOf = (...names) => `#/chat/${names.map(encodeURIComponent).join("/")}`;
const when = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

function linkTo({ id, agent, taint, untrusted, updated }) {
  const name = decodeURIComponent(id.split(":")[2].replaceAll("+", " "));
  const about = h("span", null, name, h("small", { class: "muted" }, `${agent} · ${when(updated)}`));
  return h("a", { href: hashOf(name, agent) }, about, labelBadge({ level: taint, untrusted }));
}

function switcher() {
  const list = h("div", { class: "conversations" });
  const name = h("input", {
    required: true,
    maxlength: 50,
    placeholder: "Name a new conversation",
    "aria-label": "A new conversation's name",
  });
  function onsubmit(event) {
    event.preventDefault();
    location.hash = hashOf(name.value);
  }
  async function ontoggle({ newState }) {
    if (newState !== "open") return;
    const { sessions } = await rpc("sessions.recent", { search: ":cli:" }).catch(() => ({ sessions: [] }));
    const own = sessions.filter(({ id, kind }) => !kind && /^[^:]+:cli:[^:/@]+$/.test(id));
    list.replaceChildren(...own.map(linkTo));
  }
  const start = h("form", { onsubmit }, name, h("button", { class: "primary" }, icon("plus"), "Start"));
  return h("div", { id: "switcher", class: "card", popover: true, ontoggle }, start, list);
}

export class Header {
  #session;
  #asked = 0;
  #status = h("span", { class: "status muted", role: "status" });
  #label = h("button", { class: "quiet taint", popovertarget: "rises", title: "What raised the label" });
  #cause = h("span", { class: "cause muted" });
  #rises = h("ol");

  constructor(name, canvasToggle) {
    const title = h(
      "button",
      { class: "quiet name", popovertarget: "switcher", title: "Switch conversation" },
      h("span", null, name),
      icon("fold"),
    );
    const why = h(
      "div",
      { id: "rises", class: "card", popover: true },
      h("h3", null, "What raised the label"),
      this.#rises,
      h(
        "p",
        { class: "muted" },
        "A label never falls. /new starts a clean session, and /rewind goes back to before the last rise.",
      ),
    );
    this.element = h("header", null, h("h1", null, title), switcher(), this.#status, this.#label, why, canvasToggle);
  }

  showConnected({ session_id, model, taint, untrusted }) {
    this.#session = session_id;
    this.#status.textContent = model;
    this.element.className = "online";
    this.showLabel({ level: taint, untrusted });
  }

  showOffline(wasOpen) {
    this.#status.textContent = wasOpen ? "Reconnecting…" : "Cannot open this conversation. Trying again…";
    this.element.className = "";
  }

  async showLabel({ level, untrusted }) {
    const asked = ++this.#asked;
    this.#label.replaceChildren(this.#cause, labelBadge({ level, untrusted }));
    this.element.style.setProperty("--level", `var(--${level.toLowerCase()})`);
    const raised = level !== "PUBLIC" || untrusted;
    const { rises } = raised
      ? await rpc("sessions.get", { session_id: this.#session }).catch(() => ({ rises: [] }))
      : { rises: [] };
    if (asked !== this.#asked) return;
    this.#cause.textContent = rises.length ? `Raised by ${rises.at(-1).cause}` : "";
    const steps = rises.map(({ to, cause, at }) =>
      h("li", null, labelBadge(to), h("div", null, cause), h("small", { class: "muted" }, when(at))),
    );
    this.#rises.replaceChildren(...(raised ? steps : [h("li", null, "Nothing yet.")]));
  }
}
