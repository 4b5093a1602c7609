import { rpc } from "../api.js";
import { h } from "../dom.js";
import { labelBadge } from "../label.js";
import { live, mount, named } from "./parts/live.js";
import {
  button,
  callout,
  field,
  filters,
  muted,
  nothing,
  outcomes,
  pager,
  row,
  select,
  sessionLink,
  state,
  table,
  time,
} from "./parts/widgets.js";
import { count, number, REFUSALS, spaced } from "./parts/words.js";

const PAGE = 50;
const VERDICTS = ["allowed", "asked", "approved", ...Object.keys(REFUSALS)];

export default function audit(element, rest) {
  const sessionId = named(rest);
  let cursors = []; // where each page before this one ended
  const go = (to) => {
    cursors = to;
    list.refresh();
  };
  const session = h("input", {
    type: "search",
    placeholder: "A name or a whole id",
    value: sessionId,
    onchange: () => go([]),
  });
  const verdict = select(
    () => go([]),
    [["", "All"], ["refused", "Every refusal"], ...VERDICTS.map((name) => [name, spaced(name)])],
  );
  const list = live({
    when: () => cursors.length === 0,
    load() {
      const chosen = verdict.value === "refused" ? { refused: true } : { verdict: verdict.value };
      return rpc("audit.list", {
        ...chosen,
        session_id: session.value.trim(),
        before: cursors.at(-1),
        limit: PAGE + 1,
      });
    },
    draw(records) {
      if (records.length === 0)
        return nothing(
          "No decisions to show",
          "Each tool call, model call and outgoing message that matches the filters is listed here.",
        );
      const page = records.slice(0, PAGE);
      const last = page.at(-1).seq;
      return [
        pager(
          `Records ${number(page[0].seq)} to ${number(last)}`,
          cursors.length > 0 && (() => go(cursors.slice(0, -1))),
          records.length > PAGE && (() => cursors.at(-1) !== last && go([...cursors, last])),
        ),
        table(["Time", "Session", "What", "Label", "Verdict"], page.map(cells)),
      ];
    },
  });
  const checks = outcomes();
  const verify = button("Verify the log", () => checks.attempt(async () => report(await rpc("audit.verify"))));
  const about = "Every decision of the gate, newest first. It holds nobody's words.";
  return mount(
    element,
    { title: "Audit", about },
    filters(field("Session", session), field("Verdict", verdict), verify),
    checks,
    list,
  );
}

function cells(record) {
  const levels = [record.reads && `reads ${record.reads}`, record.exit && `sends to ${record.exit}`]
    .filter(Boolean)
    .join(", ");
  return [
    time(record.at),
    sessionLink(record.session, `record/${record.seq}`),
    row(muted(record.flow), h("code", {}, record.name), levels && h("small", { class: "muted" }, levels)),
    record.label.level ? labelBadge(record.label) : "",
    h("span", { title: REFUSALS[record.verdict] }, state(record.verdict)),
  ];
}

function report({ intact, records, expired, lost, faults }) {
  const range = ({ first, last }) =>
    first === last ? `Record ${number(first)}` : `Records ${number(first)} to ${number(last)}`;
  return callout(
    intact ? "ok" : "danger",
    h("strong", {}, intact ? "The log is intact." : "The log is not as it was written."),
    h("p", {}, `${count(records, "record")} verified, ${number(expired)} expired, ${number(lost)} never written.`),
    ...faults.map((fault) => h("p", {}, `${range(fault)}: ${fault.damage}`)),
  );
}
