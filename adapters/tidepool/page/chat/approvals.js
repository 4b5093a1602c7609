// The calls that wait for the owner's word, exactly as they would run.
import { rpc } from "../api.js";
import { h, revealed } from "../dom.js";
import { labelBadge } from "../label.js";

function exactCall({ name, args, target, on }) {
  const places = [...new Set([target, on])].filter(Boolean).map((place) => ["\non ", revealed(place)]);
  return h("pre", { dir: "ltr" }, h("b", null, revealed(name)), " ", revealed(args), places);
}

function question({ id, session, label, calls }) {
  const problem = h("span", { class: "error", role: "alert" });
  const approve = h("button", { class: "primary approve", onclick: () => answer(true) }, "Approve");
  const deny = h("button", { class: "deny", onclick: () => answer(false) }, "Deny");
  async function answer(approved) {
    approve.disabled = deny.disabled = true;
    try {
      await rpc("approvals.answer", { id, approved });
    } catch (error) {
      problem.textContent = error.message;
      approve.disabled = deny.disabled = false;
    }
  }
  const why = label.untrusted
    ? "It has read something that an outsider could have written."
    : "Calls like this always need your word.";
  return [
    h("h2", null, "May the agent run this?", labelBadge(label)),
    h("p", { class: "muted" }, revealed(session), " asks. ", why),
    calls.map(exactCall),
    h("div", { class: "choices" }, problem, deny, approve),
  ].flat();
}

export class Approvals {
  element = h("div", { class: "entries", "aria-live": "polite" });
  #cards = new Map();

  async add(id) {
    if (this.#cards.has(id)) return;
    const card = h("section", { class: "card approval" });
    this.#cards.set(id, card);
    const waiting = await rpc("approvals.list").catch(() => []); // the question comes again with the daemon
    const approval = waiting.find((candidate) => candidate.id === id);
    if (!approval || this.#cards.get(id) !== card) return;
    card.append(...question(approval));
    this.element.append(card);
  }

  remove(id) {
    this.#cards.get(id)?.remove();
    this.#cards.delete(id);
  }

  clear() {
    for (const id of this.#cards.keys()) this.remove(id);
  }
}
