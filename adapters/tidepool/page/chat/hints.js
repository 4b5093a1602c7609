// The slash commands that match what has been typed.
import { rpc } from "../api.js";
import { h } from "../dom.js";

/** What to type for a command, which ends in a space if words must follow, and what it does. */
const hintOf = ({ name, usage, help }) => [`/${name}${/^ \w/.test(usage) ? " " : ""}`, help];

export class Hints {
  element = h("ul", { id: "hints", class: "card", role: "listbox", "aria-label": "Commands", hidden: true });
  #input;
  #onPick;
  #commands = [];
  #matches = [];
  #chosen = 0;

  constructor(input, onPick) {
    this.#input = input;
    this.#onPick = onPick;
    rpc("commands.list").then(
      (commands) => {
        this.#commands = commands.map(hintOf);
        this.update();
      },
      () => {}, // a command works without its hint
    );
  }

  update() {
    const typed = this.#input.value.toLowerCase();
    this.#show(
      this.#commands.filter(([command]) => typed && command.startsWith(typed) && command !== typed),
      0,
    );
  }

  /** Tells whether the key was for the list. */
  press(key) {
    const count = this.#matches.length;
    if (!count) return false;
    if (key === "ArrowDown") this.#show(this.#matches, (this.#chosen + 1) % count);
    else if (key === "ArrowUp") this.#show(this.#matches, (this.#chosen + count - 1) % count);
    else if (key === "Tab" || key === "Enter") this.#onPick(this.#matches[this.#chosen][0]);
    else if (key === "Escape") this.#show([], 0);
    else return false;
    return true;
  }

  #show(matches, chosen) {
    this.#matches = matches;
    this.#chosen = chosen;
    const options = matches.map(([command, effect], i) => {
      const attrs = {
        id: `hint-${i}`,
        role: "option",
        "aria-selected": String(i === chosen),
        onclick: () => this.#onPick(command),
      };
      return h("li", attrs, h("code", null, command), h("span", { class: "muted" }, effect));
    });
    this.element.replaceChildren(...options);
    this.element.hidden = !options.length;
    this.#input.setAttribute("aria-activedescendant", options[chosen]?.id ?? "");
    options[chosen]?.scrollIntoView({ block: "nearest" });
  }
}
