// The messages that the daemon has not yet accepted. They outlast the socket and the tab.

const unsaved = new Set();
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

export class Outbox {
  #prefix;
  #transmit;
  #sent = new Set();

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
    }
  }

  /** Has the next flush send everything again. */
  recall() {
    this.#sent.clear();
  }

  /** Forgets a message, and returns it if it was here. */
  remove(id) {
    const index = this.frames.findIndex((frame) => frame.id === id);
    if (index < 0) return null;
    const [frame] = this.frames.splice(index, 1);
    this.#sent.delete(frame);
    localStorage.removeItem(this.#prefix + id);
    for (const held of unsaved) if (held.key === this.#prefix + id) unsaved.delete(held);
    return frame;
  }
}
