// The chat stays in a frame of its own origin, so the embedding site can read
// neither the conversation nor the visitor's secret. It loads when first opened.
(() => {
  const page = new URL(".", document.currentScript.src);

  // A constructed sheet needs no 'unsafe-inline' in the site's own policy.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`
    :host { all: initial; }
    button, iframe { position: fixed; z-index: 2147483647; right: 16px; border: 0; box-shadow: 0 6px 28px #0004; }
    button {
      bottom: 16px; min-width: 88px; height: 48px; border-radius: 24px;
      background: #0b6e78; color: #fff; font: 600 16px system-ui, sans-serif; cursor: pointer;
    }
    button:focus-visible { outline: 2px solid #2aa5b1; outline-offset: 2px; }
    iframe {
      bottom: 76px; width: min(390px, 100vw - 32px); height: min(620px, 100dvh - 92px);
      border-radius: 16px; color-scheme: light dark;
    }
  `);
  const button = Object.assign(document.createElement("button"), { textContent: "Chat", ariaExpanded: "false" });
  const frame = Object.assign(document.createElement("iframe"), { title: "Chat", hidden: true, src: page });
  const host = document.createElement("triggerfish-chat");
  const root = host.attachShadow({ mode: "open" });
  root.adoptedStyleSheets = [sheet];
  root.append(button);

  function focusChat() {
    frame.contentWindow.focus();
    frame.contentWindow.postMessage("triggerfish:focus", page.origin);
  }

  function setOpen(open) {
    frame.hidden = !open;
    Object.assign(button, { textContent: open ? "Close" : "Chat", ariaExpanded: String(open) });
    if (!open) button.focus();
    else if (frame.dataset.loaded) focusChat();
    else if (!frame.isConnected) root.append(frame);
  }

  frame.addEventListener("load", () => {
    frame.dataset.loaded = "yes";
    if (!frame.hidden) focusChat();
  });
  button.addEventListener("click", () => setOpen(frame.hidden));
  addEventListener("message", ({ source, data }) => {
    if (source === frame.contentWindow && data === "triggerfish:close") setOpen(false);
  });

  if (document.body) document.body.append(host);
  else addEventListener("DOMContentLoaded", () => document.body.append(host));
})();
