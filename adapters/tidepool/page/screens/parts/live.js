import { onActivity } from "../../api.js";
import { h } from "../../dom.js";
import { problem } from "./widgets.js";

const PAUSE_MS = 500;

// live keeps a region drawn from what load gives. It loads again after any
// event that `when` accepts, one load at a time and with a pause between.
export function live({ load, draw, when = () => true }) {
  const failure = h("div");
  const body = h("div", { class: "stack" }, h("p", { class: "muted" }, "Loading…"));
  let shown, busy, stale, stopped, wake;

  async function update() {
    try {
      const data = await load();
      const fingerprint = JSON.stringify(data);
      if (fingerprint !== shown) redraw(body, await draw(data));
      shown = fingerprint;
      failure.replaceChildren();
    } catch (error) {
      failure.replaceChildren(problem(error));
      if (shown === undefined) body.replaceChildren();
    }
  }

  async function loadSoon() {
    stale = true;
    if (busy) return;
    busy = true;
    while (stale && !stopped) {
      stale = false;
      await update();
      await new Promise((resolve) => {
        wake = resolve;
        setTimeout(resolve, PAUSE_MS);
      });
    }
    busy = false;
  }

  const unsubscribe = onActivity((events) => {
    if (events.length === 0 || events.some(when)) loadSoon();
  });
  loadSoon();
  return {
    element: h("div", { class: "live" }, failure, body),
    // refresh is for what the owner does, and so skips the pause.
    refresh() {
      loadSoon();
      wake?.();
    },
    stop() {
      stopped = true;
      unsubscribe();
    },
  };
}

// redraw replaces what a region holds. An element with a data-key keeps its
// focus, its scroll and whether it is folded open.
export function redraw(region, content) {
  const keyed = () => [...region.querySelectorAll("[data-key]")];
  const before = new Map(
    keyed().map((old) => [
      old.dataset.key,
      {
        focused: old === document.activeElement,
        open: old.parentElement.open,
        top: old.scrollTop,
        left: old.scrollLeft,
      },
    ]),
  );
  region.replaceChildren(...[content].flat().filter(Boolean));
  for (const element of keyed()) {
    const old = before.get(element.dataset.key);
    if (!old) continue;
    if (element.localName === "summary") element.parentElement.open = old.open;
    if (old.top || old.left) element.scrollTo(old.left, old.top);
    if (old.focused) element.focus({ preventScroll: true });
  }
}

// mount fills a screen with a heading and parts, and gives the cleanup of the live ones.
export function mount(element, { title, about, back }, ...parts) {
  const heading = h(
    "header",
    {},
    back && h("a", { href: `#/${back}` }, `← All ${back}`),
    h("h1", {}, title),
    about && h("p", { class: "muted" }, about),
  );
  element.replaceChildren(h("div", { class: "board stack" }, heading, ...parts.map((part) => part.element ?? part)));
  return () => parts.forEach((part) => part.stop?.());
}

// named is the id that the end of a route spells.
export function named(rest) {
  try {
    return decodeURIComponent(rest);
  } catch {
    return rest; // typed by hand, with a bare %
  }
}
