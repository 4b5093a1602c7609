// The stored transcript, followed by the turns that have happened since it was read.
import { rpc } from "../api.js";
import { h } from "../dom.js";
import { assistantEntry, finishTool, toolEntry, userEntry } from "../entries.js";
import { labelBadge } from "../label.js";
import { setMarkdown } from "../markdown.js";
import { transcript } from "../transcript.js";

const suggestions = [
  "What can you do for me?",
  "Chart a week of habits on the canvas",
  "Remind me to stretch in an hour",
];

function welcome(onSuggest) {
  return h(
    "div",
    { class: "welcome" },
    h("img", { src: "logo.svg", alt: "", width: 48, height: 48 }),
    h("h2", null, "What shall we dive into?"),
    h(
      "p",
      { class: "muted" },
      "The label above rises with what the agent reads. Nothing can then be sent to a place below it.",
    ),
    h(
      "div",
      null,
      suggestions.map((text) => h("button", { onclick: () => onSuggest(text) }, text)),
    ),
  );
}

export class Log {
  /** Is false while the transcript is read: a message sent then could be shown twice. */
  settled = false;
  #session;
  #stored = h("div");
  #live = h("div", { class: "entries" });
  #turns = new Map(); // those that have not ended, by id
  #partial = false; // part of a turn was not seen here, so the transcript knows better
  #reading;
  #onSettled;

  constructor({ onSuggest, onSettled }) {
    this.#onSettled = onSettled;
    const column = h(
      "div",
      { class: "column" },
      welcome(onSuggest),
      this.#stored,
      h("div", { role: "log" }, this.#live),
    );
    this.element = h("div", { class: "log unread", tabindex: 0, role: "region", "aria-label": "Messages" }, column);
  }

  get busy() {
    return [...this.#turns.values()].some((turn) => turn.accepted);
  }

  open(session, hasEntries) {
    this.#session = session;
    this.#read(hasEntries);
  }

  renew() {
    this.#partial = this.#turns.size > 1; // those queued behind it may be stored before it is read
    this.#read(true);
  }

  interrupt() {
    for (const [id, turn] of this.#turns) if (turn.accepted) this.#end(id);
  }

  async endsWith(text) {
    const [last] = await rpc("sessions.history", { session_id: this.#session, limit: 1 });
    await this.#reading?.loaded;
    const shown = [...this.element.querySelectorAll(".assistant")].at(-1);
    return last?.text === text && shown?.source === text;
  }

  /** Shows a message of ours, which has yet to be accepted. */
  begin({ id, content, files, form, values }) {
    const answers = Object.entries(values ?? {}).map(([name, value]) => `${name}: ${value}`);
    const { element } = this.#start(id);
    element.append(userEntry(form ? answers.join("\n") : content, files));
    element.classList.add("pending");
    this.element.scrollTop = 0; // which is the end, in a reversed column
  }

  /** Takes away a message that will not be sent. */
  withdraw(id) {
    this.#turns.get(id).element.remove();
    this.#turns.delete(id);
  }

  showRise({ id, level, untrusted, cause }) {
    const rise = h("p", { class: "entry rise" }, "Raised to ", labelBadge({ level, untrusted }), ` by ${cause}`);
    (this.#turns.get(id)?.element ?? this.#live).append(rise);
  }

  follow(frame) {
    this.#partial ||= !this.#turns.has(frame.id) || Boolean(frame.duplicate);
    const turn = this.#turns.get(frame.id) ?? this.#start(frame.id);
    turn.accepted = true;
    turn.element.className = "entries turn working";
    switch (frame.type) {
      case "response_chunk":
        return this.#say(turn, (turn.reply?.source ?? "") + frame.text);
      case "response_reset":
        turn.reply?.remove();
        return (turn.reply = null);
      case "tool_call":
        turn.reply = null;
        return turn.element.append(
          toolEntry(frame.name, typeof frame.args === "string" ? frame.args : JSON.stringify(frame.args)),
        );
      case "tool_result":
        return this.#finishTool(turn, frame);
      case "response":
      case "cancelled":
      case "error":
        return this.#conclude(turn, frame);
    }
  }

  #start(id) {
    const turn = { element: h("div", { class: "entries turn", "aria-busy": "true" }) };
    this.#turns.set(id, turn);
    this.#live.append(turn.element);
    return turn;
  }

  #say(turn, text) {
    turn.reply ??= turn.element.appendChild(assistantEntry(""));
    turn.reply.source = text;
    setMarkdown(turn.reply.firstChild, text);
  }

  #finishTool(turn, frame) {
    const calls = [
      ...turn.element.querySelectorAll(".tool.waiting"),
      ...this.#stored.querySelectorAll(".tool.waiting"),
    ];
    const call =
      calls.find((entry) => entry.dataset.name === frame.name) ?? turn.element.appendChild(toolEntry(frame.name, ""));
    finishTool(call, { ...frame, text: frame.result });
  }

  #conclude(turn, { type, id, text, message, duplicate }) {
    if (type === "response") this.#say(turn, text);
    else if (type === "cancelled") turn.element.append(h("p", { class: "entry muted" }, "Stopped."));
    else if (!duplicate) turn.element.append(h("p", { class: "entry failure", role: "alert" }, message));
    this.#partial ||= Boolean(turn.element.querySelector(".tool.waiting"));
    this.#end(id);
    if (!this.#partial || this.busy) return;
    this.#partial = false;
    this.#read(true, turn.element.querySelector(".failure"));
  }

  #end(id) {
    const { element } = this.#turns.get(id);
    element.classList.remove("working");
    element.ariaBusy = null;
    this.#turns.delete(id);
  }

  /** Puts the transcript in place of the turns that have ended. It holds no failure, so one may be kept. */
  async #read(hasEntries, failure) {
    const ended = [...this.#live.children].filter((element) => !element.ariaBusy);
    const reading = (this.#reading = hasEntries ? transcript(this.#session) : h("div"));
    this.settled = false;
    await reading.loaded;
    if (reading !== this.#reading) return;
    for (const element of ended) element.remove();
    if (failure) this.#live.prepend(failure);
    this.#stored.replaceChildren(reading);
    this.element.classList.remove("unread");
    this.settled = true;
    this.#onSettled();
  }
}
