// Questions and short messages.

import { byId, make } from "./shell.js";

const SHOWN_MS = 6000;
let hiding;

export function tell(words, kind = "") {
  Object.assign(byId("toast"), { textContent: words, className: kind });
  clearTimeout(hiding);
  if (kind !== "lasting") hiding = setTimeout(() => tell("", "lasting"), SHOWN_MS);
}

// A part is an element, a line of help, or a field: its name, its label, and `options` or an input's properties.
// Each action is a button, the first of which Enter presses. It gets the fields' values; if it fails, the dialog stays.
export function ask(title, parts, actions) {
  const dialog = make("dialog", { ariaLabel: title }), form = make("form"), fault = make("p", { role: "alert" });
  const readers = {}, foot = make("footer");
  form.append(make("h3", { textContent: title }), ...parts.map((part) => element(part, readers)), fault, foot);
  foot.append(...Object.keys(actions).map((textContent) => make("button", { textContent })));
  foot.append(make("button", { type: "button", textContent: "Close", onclick: () => dialog.close() }));
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.target.matches("select")) return;
    event.preventDefault();
    foot.firstChild.click();
  });
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    try {
      await actions[event.submitter.textContent](Object.fromEntries(Object.entries(readers).map(([name, read]) => [name, read()])));
      dialog.close();
    } catch (error) {
      fault.textContent = error.message;
    }
    form.ariaBusy = null;
  };
  dialog.onclose = () => dialog.remove();
  document.body.appendChild(dialog).append(form);
  dialog.showModal();
  form.querySelector("input:focus:not([type=checkbox])")?.select();
  return dialog;
}

function element(part, readers) {
  if (part instanceof Element) return part;
  if (typeof part === "string") return make("small", { textContent: part });
  const { name, label, options, value, ...properties } = part, row = make("label", { textContent: label });
  const field = row.appendChild(make(options ? "select" : "input", { ariaLabel: label, ...properties }));
  if (options) {
    field.append(...options.map(([choice, textContent]) => make("option", { textContent, selected: choice === value })));
    readers[name] = () => options[field.selectedIndex]?.[0];
  } else if (field.type === "checkbox") {
    field.checked = value;
    readers[name] = () => field.checked;
  } else {
    Object.assign(field, { value: value ?? "", autocomplete: "off" }, field.type === "number" && { step: field.step || "any" });
    readers[name] = () => field.type !== "number" ? field.value : field.value === "" ? null : field.valueAsNumber;
  }
  return row;
}

// A list whose rows each have some words and buttons.
export function listOf(rows) {
  const list = make("ul", { className: "rows" });
  for (const [textContent, buttons] of rows) {
    const pressed = Object.entries(buttons).map(([words, onclick]) => make("button", { type: "button", textContent: words, onclick }));
    list.appendChild(make("li")).append(make("span", { textContent }), ...pressed);
  }
  return list;
}
