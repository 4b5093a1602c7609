// What the agent has drawn, beside the chat.
import { rpc } from "../api.js";
import { h } from "../dom.js";
import { icon } from "../icon.js";
import { component } from "./components.js";
import { Forms } from "./forms.js";

const frameStyle = "<!doctype html><style>body { margin: 16px; font: 14px/1.5 Inter, system-ui, sans-serif }</style>";

export class Canvas {
  element = h("aside", { id: "canvas", "aria-label": "Canvas", tabindex: 0, hidden: true });
  toggle = h(
    "button",
    {
      class: "quiet",
      "aria-label": "Canvas",
      title: "Show or hide the canvas",
      hidden: true,
      onclick: () => this.#show(this.element.hidden),
    },
    icon("canvas"),
  );
  #panels = new Map(); // by their JSON, so that one that has not changed is left alone
  #forms;
  #asked = 0;

  constructor(onAnswers) {
    this.#forms = new Forms(onAnswers);
  }

  async load(session) {
    const asked = ++this.#asked;
    const canvas = await rpc("canvas.get", { session_id: session }).catch(() => null); // it is read again at a reconnect
    if (canvas && asked === this.#asked) this.#draw(canvas.panels);
  }

  #show(shown) {
    this.element.hidden = !shown;
    this.toggle.ariaExpanded = String(shown);
  }

  #draw(panels) {
    const focused = this.element.contains(document.activeElement) && document.activeElement.id;
    const before = this.#panels;
    this.#panels = new Map();
    for (const panel of panels) {
      const json = JSON.stringify(panel);
      this.#panels.set(json, before.get(json) ?? this.#panel(panel));
    }
    for (const [json, element] of before) if (!this.#panels.has(json)) element.remove();
    [...this.#panels.values()].forEach((element, i) => {
      if (this.element.children[i] === element) return;
      this.element.insertBefore(element, this.element.children[i] ?? null);
      this.#show(true);
    });
    if (!panels.length) this.#show(false);
    this.toggle.hidden = !panels.length;
    this.#forms.keepOnly(this.element);
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  }

  #panel({ label, root, html }) {
    const body = root
      ? component(root, this.#forms)
      : h("div", { class: "card frame" }, h("iframe", { sandbox: true, title: label, srcdoc: frameStyle + html }));
    return h("section", { class: "panel" }, h("h2", null, label), body);
  }
}
