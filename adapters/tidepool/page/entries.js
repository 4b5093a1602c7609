// How one step of a conversation looks, whether it is stored or still happening.
import { h, revealed } from "./dom.js";
import { icon } from "./icon.js";
import { markdown } from "./markdown.js";

/** Folds away the material that the daemon has put after someone's own words. */
function folded(text) {
  const start = text.indexOf("\n\n<untrusted>\n");
  if (start < 0) return text;
  return [
    text.slice(0, start),
    h("details", null, h("summary", null, "Attached text"), h("pre", null, text.slice(start + 2))),
  ];
}

/** Sets apart the message or the form that these words answer. */
function withQuote(text) {
  const [, quote, words] = text.match(/^In reply to your message:\n<quote>\n([^]*?)\n<\/quote>\n\n([^]*)/) ?? [];
  return quote ? [h("blockquote", null, quote), folded(words)] : folded(text);
}

export function userEntry(text = "", files = []) {
  const names = files.map(({ name }) => h("span", { class: "badge" }, revealed(name)));
  return h("div", { class: "entry user" }, withQuote(text), names.length > 0 && h("div", { class: "files" }, names));
}

/** A reply, which keeps its Markdown as `source`. */
export const assistantEntry = (source) =>
  Object.assign(h("div", { class: "entry assistant" }, markdown(source)), { source });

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
  const summary = h(
    "summary",
    null,
    icon("fold"),
    h("code", null, revealed(name)),
    gist,
    h("span", { class: "badge" }, "waiting"),
  );
  return h(
    "details",
    { class: "entry tool waiting", "data-name": name },
    summary,
    args && h("pre", null, revealed(args)),
  );
}

/** Gives a toolEntry its result. One that the gate refused opens by itself. */
export function finishTool(entry, { text = "", failed, blocked }) {
  const [state, tone] = blocked ? ["blocked", "danger"] : failed ? ["failed", "warn"] : ["done", ""];
  entry.querySelector(".badge").replaceWith(h("span", { class: `badge ${tone}` }, state));
  entry.append(blocked ? h("p", { class: "refusal" }, text) : h("pre", null, text));
  entry.classList.replace("waiting", state);
  entry.open ||= blocked;
}
