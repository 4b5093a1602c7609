export const LEVELS = ["PUBLIC", "INTERNAL", "CONFIDENTIAL", "RESTRICTED"];

// Why the gate said no, for each verdict that refuses.
export const REFUSALS = {
  write_down: "The destination is less private than what the session has seen.",
  above_clearance: "It is more private than the session is cleared to read.",
  forbidden: "The session may not do this.",
  denied: "The owner said no, or did not answer.",
  over_budget: "A token budget was spent.",
};

export const spaced = (name) => name.replaceAll("_", " ");

export const number = (n) => n.toLocaleString("en");

export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;

export const excerpt = (text, length) => (text.length > length ? `${text.slice(0, length)}…` : text);

// shortName leaves out of a session's id what most ids share.
export const shortName = (id) => id.replace(/^main:(cli:)?/, "").replace(/^team\.[^.]+\./, "");

export const byTime = (a, b) => Date.parse(a.at) - Date.parse(b.at);
