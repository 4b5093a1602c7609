import { rpc } from "../api.js";
import { chart } from "../chart.js";
import { h } from "../dom.js";
import { live, mount } from "./parts/live.js";
import { card, field, filters, muted, nothing, section, select, table } from "./parts/widgets.js";
import { count, number } from "./parts/words.js";

const sum = (rows, pick) => rows.reduce((total, row) => total + pick(row), 0);
const tokens = (row) => row.input + row.output;

export default function usage(element) {
  const period = select(
    () => charts.refresh(),
    [14, 30, 90].map((days) => [days, `Last ${days} days`]),
  );
  const charts = live({
    when: (event) => event.kind === "turn",
    async load() {
      const days = Number(period.value);
      return { days, rows: await rpc("usage", { days }) };
    },
    draw({ days, rows }) {
      if (rows.length === 0)
        return nothing("No tokens used in this time", "Each model call is counted here, by day, model and agent.");
      const estimated = sum(rows, (row) => row.estimated_calls);
      return [
        totals(rows),
        h(
          "div",
          { class: "charts" },
          card(byDay(rows, days)),
          card(shares(rows, "model")),
          card(shares(rows, "agent")),
        ),
        section(
          "Day by day",
          table(["Day", "Agent", "Model", "Calls", "Input", "Output"], rows.toReversed().map(cells)),
        ),
        estimated > 0 &&
          muted(`The tokens of ${count(estimated, "call")} are estimated, since the provider did not count them.`),
      ];
    },
  });
  return mount(
    element,
    { title: "Usage", about: "Tokens sent to models, and received from them." },
    filters(field("Period", period)),
    charts,
  );
}

const cells = (row) => [row.day, row.agent, row.model, number(row.calls), number(row.input), number(row.output)];

function totals(rows) {
  const figure = (name, key) => card(muted(name), h("strong", {}, number(sum(rows, (row) => row[key]))));
  return h(
    "div",
    { class: "figures" },
    figure("Calls", "calls"),
    figure("Input", "input"),
    figure("Of that, cached", "cached"),
    figure("Output", "output"),
  );
}

// byDay has a bar for quiet days too. The daemon's today may be ahead of the browser's.
function byDay(rows, days) {
  const now = new Date();
  const end = Math.max(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate()), Date.parse(rows.at(-1).day));
  const dates = Array.from({ length: days }, (_, i) =>
    new Date(end - (days - 1 - i) * 86_400_000).toISOString().slice(0, 10),
  );
  const spent = Map.groupBy(rows, (row) => row.day);
  const values = dates.map((date) => sum(spent.get(date) ?? [], tokens));
  return chart({ type: "bar", title: "Tokens by day", labels: dates.map((date) => date.slice(5)), values });
}

function shares(rows, key) {
  const groups = [...Map.groupBy(rows, (row) => row[key])]
    .map(([name, group]) => [name, sum(group, tokens)])
    .sort((a, b) => b[1] - a[1]);
  return chart({
    type: "pie",
    title: `By ${key}`,
    labels: groups.map(([name]) => name),
    values: groups.map(([, total]) => total),
  });
}
