import { rpc } from "../api.js";
import { h } from "../dom.js";
import { labelBadge } from "../label.js";
import { live, mount } from "./parts/live.js";
import {
  button,
  callout,
  card,
  cards,
  field,
  filters,
  muted,
  nothing,
  outcomes,
  pager,
  row,
  time,
  verbatim,
} from "./parts/widgets.js";
import { count, excerpt } from "./parts/words.js";

const FOLDED_PAST = 400;

export default function memory(element) {
  let cursors = [];
  const go = (to) => {
    cursors = to;
    list.refresh();
  };
  const deletions = outcomes();
  const forget = ({ key, audience, label }) =>
    deletions.attempt(async () => {
      await rpc("memory.delete", { key, audience, level: label.level });
      list.refresh();
      return callout("ok", `Forgot ${key}.`);
    });
  const search = h("input", { type: "search", placeholder: "Words, a tag or whose", oninput: () => list.refresh() });
  const list = live({
    when: (event) => event.name?.startsWith("memory_"),
    load: async () => ({
      words: search.value.trim().toLowerCase(),
      ...(await rpc("memory.list", { from: cursors.at(-1) })),
    }),
    draw({ words, memories, next }) {
      if (memories.length === 0 && cursors.length === 0)
        return nothing("Nothing is remembered yet", "Say “remember that…” in a conversation.");
      const found = memories.filter((m) =>
        [m.key, m.content, m.audience, ...(m.tags ?? [])].join("\n").toLowerCase().includes(words),
      );
      return [
        pager(
          `${words ? `${found.length} of ` : ""}${count(memories.length, "memory", "memories")}${next || cursors.length > 0 ? " on this page" : ""}`,
          cursors.length > 0 && (() => go(cursors.slice(0, -1))),
          next && (() => cursors.at(-1) !== next && go([...cursors, next])),
        ),
        cards(found.map((m) => memoryCard(m, forget))),
      ];
    },
  });
  const about = "What the agent was asked to keep. Each memory has the label of the session that saved it.";
  return mount(element, { title: "Memory", about }, filters(field("Filter", search)), deletions, list);
}

function memoryCard(memory, forget) {
  const { key, label, audience, content, tags = [], saved } = memory;
  const id = [audience, label.level, key].join("/");
  const fold = (name, ...children) =>
    h("details", {}, h("summary", { "data-key": `${name}/${id}` }, name), ...children);
  return card(
    row(h("h2", {}, key), labelBadge(label)),
    verbatim(excerpt(content, FOLDED_PAST)),
    content.length > FOLDED_PAST && fold("All of it", verbatim(content)),
    row(muted(audience), ...tags.map((tag) => h("code", {}, tag)), time(saved)),
    fold(
      "Forget…",
      button("Forget it for good", () => forget(memory), id),
    ),
  );
}
