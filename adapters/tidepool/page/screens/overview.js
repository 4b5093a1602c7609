import { rpc } from "../api.js";
import { Approvals } from "../chat/approvals.js";
import { h } from "../dom.js";
import { labelBadge } from "../label.js";
import { feed } from "./parts/feed.js";
import { live, mount } from "./parts/live.js";
import { tree } from "./parts/tree.js";
import { callout, muted, prose, section, time, toneOf, trouble } from "./parts/widgets.js";
import { count } from "./parts/words.js";

const MEANINGS = [
  [{ level: "PUBLIC" }, "May go anywhere, the web included."],
  [{ level: "INTERNAL" }, "Everyday private things. Kept from public places."],
  [{ level: "CONFIDENTIAL" }, "Only for places cleared this high."],
  [{ level: "RESTRICTED" }, "By default, only the terminal and this page."],
  [{ level: "PUBLIC", untrusted: true }, "Read an outsider's words: asks before it acts."],
];

export default function overview(element) {
  const approvals = new Approvals();
  let waiting = [];
  const picture = live({
    load: () => Promise.all([rpc("tree"), rpc("status"), rpc("approvals.list")]),
    draw([nodes, status, asked]) {
      const ids = asked.map((approval) => approval.id);
      waiting.filter((id) => !ids.includes(id)).forEach((id) => approvals.remove(id));
      waiting = ids;
      waiting.forEach((id) => approvals.add(id));
      const ailing = nodes.filter((node) => node.condition !== "ok");
      const concerns = [...ailing.map(trouble), ...status.warnings.map((warning) => callout("warn", prose(warning)))];
      return [summary(status, ailing), concerns.length > 0 && section("Needs you", ...concerns), tree(nodes)];
    },
  });
  // Sessions leave memory without an event.
  const sweep = setInterval(picture.refresh, 30_000);
  const activity = feed();
  const stop = mount(element, { title: "Overview" }, approvals, picture, {
    element: h("div", { class: "halves" }, legend(), activity.element),
    stop: activity.stop,
  });
  return () => {
    clearInterval(sweep);
    stop();
  };
}

function summary({ model, load, started }, ailing) {
  const health = ailing.length > 0 ? ["warn", `${count(ailing.length, "part")} unwell`] : ["ok", "All well"];
  return h(
    "div",
    { class: "line spread" },
    h("span", { class: `badge ${health[0]}` }, health[1]),
    muted(`${model.provider}/${model.model}`),
    muted(`${count(load.sessions, "session")} awake`),
    muted(`${count(load.inbox, "message")} in hand`),
    muted("up since ", time(started)),
  );
}

const CONDITIONS = { ok: "working", degraded: "expected to recover", down: "needs you" };

const dot = ([condition, meaning]) => muted(h("i", { class: `dot ${toneOf(condition)}` }), meaning);

const legend = () =>
  section(
    "Reading the colours",
    h(
      "p",
      { class: "muted" },
      "A session takes the level of the most private thing it has read, and nothing it holds goes to a lower place.",
    ),
    h(
      "dl",
      { class: "meanings" },
      ...MEANINGS.flatMap(([label, meaning]) => [h("dt", {}, labelBadge(label)), h("dd", {}, meaning)]),
    ),
    h("div", { class: "line spread" }, Object.entries(CONDITIONS).map(dot)),
  );
