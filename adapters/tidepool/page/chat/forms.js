// The forms of a canvas. What has been typed into one outlasts a redrawing.
import { h } from "../dom.js";

const valueOf = (control) => (control.type === "checkbox" ? String(control.checked) : control.value);

function controlFor({ type, options, required }, id, value) {
  if (type === "checkbox") return h("input", { id, type, required, checked: value === "true" });
  if (type === "textarea") return h("textarea", { id, required, rows: 3 }, value);
  if (type !== "select") return h("input", { id, type, required, value, step: type === "number" && "any" });
  const choices = options.map((option) => h("option", { value: option, selected: option === value }, option));
  return h("select", { id, required }, h("option", { value: "" }, "Choose…"), choices);
}

export class Forms {
  #typed = new Map(); // by the control's id
  #onAnswers;

  constructor(onAnswers) {
    this.#onAnswers = onAnswers;
  }

  draw(form, fields) {
    const controls = fields.map((field) => {
      // A control has no name, which would shadow a property of its form.
      const id = `field:${encodeURIComponent(form)}:${encodeURIComponent(field.name)}`;
      const control = controlFor(field, id, this.#typed.get(id) ?? field.value);
      control.oninput = () => this.#typed.set(id, valueOf(control));
      return control;
    });
    const onsubmit = (event) => {
      event.preventDefault();
      this.#onAnswers(form, Object.fromEntries(fields.map(({ name }, i) => [name, valueOf(controls[i])])));
    };
    const questions = fields.map(({ name, label, type, required }, i) =>
      h("label", { class: `field-${type}` }, h("span", null, label || name, required && " *"), controls[i]),
    );
    return h("form", { onsubmit }, questions, h("div", null, h("button", { class: "primary" }, "Send answers")));
  }

  /** Forgets what was typed into the controls that have gone. */
  keepOnly(canvas) {
    const present = new Set([...canvas.querySelectorAll("form [id]")].map((control) => control.id));
    for (const id of this.#typed.keys()) if (!present.has(id)) this.#typed.delete(id);
  }
}
