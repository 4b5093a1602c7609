import { rpc } from "../api.js";
import { h } from "../dom.js";
import { labelBadge } from "../label.js";
import { live, mount, named } from "./parts/live.js";
import {
  card,
  cards,
  link,
  muted,
  nothing,
  row,
  section,
  sessionLink,
  state,
  table,
  time,
  verbatim,
} from "./parts/widgets.js";
import { byTime, count, excerpt, shortName } from "./parts/words.js";

const ENTRIES_READ = 200; // of each member
const MESSAGES_SHOWN = 100;

const aboutTeams = (event) => event.kind === "team" || event.kind === "restart" || event.session?.startsWith("team.");

export default function teams(element, rest) {
  const id = named(rest);
  if (id)
    return mount(
      element,
      { title: "Team", back: "teams" },
      live({ load: () => loadTeam(id), draw: drawTeam, when: aboutTeams }),
    );
  const list = live({ load: () => rpc("team.list"), draw: drawList, when: aboutTeams });
  return mount(
    element,
    { title: "Teams", about: "A leader and members who work in parallel and hand back one result." },
    list,
  );
}

const ended = (team) => team.status !== "running" && team.status !== "paused";

const headline = (team, name) =>
  row(h("h2", {}, name), state(team.status), labelBadge({ level: team.aggregate_taint, untrusted: team.untrusted }));

const clocks = (team) =>
  h(
    "p",
    { class: "muted" },
    "Started ",
    time(team.created),
    ...(ended(team) ? [] : [", ends by ", time(team.deadline)]),
  );

function drawList(all) {
  if (all.length === 0)
    return nothing(
      "No teams yet",
      "Say “put a team on this” in a conversation, or run `tfctl team create -f team.yaml`.",
    );
  const member = (m) => [
    sessionLink(m.session_id),
    state(m.status),
    labelBadge({ level: m.current_taint }),
    m.doing ?? "",
    String(m.restarts),
  ];
  return all.map((team) =>
    card(
      headline(team, link(`#/teams/${encodeURIComponent(team.team_id)}`, team.name)),
      clocks(team),
      ended(team)
        ? muted(team.members.map((m) => m.role).join(", "))
        : table(["Member", "State", "Label", "Doing", "Restarts"], team.members.map(member)),
      team.result && verbatim(excerpt(team.result, 300)),
    ),
  );
}

async function loadTeam(id) {
  const team = await rpc("team.status", { team_id: id });
  const mail = await Promise.all(
    team.members.map(async (member) =>
      mailOf(member, await rpc("sessions.history", { session_id: member.session_id, limit: ENTRIES_READ })),
    ),
  );
  return { team, mail: mail.flat().sort(byTime).slice(-MESSAGES_SHOWN) };
}

// mailOf is what a member was given, and what it was stopped from sending.
function mailOf(member, entries) {
  const calls = new Map();
  return entries.flatMap((entry) => {
    for (const call of entry.calls ?? []) calls.set(call.id, call);
    if (entry.role === "user") return { at: entry.at, to: member.role, ...signed(entry.text ?? "") };
    if (!entry.blocked || entry.tool !== "sessions_send" || !calls.has(entry.call_id)) return [];
    const { session_id, content } = argumentsOf(calls.get(entry.call_id));
    return {
      at: entry.at,
      from: member.role,
      to: shortName(String(session_id ?? "?")),
      text: String(content ?? ""),
      refusal: entry.text,
    };
  });
}

// signed parts a message from the line that names its sender. The team itself
// passes on a member's last words, and only its creator's have no such line.
function signed(text) {
  const [header, from] =
    text.match(/^From team\.[^.\s]+:\n(\S+) has finished its turn\.\s*/) ??
    text.match(/^From (\S+|the owner):\n/) ??
    [];
  if (!header) return { from: "creator", text };
  return { from: shortName(from).replace(/^team\.[^.]+$/, "the team"), text: text.slice(header.length) };
}

function argumentsOf(call) {
  try {
    return JSON.parse(call.args) ?? {};
  } catch {
    return { content: call.args };
  }
}

const drawTeam = ({ team, mail }) => [
  h("div", { class: "part" }, headline(team, team.name), clocks(team)),
  team.result && section("Result", card(verbatim(team.result))),
  section("Members", cards(team.members.map(memberCard))),
  section(
    "Messages",
    mail.length > 0 ? h("ol", { class: "mail" }, ...mail.map(letter)) : muted("Nobody has written yet."),
  ),
];

const memberCard = (member) =>
  card(
    row(h("h3", {}, sessionLink(member.session_id)), member.is_lead && muted("leader")),
    row(state(member.status), labelBadge({ level: member.current_taint })),
    muted(
      [member.doing, member.unread > 0 && `${member.unread} unread`, count(member.restarts, "restart")]
        .filter(Boolean)
        .join(" · "),
    ),
    member.cause && verbatim(`Last failure: ${member.cause}`),
  );

const letter = ({ at, from, to, text, refusal }) =>
  h(
    "li",
    { class: refusal ? "callout danger" : "card" },
    row(h("strong", {}, `${from} → ${to}`), time(at)),
    verbatim(excerpt(text, 2000)),
    refusal && h("strong", {}, refusal),
  );
