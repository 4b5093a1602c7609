// The page's one /rpc socket and one /events socket.
import { checkKey } from "./signin.js";
import { connect } from "./socket.js";

const calls = new Map();
const listeners = new Set();
let lastID = 0;
let line;

/** Opens the sockets. onState is told whether the daemon answers. */
export function start(onState) {
  let wasAway = false;
  line = connect("/rpc", {
    onOpen() {
      for (const call of calls.values()) call.sent = line.send(call.request);
    },
    onFrame({ id, result, error }) {
      if (error) calls.get(id)?.reject(new Error(error.message));
      else calls.get(id)?.resolve(result);
      calls.delete(id);
    },
    onClose() {
      for (const call of calls.values()) {
        if (!call.sent) continue;
        calls.delete(call.request.id);
        call.reject(new Error("The daemon stopped before it answered."));
      }
    },
  });
  connect("/events", {
    onOpen: () => onState(true),
    onFrame({ events }) {
      if (events.length || wasAway) for (const listener of [...listeners]) listener(events);
    },
    onClose() {
      wasAway = true;
      onState(false);
      checkKey();
    },
  });
}

/** Calls a method, once the daemon is there. It rejects with the daemon's message, or if the line drops under it. */
export function rpc(method, params) {
  const request = { jsonrpc: "2.0", id: ++lastID, method, params };
  return new Promise((resolve, reject) =>
    calls.set(request.id, { request, resolve, reject, sent: line.send(request) }),
  );
}

/** Calls back with each batch of events, and with [] after a reconnect. It returns the way to unsubscribe. */
export function onActivity(callback) {
  listeners.add(callback);
  return () => listeners.delete(callback);
}
