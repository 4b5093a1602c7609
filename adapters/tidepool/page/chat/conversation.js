// One of the owner's conversations: its socket, and the parts that its frames go to.
import { onActivity } from "../api.js";
import { h } from "../dom.js";
import { connect } from "../socket.js";
import { Approvals } from "./approvals.js";
import { Canvas } from "./canvas.js";
import { Composer } from "./composer.js";
import { Header } from "./header.js";
import { Log } from "./log.js";
import { Notices } from "./notices.js";
import { Outbox } from "./outbox.js";

export class Conversation {
  #session;
  #online = false;
  #busy = false;

  constructor(name, agent) {
    const query = new URLSearchParams({ session: name, agent: agent ?? "" });
    this.name = name;
    this.agent = agent;
    this.outbox = new Outbox(query, (frame) => this.#online && this.log.settled && this.socket.send(frame));
    this.composer = new Composer(query, {
      onSend: (message) => this.#send({ type: "message", ...message }),
      onStop: () => this.stop(),
    });
    this.log = new Log({
      onSuggest: (content) => this.composer.restore({ content }),
      onSettled: () => this.outbox.flush(),
    });
    this.canvas = new Canvas((form, values) => this.#send({ type: "form", form, values }));
    this.header = new Header(name, this.canvas.toggle);
    this.approvals = new Approvals();
    this.notices = new Notices(query);

    const dock = h(
      "div",
      { class: "dock" },
      h("div", { class: "asks" }, this.notices.element, this.approvals.element),
      this.composer.element,
    );
    const talk = h("section", { class: "talk", "aria-label": "Conversation" }, this.log.element, dock);
    this.element = h(
      "div",
      { class: "chat" },
      this.header.element,
      h("div", { class: "panes" }, talk, this.canvas.element),
    );
    this.composer.takeDropsOn(this.element);

    for (const frame of this.outbox.frames) this.log.begin(frame);
    this.socket = connect(`/chat?${query}&canvas`, {
      onFrame: (frame) => this.#receive(frame),
      onClose: () => this.#lose(),
    });
    this.unsubscribe = onActivity((events) => {
      const drew = ({ session, kind }) => session === this.#session && (kind === "turn" || kind === "renewed");
      if (events.some(drew)) this.canvas.load(this.#session);
    });
  }

  close() {
    this.socket.close();
    this.unsubscribe();
  }

  stop() {
    if (this.#busy) this.socket.send({ type: "cancel" });
  }

  #showBusy(busy) {
    this.#busy = busy;
    this.composer.showBusy(busy);
  }

  #send(message) {
    const frame = this.outbox.add(message);
    this.log.begin(frame);
    this.outbox.flush();
  }

  #lose() {
    this.#online = false;
    this.header.showOffline(Boolean(this.#session));
    this.outbox.recall();
    this.log.interrupt();
    this.#showBusy(false);
  }

  #receive(frame) {
    switch (frame.type) {
      case "connected":
        this.#session = frame.session_id;
        this.#online = true;
        this.header.showConnected(frame);
        this.#showBusy(Boolean(frame.busy));
        this.approvals.clear();
        this.log.open(this.#session, frame.entries > 0);
        return this.canvas.load(this.#session);
      case "taint_changed":
        this.header.showLabel(frame);
        if (frame.cause) return this.log.showRise(frame);
        this.log.renew();
        return this.canvas.load(this.#session);
      case "notification":
        return this.#notify(frame.message);
      case "confirm_prompt":
        return this.approvals.add(frame.nonce);
      case "confirm_closed":
        return this.approvals.remove(frame.nonce);
      default:
        this.#follow(frame);
    }
  }

  /** Takes a frame about one message. */
  #follow(frame) {
    for (const unsent of this.outbox.hear(frame).reverse()) {
      this.composer.restore(unsent);
      if (unsent.id !== frame.id) this.log.withdraw(unsent.id);
    }
    if (frame.type === "tool_result" && frame.name.startsWith("tidepool_")) this.canvas.load(this.#session);
    this.log.follow(frame);
    if (!frame.duplicate) this.#showBusy(this.log.busy); // the first copy may still be at work
  }

  #notify(text) {
    const dismiss = this.notices.add(text);
    // A reply that waited is in the transcript as well.
    this.log.endsWith(text).then(
      (shown) => shown && dismiss(),
      () => {},
    );
  }
}
