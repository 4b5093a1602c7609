import { rpc } from "../api.js";
import { h } from "../dom.js";
import { labelBadge } from "../label.js";
import { live, mount } from "./parts/live.js";
import { callout, card, cards, field, filters, muted, nothing, prose, row, state } from "./parts/widgets.js";
import { excerpt } from "./parts/words.js";

export default function skills(element) {
  const search = h("input", { type: "search", placeholder: "Name or description", oninput: () => list.refresh() });
  let read; // once, since listing checks every file of every skill
  const list = live({
    when: () => false,
    load: async () => ({ words: search.value.trim().toLowerCase(), all: (read ??= await rpc("skills.list")) }),
    draw({ words, all }) {
      const found = all.filter((skill) => `${skill.name} ${skill.description}`.toLowerCase().includes(words));
      if (found.length === 0)
        return nothing(
          "No skill matches",
          "Find more with `tfctl skill search`, and add one with `tfctl skill install NAME`.",
        );
      return cards(found.toSorted((a, b) => Boolean(b.problem) - Boolean(a.problem)).map(skillCard));
    },
  });
  const about = "Instructions that the agent reads when it needs them. A skill can only narrow what a session may do.";
  return mount(element, { title: "Skills", about }, filters(field("Filter", search)), list);
}

// A skill that states no list sets no limit.
const limit = (name, patterns) =>
  patterns && row(muted(name), ...(patterns.length > 0 ? patterns.map((p) => h("code", {}, p)) : ["none"]));

const skillCard = (skill) =>
  card(
    row(
      h("h2", {}, skill.name),
      muted(`${skill.version} ${skill.source.split("?")[0]}`),
      skill.problem && state("unusable"),
    ),
    skill.description && h("p", {}, excerpt(skill.description, 400)),
    skill.problem && callout("danger", prose(skill.problem)),
    skill.ceiling && row(muted("Works up to"), labelBadge({ level: skill.ceiling })),
    limit("Tools", skill.tools),
    limit("Domains", skill.domains),
  );
