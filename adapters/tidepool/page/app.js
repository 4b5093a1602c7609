// The shell: it signs in, and shows the screen that the URL's hash names.
import { onActivity, rpc, start } from "./api.js";
import { h } from "./dom.js";
import { icon } from "./icon.js";
import { key, signOut, takeTicket } from "./signin.js";

const screens = ["chat", "overview", "teams", "sessions", "audit", "jobs", "channels", "memory", "skills", "usage"];
const titleOf = (name) => name[0].toUpperCase() + name.slice(1);
const links = screens.map((name) => h("a", { href: `#/${name}` }, icon(name), titleOf(name)));
const waiting = h("span", { class: "badge warn", title: "Approvals that wait for you", hidden: true });
links[screens.indexOf("overview")].append(waiting);
const main = document.querySelector("main");
let cleanUp;
let unloaded = false;

const revealTab = () =>
  links.find((link) => link.ariaCurrent)?.scrollIntoView({ block: "nearest", inline: "center" });

async function route() {
  const [, asked, ...rest] = location.hash.split("/");
  const name = screens.includes(asked) ? asked : "chat";
  const element = h("div", { class: `screen screen-${name}` });
  cleanUp?.();
  cleanUp = null;
  main.replaceChildren(element);
  main.focus();
  document.title = `${titleOf(name)} · Tidepool`;
  links.forEach((link, i) => (link.ariaCurrent = screens[i] === name ? "page" : null));
  revealTab();
  const screen = await import(`./screens/${name}.js`).catch(() => null);
  if (!element.isConnected) return;
  unloaded = !screen;
  if (unloaded) return element.append(h("p", { class: "muted" }, "This screen opens when the daemon is back."));
  const end = await screen.default(element, rest.join("/"));
  if (element.isConnected) cleanUp = end;
  else end?.();
}

async function countApprovals() {
  const { length } = await rpc("approvals.list").catch(() => []); // they are counted again at a reconnect
  Object.assign(waiting, { textContent: length, hidden: !length });
}

function showState(online) {
  document.querySelector("#outage").hidden = online;
  if (online) countApprovals();
  if (online && unloaded) location.reload(); // a browser does not try a failed import again
}

await takeTicket();
addEventListener("hashchange", () => {
  if (location.hash.startsWith("#ticket=")) takeTicket().then(() => location.reload());
  else if (key()) route();
});
addEventListener("resize", revealTab);
if (key()) {
  document.querySelector("#rail nav").append(...links);
  document.querySelector("#rail").append(h("button", { class: "quiet", onclick: signOut }, icon("leave"), "Sign out"));
  start(showState);
  onActivity((events) => events.some(({ kind }) => kind === "approval") && countApprovals());
  route();
} else {
  for (const part of document.body.children) part.hidden = part.id !== "signed-out";
}
