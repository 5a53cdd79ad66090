// What stands in for content: loading, empty and failed.

import { isAbort } from "./api.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";

const TOAST_MILLISECONDS = 6000;
export const EXTRACTED = "This text was extracted from the file. Its line numbers are not the file's.";
/** What a load gives to keep what is shown, and with it the focus and any click under way. */
export const UNCHANGED = Symbol();
const latestLoad = new WeakMap();

export function loading(text = "Loading…") {
  return h("p.loading", { role: "status" }, h("span.spinner"), text);
}

export function empty(text) {
  return h("p.empty", text);
}

export function notice(...content) {
  return h("div.notice", { role: "status" }, icon("warning"), h("p", content));
}

/** For a hit, entry or citation whose lines are not the file's own. */
export function extractedMark({ extracted }) {
  return extracted && h("small", { title: EXTRACTED }, "extracted text");
}

export function failure(error, retry) {
  const again = retry && h("button", { onclick: retry }, "Try again");
  return h("div.notice.bad", { role: "alert" }, icon("warning"), h("p", error.message), again);
}

/** Fills `element` with what `produce` gives. Of loads that overlap, the last to start wins. */
export async function load(element, produce) {
  const ticket = Symbol();
  latestLoad.set(element, ticket);
  if (!element.hasChildNodes()) fill(element, loading());
  const content = await produce().catch((error) =>
    isAbort(error) ? null : failure(error, () => load(fill(element), produce)),
  );
  if (latestLoad.get(element) === ticket && content !== UNCHANGED) fill(element, content);
}

/** An element that loads itself. `produce` gets a function that loads it again. */
export function loaded(produce) {
  const element = h("div.loaded");
  const reload = () => load(element, () => produce(reload));
  reload();
  return element;
}

export function toast(text) {
  document.querySelector(".toast")?.remove();
  const element = document.body.appendChild(h("div.toast", { role: "alert" }, text));
  setTimeout(() => element.remove(), TOAST_MILLISECONDS);
}
