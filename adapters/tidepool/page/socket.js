import { key } from "./signin.js";

const firstWait = 250;
const longestWait = 3000;

/** Keeps a socket of JSON frames open until close is called. send tells whether the frame went out. */
export function connect(path, { onOpen, onFrame, onClose }) {
  let socket;
  let retry;
  let wait = firstWait;

  function dial() {
    socket = new WebSocket(location.origin.replace(/^http/, "ws") + path, ["tidepool", key()]);
    socket.onopen = () => onOpen?.();
    socket.onmessage = (message) => {
      wait = firstWait;
      onFrame(JSON.parse(message.data));
    };
    socket.onclose = () => {
      retry = setTimeout(dial, wait);
      wait = Math.min(wait * 2, longestWait);
      onClose?.();
    };
  }

  dial();
  return {
    send(frame) {
      const open = socket.readyState === WebSocket.OPEN;
      if (open) socket.send(JSON.stringify(frame));
      return open;
    },
    close() {
      clearTimeout(retry);
      socket.onmessage = socket.onclose = null;
      socket.onopen = () => socket.close(); // closing one that is still connecting logs an error
      if (socket.readyState === WebSocket.OPEN) socket.close();
    },
  };
}
