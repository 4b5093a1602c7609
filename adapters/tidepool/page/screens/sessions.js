import { rpc } from "../api.js";
import { h } from "../dom.js";
import { labelBadge } from "../label.js";
import { transcript } from "../transcript.js";
import { live, mount, named } from "./parts/live.js";
import { gauge, stepsOf, timeline } from "./parts/timeline.js";
import {
  button,
  card,
  field,
  filters,
  link,
  muted,
  nothing,
  pager,
  row,
  section,
  select,
  sessionHref,
  sessionLink,
  table,
  time,
} from "./parts/widgets.js";
import { count, LEVELS, number } from "./parts/words.js";

const PAGE = 50; // as sessions.recent gives them
const ENTRIES_READ = 200;
const KINDS = { sub: "sub-agent", team: "team member", run: "scheduled run" };

export default function sessions(element, rest) {
  const id = named(rest);
  return id ? one(element, id) : all(element);
}

const labelOf = (session) => labelBadge({ level: session.taint, untrusted: session.untrusted });

function all(element) {
  let skip = 0;
  const go = (to) => {
    skip = to;
    list.refresh();
  };
  const search = h("input", { type: "search", placeholder: "Name, channel or agent", oninput: () => go(0) });
  const level = select(() => go(0), [["", "Any"], ...LEVELS.slice(1).map((name) => [name, `${name} or above`])]);
  const cells = (s) => [
    link(sessionHref(s.id), s.id),
    labelOf(s),
    KINDS[s.kind] ?? s.channel,
    number(s.entries),
    time(s.updated),
  ];
  const list = live({
    when: (event) => ["turn", "label", "renewed"].includes(event.kind),
    load: async () => ({
      from: skip,
      ...(await rpc("sessions.recent", { search: search.value, level: level.value || undefined, skip })),
    }),
    draw({ from, sessions, total }) {
      if (total === 0 && (search.value || level.value))
        return nothing("No session matches", "Try fewer letters, or any level.");
      if (total === 0) return nothing("No sessions yet", "Say something in Chat, or run `tfctl chat`.");
      const to = from + sessions.length;
      return [
        pager(
          `${number(from + 1)}–${number(to)} of ${count(total, "session")}`,
          from > 0 && (() => go(from - PAGE)),
          to < total && (() => go(to)),
        ),
        table(["Session", "Label", "Where", "Entries", "Last active"], sessions.map(cells)),
      ];
    },
  });
  const about = "Open one to see what raised its label, and what was blocked.";
  return mount(element, { title: "Sessions", about }, filters(field("Filter", search), field("Level", level)), list);
}

function one(element, name) {
  let id = name;
  const when = (event) => event.session === id;
  const words = h("div", {}, transcript(name));
  const reread = row(button("Show the newest", () => words.replaceChildren(transcript(name))));
  const story = live({
    when,
    async load() {
      const session = await rpc("sessions.get", { session_id: name });
      id = session.id;
      const [entries, refusals] = await Promise.all([
        rpc("sessions.history", { session_id: id, limit: ENTRIES_READ }),
        rpc("audit.list", { session_id: id, refused: true, limit: ENTRIES_READ }),
      ]);
      return { session, steps: stepsOf(session, entries, refusals) };
    },
    draw: ({ session, steps }) => [
      row(
        labelOf(session),
        muted(`${KINDS[session.kind] ?? session.channel} · ${count(session.entries, "entry", "entries")}`),
        session.creator && muted("made by ", sessionLink(session.creator)),
        link(`#/audit/${encodeURIComponent(session.id)}`, "Its audit records"),
      ),
      gauge(session),
      section("How its label came about", timeline(session, steps)),
    ],
  });
  return mount(element, { title: name, back: "sessions" }, story, section("Transcript", card(words, reread)));
}
