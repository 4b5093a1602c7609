const maxFrameBytes = 256 * 1024;
const acceptWithin = 20_000;
const typingLasts = 5_000;

const [log, status, typing, form, input] =
  ["#log", "#status", "#typing", "form", "textarea"].map((selector) => document.querySelector(selector));

// A browser that denies storage still chats, but forgets at a reload.
function recall(storage, key) {
  try { return JSON.parse(window[storage].getItem(`triggerfish.${key}`)); } catch { return null; }
}
function keep(storage, key, value) {
  try { window[storage].setItem(`triggerfish.${key}`, JSON.stringify(value)); } catch { /* see above */ }
}

let secret;
let pending = recall("sessionStorage", "pending") ?? []; // not yet accepted: {id, content, tried}
let maybeStored = []; // sent on an earlier socket, with no word of what became of them
let socket, connection, online = false, failures = 0;
let retryTimer, acceptTimer, typingTimer;
let lastInHistory; // a reply can be on its way while the history is read
const replies = new Set(); // ids: a crash of the daemon may repeat one

function bubble({ role, content, html }) {
  const element = document.createElement("div");
  element.className = role;
  if (html) element.innerHTML = html; // the daemon's own rendering, with all text escaped
  else element.textContent = content;
  for (const link of element.querySelectorAll("a")) Object.assign(link, { target: "_blank", rel: "noopener noreferrer" });
  return element;
}

function show(...elements) {
  log.append(...elements);
  log.scrollTop = log.scrollHeight;
}

function showPending({ id, content }) {
  show(Object.assign(bubble({ role: "user pending", content }), { id }));
}

function setOnline(value) {
  online = value;
  status.className = online ? "online" : "";
  status.textContent = online ? "Online" : "Reconnecting…";
}

const frameOf = ({ id, content }) => JSON.stringify({ type: "message", id, content });

// A socket can die without closing, which shows as a message that is not accepted.
function pendingChanged() {
  keep("sessionStorage", "pending", pending);
  clearTimeout(acceptTimer);
  if (online && pending.length) acceptTimer = setTimeout(connect, acceptWithin);
}

function transmit(messages) {
  for (const message of online ? messages : []) {
    message.tried = true;
    socket.send(frameOf(message));
  }
  pendingChanged();
}

function settle({ id }) {
  pending = pending.filter((message) => message.id !== id);
  document.getElementById(id)?.classList.remove("pending");
  pendingChanged();
}

const handlers = {
  session(frame) {
    keep("localStorage", "secret", (secret = frame.secret));
    failures = 0;
    setOnline(true);
    maybeStored = pending.filter((message) => message.tried);
    transmit(pending);
  },
  history({ entries }) {
    const lastSaid = entries.findLast((entry) => entry.role === "user")?.content;
    lastInHistory = entries.at(-1);
    log.replaceChildren();
    show(...entries.map(bubble));
    pending.filter((message) => !maybeStored.includes(message) || message.content !== lastSaid).forEach(showPending);
  },
  message(frame) {
    const shown = replies.has(frame.id) || (lastInHistory?.role === "assistant" && lastInHistory.content === frame.content);
    lastInHistory = undefined;
    replies.add(frame.id);
    typing.hidden = true;
    if (!shown) show(bubble({ ...frame, role: "assistant" }));
  },
  typing() {
    typing.hidden = false;
    clearTimeout(typingTimer);
    typingTimer = setTimeout(() => (typing.hidden = true), typingLasts);
  },
  accepted: settle,
  error(frame) {
    settle(frame);
    show(bubble({ role: "assistant", content: frame.message }));
  },
};

function connect() {
  clearTimeout(retryTimer);
  connection?.abort();
  socket?.close();
  if (online) setOnline(false);
  connection = new AbortController();
  const { signal } = connection;
  secret ??= recall("localStorage", "secret");
  const url = new URL("ws", location.href).href.replace(/^http/, "ws");
  socket = new WebSocket(url, secret ? ["triggerfish", `secret.${secret}`] : ["triggerfish"]);
  socket.addEventListener("message", ({ data }) => {
    const frame = JSON.parse(data);
    handlers[frame.type]?.(frame);
  }, { signal });
  socket.addEventListener("close", () => {
    setOnline(false);
    retryTimer = setTimeout(connect, Math.min(250 * 2 ** failures++, 10_000) * (0.5 + Math.random()));
  }, { signal });
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const message = { id: crypto.getRandomValues(new Uint32Array(3)).join("-"), content: input.value.trim() };
  if (!message.content) return;
  if (new Blob([frameOf(message)]).size > maxFrameBytes) {
    input.setCustomValidity("This message is over 256 KiB. Send it in parts.");
    input.reportValidity();
    return;
  }
  input.value = "";
  input.focus();
  lastInHistory = undefined;
  pending.push(message);
  showPending(message);
  transmit([message]);
});
input.addEventListener("input", () => input.setCustomValidity(""));
input.addEventListener("keypress", (event) => { // unlike keydown, not fired for an input method's own Enter
  if (event.key !== "Enter" || event.shiftKey) return;
  event.preventDefault();
  form.requestSubmit();
});
addEventListener("keydown", ({ target, key, ctrlKey, metaKey }) => { // typing with nothing in focus is not lost
  if (target === document.body && key.length === 1 && !ctrlKey && !metaKey) input.focus();
});
addEventListener("online", connect);

// The widget's side of these two is in widget.js.
addEventListener("keydown", ({ key }) => key === "Escape" && parent.postMessage("triggerfish:close", "*"));
addEventListener("message", ({ source, data }) => source === parent && data === "triggerfish:focus" && input.focus());

pending.forEach(showPending);
input.focus();
connect();
