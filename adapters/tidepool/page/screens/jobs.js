import { rpc } from "../api.js";
import { h } from "../dom.js";
import { labelBadge } from "../label.js";
import { live, mount, named } from "./parts/live.js";
import {
  button,
  callout,
  card,
  cards,
  link,
  muted,
  nothing,
  outcomes,
  row,
  section,
  sessionHref,
  state,
  table,
  time,
  verbatim,
} from "./parts/widgets.js";
import { excerpt, number } from "./parts/words.js";

const aboutJobs = (event) => event.kind === "run" || event.name === "cron" || event.session?.startsWith("run.");

export default function jobs(element, rest) {
  const id = named(rest);
  const starts = outcomes();
  const run = (job) =>
    starts.attempt(async () => {
      await rpc("triggers.run", { job_id: job.id });
      list.refresh();
      return callout("ok", `Started ${job.id}.`);
    });
  const list = live({
    when: aboutJobs,
    load: () => Promise.all([rpc("cron.list"), id && rpc("cron.history", { job_id: id, limit: 50 })]),
    draw([all, runs]) {
      if (id)
        return [...all.filter((job) => job.id === id).map((job) => jobCard(job, run)), section("Runs", history(runs))];
      if (all.length === 0)
        return nothing(
          "Nothing is scheduled",
          'Ask for a reminder in Chat, or run `tfctl cron add "0 7 * * *" "Brief me"`.',
        );
      return cards(all.map((job) => jobCard(job, run, link(`#/jobs/${encodeURIComponent(job.id)}`, "History"))));
    },
  });
  const heading = id
    ? { title: "Job", back: "jobs" }
    : { title: "Jobs", about: "What runs without being asked: cron jobs, reminders, the wake-up and webhooks." };
  return mount(element, heading, starts, list);
}

const isWebhook = (job) => job.id.startsWith("webhook-");

function schedule(job) {
  if (job.expression) return h("code", {}, job.expression);
  return muted(job.at ? "once" : isWebhook(job) ? "on each delivery" : "follows TRIGGER.md");
}

const jobCard = (job, run, more) =>
  card(
    row(h("h2", {}, job.id), schedule(job), job.timezone && muted(job.timezone), job.running && state("running")),
    (job.task || job.text) && verbatim(excerpt(job.task || job.text, 600)),
    job.classification &&
      row(
        muted("Reads up to"),
        labelBadge({ level: job.classification }),
        job.channel && muted(`reports on ${job.channel}`),
      ),
    job.next.length > 0 && h("div", {}, muted("Next"), ...job.next.map((at) => h("div", {}, time(at)))),
    row(!isWebhook(job) && button("Run now", () => run(job), `run/${job.id}`), more),
  );

function history(runs) {
  if (runs.length === 0) return nothing("It has not run yet", "Each run shows here with what it reported.");
  const cells = (run) => [
    run.session_id ? link(sessionHref(run.session_id), time(run.started)) : time(run.started),
    state(run.outcome ?? "running"),
    run.label.level ? labelBadge(run.label) : "",
    number(run.tokens),
    verbatim(excerpt(run.text ?? "", 600)),
  ];
  return table(["Started", "Outcome", "Label", "Tokens", "Report"], runs.map(cells));
}
