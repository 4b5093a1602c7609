// The daemon renders Markdown to inert HTML. Nothing else on the page is set as markup.
import { rpc } from "./api.js";
import { h } from "./dom.js";

const pause = 60; // ms between batches, which throttles a streaming reply
const batchCharacters = 200_000;
const waiting = new Map();
let rendering = false;

export function markdown(text) {
  const element = h("div", { class: "markdown plain" });
  setMarkdown(element, text);
  return element;
}

/** Changes what a markdown element shows. It is plain text until the daemon has first answered. */
export function setMarkdown(element, text) {
  if (element.classList.contains("plain")) element.textContent = text;
  waiting.set(element, text);
  if (!rendering) queueMicrotask(renderWaiting);
  rendering = true;
}

function takeBatch() {
  const batch = [];
  let size = 0;
  for (const [element, text] of waiting) {
    if ((size += text.length) > batchCharacters && batch.length) break;
    batch.push({ element, text });
    waiting.delete(element);
  }
  return batch;
}

async function renderWaiting() {
  while (waiting.size) {
    const batch = takeBatch();
    const rendered = await rpc("markdown.render", { texts: batch.map(({ text }) => text) }).catch(() => null);
    batch.forEach(({ element, text }, i) => {
      element.classList.toggle("plain", !rendered);
      if (rendered) element.innerHTML = rendered.texts[i];
      else element.textContent = text;
      for (const link of element.querySelectorAll("a")) {
        Object.assign(link, { target: "_blank", rel: "noreferrer", title: link.href });
      }
    });
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
  rendering = false;
}
