// How one step of a conversation looks, whether it is stored or still happening.
import { h, revealed } from "./dom.js";
import { icon } from "./icon.js";
import { markdown } from "./markdown.js";

export function userEntry(text, files = []) {
  const names = files.map(({ name }) => h("span", { class: "badge" }, revealed(name)));
  return h("div", { class: "entry user" }, text, names.length > 0 && h("div", { class: "files" }, names));
}

export const assistantEntry = (text) => h("div", { class: "entry assistant" }, markdown(text));

/** Returns the first of a call's arguments that is text. */
function gistOf(args) {
  try {
    return Object.values(JSON.parse(args)).find((value) => typeof value === "string") ?? "";
  } catch {
    return args;
  }
}

/** A call that folds open. args is the text that the model sent. */
export function toolEntry(name, args) {
  const gist = h("span", { class: "gist" }, revealed(gistOf(args).slice(0, 200)));
  const summary = h("summary", null, icon("fold"), h("code", null, revealed(name)), gist, h("span", { class: "badge" }, "waiting"));
  return h("details", { class: "entry tool" }, summary, args && h("pre", null, revealed(args)));
}

/** Gives a toolEntry its result. One that the gate refused opens by itself. */
export function finishTool(entry, { text = "", failed, blocked }) {
  const [state, tone] = blocked ? ["blocked", "danger"] : failed ? ["failed", "warn"] : ["done", ""];
  entry.querySelector(".badge").replaceWith(h("span", { class: `badge ${tone}` }, state));
  entry.append(blocked ? h("p", { class: "refusal" }, text) : h("pre", null, text));
  entry.classList.add(state);
  entry.open ||= blocked;
}
