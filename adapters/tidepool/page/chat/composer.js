// Where a message is written, and its files attached.
import { h, revealed } from "../dom.js";
import { icon } from "../icon.js";
import { Hints } from "./hints.js";

// These keep a frame within what the gateway reads.
const mostFiles = 10;
const mostFileBytes = 15 << 20;
const mostCharacters = 1 << 20;

function base64Of(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",").at(-1));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(new Blob([file]));
  });
}

const iconButton = (name, title, attrs) =>
  h("button", { type: "button", title, "aria-label": title, ...attrs }, icon(name));

export class Composer {
  #draftKey;
  #onSend;
  #files = [];
  #attaching = Promise.resolve();
  #chips = h("div", { class: "chips" });
  #problem = h("p", { class: "error", role: "alert" });
  #stop;
  #input = h("textarea", {
    rows: 1,
    placeholder: "Message, or / for commands",
    "aria-label": "Message",
    "aria-controls": "hints",
    oninput: () => this.#changed(),
    onkeydown: (event) => this.#press(event),
    onpaste: (event) => this.#paste(event),
  });
  #hints = new Hints(this.#input, (command) => this.#write(command));

  constructor(conversation, { onSend, onStop }) {
    this.#draftKey = `tidepool.draft?${conversation}`;
    this.#onSend = onSend;
    this.#input.value = localStorage.getItem(this.#draftKey) ?? "";
    this.#stop = iconButton("stop", "Stop (Esc)", { class: "stop", hidden: true, onclick: onStop });
    const picker = h("input", { type: "file", multiple: true, hidden: true });
    picker.onchange = () => {
      this.#attach(picker.files);
      picker.value = "";
    };
    const attach = iconButton("attach", "Attach files", { class: "quiet", onclick: () => picker.click() });
    const send = iconButton("send", "Send (Enter)", { class: "primary", onclick: () => this.#send() });
    const row = h("div", { class: "row" }, attach, picker, this.#input, this.#stop, send);
    this.element = h("div", { class: "composer" }, this.#hints.element, this.#problem, this.#chips, row);
  }

  focus() {
    this.#input.focus();
  }

  showBusy(busy) {
    this.#stop.hidden = !busy;
  }

  /** Puts a message back, before whatever has been typed since. */
  restore({ content, files = [] }) {
    this.#setFiles([...files, ...this.#files]);
    this.#write([content, this.#input.value].filter(Boolean).join("\n"));
  }

  takeDropsOn(area) {
    const hasFiles = (event) => event.dataTransfer.types.includes("Files");
    area.ondragleave = () => this.element.classList.remove("dropping");
    area.ondragover = (event) => {
      if (this.element.classList.toggle("dropping", hasFiles(event))) event.preventDefault();
    };
    area.ondrop = (event) => {
      area.ondragleave();
      if (hasFiles(event)) event.preventDefault();
      this.#attach(event.dataTransfer.files);
    };
  }

  #write(text) {
    this.#input.value = text;
    this.focus();
    this.#changed();
  }

  #changed() {
    this.#hints.update();
    try {
      localStorage.setItem(this.#draftKey, this.#input.value);
    } catch {
      this.#problem.textContent = "The browser's storage is full, so this draft would not survive a reload.";
    }
  }

  #press(event) {
    if (event.isComposing || event.shiftKey) return;
    if (this.#hints.press(event.key)) return event.preventDefault();
    if (event.key !== "Enter") return;
    event.preventDefault();
    this.#send();
  }

  #paste(event) {
    // A word processor offers a picture of the words as well.
    if (event.clipboardData.types.includes("text/rtf") || !event.clipboardData.files.length) return;
    event.preventDefault();
    this.#attach(event.clipboardData.files);
  }

  async #send() {
    await this.#attaching;
    const content = this.#input.value;
    const tooLong = content.length > mostCharacters;
    this.#problem.textContent = tooLong ? "The message is too long. Send less at a time." : "";
    if (tooLong || (!content.trim() && !this.#files.length)) return;
    this.#onSend({ content, files: this.#files });
    this.#setFiles([]);
    this.#write("");
  }

  #attach(files) {
    this.#problem.textContent = "";
    for (const file of files) {
      this.#attaching = this.#attaching
        .then(() => this.#read(file))
        .catch((error) => this.#problem.append(...revealed(file.name), ` was not attached: ${error.message} `));
    }
  }

  async #read(file) {
    const bytes = this.#files.reduce((sum, { data }) => sum + data.length * 0.75, file.size);
    if (this.#files.length >= mostFiles || bytes > mostFileBytes) {
      throw new Error(`a message takes ${mostFiles} files, and ${mostFileBytes >> 20} MiB in all.`);
    }
    const data = await base64Of(file);
    this.#setFiles([...this.#files, { name: file.name, data }]);
  }

  #setFiles(files) {
    this.#files = files;
    const chips = files.map((file) => {
      const onclick = () => this.#setFiles(files.filter((other) => other !== file));
      return h("button", { title: "Remove this file", onclick }, h("span", null, revealed(file.name)), icon("close"));
    });
    this.#chips.replaceChildren(...chips);
  }
}
