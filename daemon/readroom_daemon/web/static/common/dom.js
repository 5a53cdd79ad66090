// Builds DOM nodes. Every string becomes a text node, with its hidden characters spelled out.

// Controls other than tab and newline, invisible characters, and those that reorder text.
const HIDDEN =
  /([\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}])/gu;
const PROSE_ATTRIBUTES = new Set(["title", "aria-label", "placeholder"]);

function codePoint(character) {
  return `‹U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}›`;
}

/** For places that take a string and not nodes. */
export function spelled(text) {
  return text.replace(HIDDEN, codePoint);
}

function textNodes(text) {
  return text
    .split(HIDDEN)
    .map((part, index) => (index % 2 ? h("span.hidden-character", codePoint(part)) : part));
}

function nodes(children) {
  const fragment = new DocumentFragment();
  const present = children.flat(Infinity).filter((child) => child || child === 0);
  for (const node of present.flatMap((each) =>
    each instanceof Node ? each : textNodes(`${each}`),
  )) {
    fragment.append(node);
  }
  return fragment;
}

/** `h("a.chip", {href, onclick}, "text", node)`. The attributes may be left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (PROSE_ATTRIBUTES.has(name)) element.setAttribute(name, spelled(value));
    else element.setAttribute(name, value === true ? "" : value);
  }
  return add(element, rest);
}

export function add(element, ...children) {
  element.append(nodes(children));
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(nodes(children));
  return element;
}

export function setTitle(text) {
  document.title = `${spelled(text)} · Readroom`;
}
