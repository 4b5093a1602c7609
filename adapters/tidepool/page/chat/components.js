// The components of a canvas. The daemon has checked their shape.
import { chart } from "../chart.js";
import { h } from "../dom.js";
import { markdown } from "../markdown.js";

const isFigure = (cell) => /^[-+−]?\p{Sc}?\d[\d\s.,]*[%\p{Sc}]?$/u.test(cell);

function table({ headers, rows = [] }) {
  const classes = headers.map((_, i) => rows.length > 0 && rows.every((row) => isFigure(row[i])) && "figure");
  const line = (tag, cells) =>
    h(
      "tr",
      null,
      cells.map((cell, i) => h(tag, { class: classes[i] }, cell)),
    );
  const body = h(
    "tbody",
    null,
    rows.map((row) => line("td", row)),
  );
  return h("div", { class: "scroll", tabindex: 0 }, h("table", null, h("thead", null, line("th", headers)), body));
}

const text = ({ content }) => content && markdown(content);

const bodies = {
  card: text,
  markdown: text,
  layout: () => null,
  table,
  chart: (props) => chart({ ...props, title: "" }),
  image: ({ src, alt }) => h("img", { src, alt: alt ?? "" }),
  form: ({ fields }, id, forms) => forms.draw(id, fields),
};

export function component({ type, id, props, children = [] }, forms) {
  const inside = children.map((child) => component(child, forms));
  return h(
    "div",
    { class: type === "layout" ? "component" : "component card" },
    props.title && h("h3", null, props.title),
    bodies[type](props, id, forms),
    inside.length > 0 && h("div", { class: props.direction === "row" ? "children across" : "children" }, inside),
  );
}
