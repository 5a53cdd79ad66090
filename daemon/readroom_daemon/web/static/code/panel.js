// The code beside a conversation: a file's source, the tree, search and the outline.

import { arrowKeys, copyButton, iconButton } from "../common/controls.js";
import { fill, h } from "../common/dom.js";
import { baseName, lineRange, parseLineRange } from "../common/format.js";
import { icon } from "../common/icons.js";
import { empty, notice } from "../common/states.js";
import { outline } from "./outline.js";
import { Search } from "./search.js";
import { fileTree, markInTree } from "./tree.js";
import { Viewer } from "./viewer.js";

const TABS = [
  ["source", "file", "Source"],
  ["files", "folder", "Files"],
  ["search", "search", "Search"],
  ["outline", "outline", "Outline"],
];

export class CodePanel {
  #source = h("div.source", empty("Choose a file, or follow a citation."));
  #name = h("h2.clip");
  #lines = h("input", {
    "aria-label": "Go to lines",
    placeholder: "Line",
    size: 9,
    autocomplete: "off",
  });
  #caution = h("div.caution");
  #panes = { files: h("div"), search: h("div"), outline: h("div") };
  #browser = h("div.browser", { tabindex: -1, onkeydown: arrowKeys }, Object.values(this.#panes));
  #tabs = TABS.map(([tab, name, label]) =>
    h(
      "button.tab",
      { value: tab, "aria-label": label, onclick: () => this.showTab(tab) },
      icon(name),
      h("span", label),
    ),
  );
  #span = null;
  #pane = "files";
  #opener = null;
  #session;
  #link;
  #moved;
  #viewer;
  #search;

  /** `moved(span)` is told when the user picks other lines, and of closing with no span. */
  constructor(session, link, moved) {
    [this.#session, this.#link, this.#moved] = [session, link, moved];
    this.#viewer = new Viewer(session, (span) => this.#picked(span));
    this.#search = new Search(session, link);
    fill(this.#panes.search, this.#search.element);
    const widen = iconButton("expand", "Fill the window", () => this.#toggleWide());
    widen.classList.add("widen");
    const bar = h(
      "header.bar",
      h("div.tabs", this.#tabs),
      widen,
      iconButton("close", "Close the code", () => this.close()),
    );
    const body = h("div.panes", this.#browser, this.#source);
    this.element = h("aside.panel", { hidden: true, "aria-label": "Code" }, bar, body);
  }

  get span() {
    return this.element.hidden ? null : this.#span;
  }

  show(span) {
    const otherFile = span.path !== this.#span?.path;
    if (!this.#span) fill(this.#source, this.#fileBar(), this.#caution, this.#viewer.element);
    this.#describe(span);
    if (otherFile) fill(this.#panes.outline);
    markInTree(this.#panes.files, span.path);
    this.showTab("source");
    this.#viewer.show(span);
  }

  /** Also takes "line", which is the source with its line field in focus. */
  showTab(wanted) {
    const tab = wanted === "line" ? "source" : wanted;
    if (!this.element.contains(document.activeElement)) this.#opener = document.activeElement;
    this.element.hidden = false;
    this.element.dataset.tab = tab;
    for (const button of this.#tabs) button.ariaPressed = String(button.value === tab);
    if (tab !== "source") this.#pane = tab;
    if (tab !== "source" || this.element.classList.contains("wide")) this.#showPane();
    if (wanted === "line") this.#lines.select();
    else if (tab === "source") this.#viewer.element.focus({ preventScroll: true });
    else (this.#panes[tab].querySelector("input, [aria-current=true]") ?? this.#browser).focus();
  }

  hide() {
    this.element.hidden = true;
  }

  close() {
    this.hide();
    document.activeElement.blur();
    this.#opener?.focus();
    this.#moved(null);
  }

  /** The session is at another commit, so nothing that was loaded still holds. */
  reset() {
    fill(this.#panes.files);
    fill(this.#panes.outline);
    this.#search.run();
    this.#viewer.forget();
    if (this.#span) this.#viewer.show(this.#span);
    if (!this.element.hidden) this.#showPane();
  }

  #showPane() {
    const shown = this.#pane;
    for (const [name, pane] of Object.entries(this.#panes)) pane.hidden = name !== shown;
    if (this.#panes[shown].hasChildNodes()) return;
    const path = () => this.#span?.path;
    const content =
      shown === "files"
        ? fileTree(this.#session, this.#link, path)
        : outline(this.#session, this.#link, path());
    fill(this.#panes[shown], content);
  }

  #toggleWide() {
    if (this.element.classList.toggle("wide")) this.#showPane();
  }

  #fileBar() {
    const onsubmit = (event) => {
      event.preventDefault();
      const span = { path: this.#span.path, ...parseLineRange(this.#lines.value) };
      this.show(span);
      this.#moved(span);
    };
    return h(
      "div.file-bar",
      this.#name,
      h("form", { onsubmit }, this.#lines),
      copyButton("Copy the path", () => this.#span.path),
      copyButton("Copy a link to these lines", () => this.#link(this.#span).href, "link"),
    );
  }

  #describe(span) {
    this.#span = span;
    const name = baseName(span.path);
    fill(this.#name, h("span.muted.clip", span.path.slice(0, -name.length)), h("span.clip", name));
    this.#lines.value = lineRange(span);
    fill(
      this.#caution,
      span.verified === false &&
        notice("The model cited these lines without having been shown them."),
    );
  }

  #picked(span) {
    this.#describe(span);
    this.#moved(span);
  }
}
