// #/chat/NAME/AGENT, where both names are optional.
import { Conversation } from "../chat/conversation.js";

// It stays open behind the other screens, so that a turn keeps its canvas.
let current;

export default function chat(element, rest) {
  const [name, agent] = rest.split("/").map((part) => new URLSearchParams(`part=${part}`).get("part"));
  if (!current || (name && (name !== current.name || agent !== current.agent))) {
    current?.close();
    current = new Conversation(name || "main", agent);
  }
  if (!name && current.name !== "main") history.replaceState(null, "", current.hash);
  current.hash = location.hash;
  element.append(current.element);
  current.composer.focus();

  const stopOnEscape = (event) => {
    if (event.key === "Escape" && !event.defaultPrevented && !element.querySelector(":popover-open")) current.stop();
  };
  addEventListener("keydown", stopOnEscape);
  return () => removeEventListener("keydown", stopOnEscape);
}
