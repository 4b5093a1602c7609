import { svg } from "./dom.js";

const paths = {
  chat: "M6 4h12a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3h-7l-5 4v-4a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3z",
  overview: "M9 3h6v5H9zM3 16h6v5H3zM15 16h6v5h-6zM12 8v4M6 16v-4h12v4",
  teams: "M9 4a3.5 3.5 0 1 0 .01 0M2 20a7 6 0 0 1 14 0M16 4a3.5 3.5 0 0 1 0 7M19 15q3 2 3 5",
  sessions: "m12 3 9 5-9 5-9-5zM3 12.5l9 5 9-5M3 17l9 5 9-5",
  audit: "m12 3 8 3v6q0 6-8 9-8-3-8-9V6zM9 12l2 2 4-4",
  jobs: "M12 3a9 9 0 1 0 .01 0M12 7v5l3 2",
  channels: "M10 3 8 21M16 3l-2 18M4 9h17M3 15h17",
  memory: "M6 3h12v18l-6-4-6 4z",
  skills: "M13 2 4 14h7l-1 8 10-12h-7z",
  usage: "M5 20v-7M12 20V4M19 20V9",
  leave: "M10 4H5v16h5M15 8l4 4-4 4M19 12H9",
  fold: "m9 5 7 7-7 7",
  plus: "M12 5v14M5 12h14",
  attach: "M16 7v9a4 4 0 0 1-9 0V6a3 3 0 0 1 6 0v9a1.5 1.5 0 0 1-3 0V8",
  send: "M12 19V5M6 11l6-6 6 6",
  stop: "M7 7h10v10H7z",
  close: "m7 7 10 10M17 7 7 17",
  canvas: "M3 5h18v14H3zM14 5v14",
};

export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: paths[name] }));
