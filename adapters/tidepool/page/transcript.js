import { rpc } from "./api.js";
import { h } from "./dom.js";
import { assistantEntry, finishTool, toolEntry, userEntry } from "./entries.js";

const pageSize = 60;

function draw(entries) {
  const drawn = [];
  const unanswered = [];
  for (const entry of entries) {
    if (entry.role === "user") {
      drawn.push(userEntry(entry.text, entry.media));
    } else if (entry.role === "assistant") {
      const calls = (entry.calls ?? []).map((call) => toolEntry(call.name, call.args));
      if (entry.text) drawn.push(assistantEntry(entry.text));
      drawn.push(...calls);
      unanswered.push(...calls);
    } else {
      if (!unanswered.length) drawn.push((unanswered[0] = toolEntry(entry.tool, "")));
      finishTool(unanswered.shift(), entry);
    }
  }
  return drawn;
}

/**
 * Returns an element that shows the newest page of a session's stored entries, with a button for older ones.
 * Its `loaded` resolves once that page, or the reason why there is none, is shown.
 */
export function transcript(sessionID) {
  const session = { session_id: sessionID };
  const list = h("div", { class: "entries" });
  const problem = h("p", { class: "error", hidden: true });
  const older = h("button", { class: "quiet", hidden: true, onclick: loadPage }, "Show earlier messages");
  let unseen = Infinity; // counted from the start, since the end moves

  async function loadPage() {
    older.disabled = problem.hidden = true;
    try {
      const { entries: total } = await rpc("sessions.get", session);
      const end = Math.min(unseen, total);
      const page = end ? await rpc("sessions.history", { ...session, limit: pageSize, skip: total - end }) : [];
      // Results at the top are left for the page that has their calls.
      const whole = page.slice(
        Math.max(
          page.findIndex((entry) => entry.role !== "tool"),
          0,
        ),
      );
      unseen = end - whole.length;
      older.hidden = unseen <= 0;
      list.prepend(...draw(whole));
    } catch (error) {
      Object.assign(problem, { textContent: error.message, hidden: false });
    }
    older.disabled = false;
  }

  return Object.assign(h("div", { class: "transcript" }, older, problem, list), { loaded: loadPage() });
}
