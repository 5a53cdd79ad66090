import { add, fill, h, spelled } from "./dom.js";
import { icon } from "./icons.js";
import { toast } from "./states.js";

const COPIED_MILLISECONDS = 1500;

export function iconButton(name, label, onclick) {
  const attributes = { type: "button", title: label, "aria-label": label, onclick };
  return h("button.icon-button", attributes, icon(name));
}

/** A listener that runs `work` once at a time, and reports its failure. */
export function action(work) {
  return async (event) => {
    event.preventDefault();
    const control = event.currentTarget;
    if (control.ariaBusy) return;
    control.ariaBusy = "true";
    await work(control).catch((error) => toast(error.message));
    control.ariaBusy = null;
  };
}

async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A page served over plain HTTP has no clipboard API.
  const supply = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", supply, { once: true });
  document.execCommand("copy");
}

/** What is copied is what is shown: hidden characters never reach a terminal this way. */
export function copyButton(label, text, name = "copy") {
  const work = async (button) => {
    await copy(spelled(text()));
    fill(button, icon("check"));
    setTimeout(() => fill(button, icon(name)), COPIED_MILLISECONDS);
  };
  return iconButton(name, label, action(work));
}

export function snippet(text, content = text, label = "Copy code") {
  return h(
    "div.snippet",
    h("pre", { tabindex: 0 }, content),
    copyButton(label, () => text),
  );
}

/** `options` are values, or pairs of a value and its label. */
export function select(attributes, options, chosen) {
  const pairs = options.map((each) => (Array.isArray(each) ? each : [each, each]));
  const option = ([value, label]) => h("option", { value, selected: value === chosen }, label);
  return h("select", attributes, pairs.map(option));
}

/** A `details` whose content is made when it is first opened. */
export function folded(attributes, summary, content) {
  const element = h("details", attributes, h("summary", summary));
  element.addEventListener("toggle", () => add(element, content()), { once: true });
  return element;
}

export function field(label, control) {
  return h("label.field", h("span", label), control);
}

export function formValues(form) {
  return Object.fromEntries(new FormData(form));
}

/** Resolves to the value of the button that closed it. The first button has the focus. */
export function dialog(title, content, buttons = [h("button", "Close")]) {
  const form = h("form.actions", { method: "dialog" }, buttons);
  const element = h("dialog", { "aria-label": title }, h("h2", title), content, form);
  document.body.appendChild(element).showModal();
  return new Promise((resolve) => {
    element.addEventListener("close", () => {
      element.remove();
      resolve(element.returnValue);
    });
  });
}

export async function confirmed(title, consequence, verb) {
  const buttons = [h("button", "Cancel"), h("button.danger", { value: "yes" }, verb)];
  return (await dialog(title, h("p", consequence), buttons)) === "yes";
}

/** A keydown listener by which Up and Down move among the visible rows inside its element. */
export function arrowKeys(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const all = event.currentTarget.querySelectorAll("input[type=search], summary, a");
  const rows = step ? [...all].filter((row) => row.checkVisibility()) : [];
  if (!rows.length || ![...rows, event.currentTarget].includes(event.target)) return;
  event.preventDefault();
  rows[rows.indexOf(event.target) + step]?.focus();
}
