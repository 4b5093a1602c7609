// The slash commands that match what has been typed.
import { h } from "../dom.js";

const commands = [
  ["/new", "Start a clean session, at PUBLIC"],
  ["/aside ", "Answer just these words, in a clean session"],
  ["/rewind", "Go back to before the level last rose"],
  ["/why", "List what raised the label"],
  ["/classify ", "Raise the label to a level"],
  ["/compact", "Replace the history with a summary"],
  ["/approve", "Run the calls that wait"],
  ["/deny", "Refuse the calls that wait"],
  ["/stop", "Stop the turn"],
  ["/status", "Show the model, label and clearance"],
  ["/help", "List the commands"],
];

export class Hints {
  element = h("ul", { id: "hints", class: "card", role: "listbox", "aria-label": "Commands", hidden: true });
  #input;
  #onPick;
  #matches = [];
  #chosen = 0;

  constructor(input, onPick) {
    this.#input = input;
    this.#onPick = onPick;
  }

  update() {
    const typed = this.#input.value.toLowerCase();
    this.#show(
      commands.filter(([command]) => typed && command.startsWith(typed) && command !== typed),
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
