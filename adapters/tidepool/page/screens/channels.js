import { rpc } from "../api.js";
import { h } from "../dom.js";
import { labelBadge } from "../label.js";
import { live, mount } from "./parts/live.js";
import {
  button,
  callout,
  card,
  cards,
  muted,
  nothing,
  outcomes,
  prose,
  row,
  section,
  state,
  table,
  time,
  trouble,
} from "./parts/widgets.js";

export default function channels(element) {
  const pairings = outcomes();
  const letIn = ({ code, channel }) =>
    pairings.attempt(async () => {
      const known = await rpc("pair.approve", { code, channel });
      list.refresh();
      return callout("ok", `${known.person} is now a guest on ${channel}, at ${known.level}.`);
    });
  const list = live({
    when: (event) => event.kind === "health",
    async load() {
      const [nodes, people] = await Promise.all([rpc("tree"), rpc("pair.list")]);
      return [nodes.filter((node) => node.id.startsWith("channel/")), people ?? []];
    },
    draw([nodes, people]) {
      const all = nodes.filter((node) => node.parent === "channels");
      const pending = people.filter((person) => person.status === "pending");
      const known = people.filter((person) => person.status !== "pending");
      return [
        pending.length > 0 && section("Asking to be let in", ...pending.map((person) => request(person, letIn))),
        cards(all.map((channel) => channelCard(channel, nodes))),
        all.length === 1 &&
          nothing(
            "No chat app is connected",
            "Add Telegram, Slack, Discord, WhatsApp, email or WebChat with `tfctl config add-channel`.",
          ),
        known.length > 0 && section("People", table(["Person", "Channel", "Standing", "Level"], known.map(cells))),
      ];
    },
  });
  // A request to pair comes with no event.
  const poll = setInterval(list.refresh, 5000);
  const about = "Where the agent can be reached. Nothing above a channel's clearance is ever sent there.";
  const stop = mount(element, { title: "Channels", about }, pairings, list);
  return () => {
    clearInterval(poll);
    stop();
  };
}

const channelCard = (channel, nodes) =>
  card(
    row(h("h2", {}, channel.name), state(channel.condition)),
    row(muted("Cleared for"), labelBadge({ level: channel.clearance })),
    channel.name === "cli" && muted("The terminal and this page."),
    channel.cause && prose(channel.cause),
    channel.advice && prose(channel.advice),
    ...nodes.filter((part) => part.id.startsWith(`${channel.id}/`) && part.condition !== "ok").map(trouble),
  );

const request = (person, letIn) =>
  callout(
    "warn",
    row(
      h("strong", {}, person.name || "Someone"),
      muted(`${person.person} on ${person.channel}`),
      muted("until ", time(person.expires)),
    ),
    prose(`Anyone can choose a name. Check that the person you expect was given the code \`${person.code}\`.`),
    row(button("Let in as a guest", () => letIn(person), person.code)),
  );

const cells = (person) => [
  person.person,
  person.channel,
  person.status,
  person.level ? labelBadge({ level: person.level }) : "",
];
