// The messages that the daemon has not yet accepted. They outlast the socket and the tab.
// A command stays until it ends, and holds back what follows it, which may count on a /classify or a /new.

const isCommand = ({ content }) => content?.trimStart().startsWith("/");

const unsaved = new Set();
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

export class Outbox {
  #prefix;
  #transmit;
  #sent = new Set();
  #accepted = new WeakSet();

  constructor(conversation, transmit) {
    this.#prefix = `tidepool.outbox?${conversation}#`;
    this.#transmit = transmit;
    const saved = Object.entries(localStorage).map(([key, json]) => ({ key, json }));
    this.frames = [...saved, ...unsaved]
      .filter(({ key }) => key.startsWith(this.#prefix))
      .map(({ json }) => JSON.parse(json))
      .sort((a, b) => a.id.localeCompare(b.id));
  }

  add(message) {
    const id = `${Date.now()}-${crypto.getRandomValues(new Uint32Array(1))[0]}`;
    const frame = { ...message, id, once: true };
    const [key, json] = [this.#prefix + id, JSON.stringify(frame)];
    this.frames.push(frame);
    try {
      localStorage.setItem(key, json);
    } catch {
      unsaved.add({ key, json }); // its files are larger than the browser will store
    }
    return frame;
  }

  flush() {
    for (const frame of this.frames) {
      if (!this.#sent.has(frame) && this.#transmit(frame)) this.#sent.add(frame);
      if (isCommand(frame)) return;
    }
  }

  /** Has the next flush send everything again. */
  recall() {
    this.#sent.clear();
  }

  /** Takes the daemon's word on a message, and returns those that will now never be answered. */
  hear({ type, id, duplicate }) {
    const index = this.frames.findIndex((frame) => frame.id === id);
    if (index < 0) return [];
    const frame = this.frames[index];
    if (isCommand(frame) && !["response", "error", "cancelled"].includes(type)) {
      this.#accepted.add(frame);
      return [];
    }
    const refused = type === "error" && !duplicate && !this.#accepted.has(frame);
    const behind = isCommand(frame) && type !== "response" ? this.frames.slice(index + 1) : [];
    for (const done of [frame, ...behind]) this.#forget(done);
    this.flush();
    return refused ? [frame, ...behind] : behind;
  }

  #forget(frame) {
    const key = this.#prefix + frame.id;
    this.frames.splice(this.frames.indexOf(frame), 1);
    this.#sent.delete(frame);
    localStorage.removeItem(key);
    for (const held of unsaved) if (held.key === key) unsaved.delete(held);
  }
}
