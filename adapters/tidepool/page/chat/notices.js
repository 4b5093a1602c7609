// Reminders and background results. The daemon hands each over once, so the tab keeps it until it is dismissed.
import { h } from "../dom.js";
import { icon } from "../icon.js";
import { markdown } from "../markdown.js";

export class Notices {
  element = h("div", { class: "entries", "aria-live": "polite" });
  #key;
  #texts = new Map();

  constructor(conversation) {
    this.#key = `tidepool.notices?${conversation}`;
    for (const text of JSON.parse(sessionStorage.getItem(this.#key)) ?? []) this.add(text);
  }

  /** Shows a notice, and returns the way to dismiss it. */
  add(text) {
    const dismiss = () => {
      card.remove();
      this.#texts.delete(card);
      this.#save();
    };
    const close = h("button", { class: "quiet", "aria-label": "Dismiss", onclick: dismiss }, icon("close"));
    const card = h("section", { class: "card notice" }, icon("jobs"), markdown(text), close);
    this.element.append(card);
    this.#texts.set(card, text);
    this.#save();
    return dismiss;
  }

  #save() {
    try {
      sessionStorage.setItem(this.#key, JSON.stringify([...this.#texts.values()]));
    } catch {
      // With the browser's storage full, they last until a reload.
    }
  }
}
