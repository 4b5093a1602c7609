// Elements are built here, and never from markup, so that text stays text.

function fill(element, attrs, children) {
  for (const [name, value] of Object.entries(attrs ?? {})) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) {
    if (child !== false && child != null) element.append(child);
  }
  return element;
}

/** Makes an element. A function in attrs is a listener, such as onclick; false and null are left out. */
export const h = (tag, attrs, ...children) => fill(document.createElement(tag), attrs, children);

/** Is h for SVG. */
export const svg = (tag, attrs, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attrs, children);

/** Shows the characters that draw nothing, or that reorder their neighbours, by their numbers. */
export function revealed(text) {
  const unseen = /((?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;
  const number = (character) => character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
  return text.split(unseen).map((part, i) => (i % 2 ? h("mark", { class: "unseen" }, `U+${number(part)}`) : part));
}
