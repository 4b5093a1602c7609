// The shell: it signs in, and shows the screen that the URL's hash names.
import { start } from "./api.js";
import { h } from "./dom.js";
import { icon } from "./icon.js";
import { key, signOut, takeTicket } from "./signin.js";

const screens = ["chat", "overview", "teams", "sessions", "audit", "jobs", "channels", "memory", "skills", "usage"];
const titleOf = (name) => name[0].toUpperCase() + name.slice(1);
const links = screens.map((name) => h("a", { href: `#/${name}` }, icon(name), titleOf(name)));
const main = document.querySelector("main");
let cleanUp;
let unloaded = false;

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
  const screen = await import(`./screens/${name}.js`).catch(() => null);
  if (!element.isConnected) return;
  unloaded = !screen;
  if (unloaded) return element.append(h("p", { class: "muted" }, "This screen opens when the daemon is back."));
  const end = await screen.default(element, rest.join("/"));
  if (element.isConnected) cleanUp = end;
  else end?.();
}

function showState(online) {
  document.querySelector("#outage").hidden = online;
  if (online && unloaded) location.reload(); // a browser does not try a failed import again
}

await takeTicket();
addEventListener("hashchange", () => {
  if (location.hash.startsWith("#ticket=")) takeTicket().then(() => location.reload());
  else if (key()) route();
});
if (key()) {
  document.querySelector("#rail nav").append(...links);
  document.querySelector("#rail").append(h("button", { class: "quiet", onclick: signOut }, icon("leave"), "Sign out"));
  start(showState);
  route();
} else {
  for (const part of document.body.children) part.hidden = part.id !== "signed-out";
}
