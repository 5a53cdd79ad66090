// One file's text, in blocks. A block is laid out and coloured only when it comes into view, but
// all the text is in the page, so the browser's own find and selection work.

import { isAbort } from "../common/api.js";
import { add, fill, h, spelled } from "../common/dom.js";
import { empty, failure, loading, notice } from "../common/states.js";
import { colouredLines } from "./colours.js";

const LINE_PIXELS = 20; // As in code.css.
const BLOCK_LINES = 200;
const WINDOW_LINES = 20_000;
const LINES_ABOVE = 5;
const SETTLE_MILLISECONDS = 40;
const MISSING = "There is no such file in this version, among those that you may read.";

/** At least the line's width in characters: a block's own layout cannot widen the page. */
function columns(line) {
  const wide = line.match(/[^ -~]/g);
  return wide ? spelled(line).length + 3 * wide.length : line.length;
}

export class Viewer {
  #band = h("div.band", { hidden: true });
  #sheet = h("div.sheet");
  element = h("div.viewer", { tabindex: 0, role: "region", "aria-label": "Source" });
  #colourIn = new WeakMap();
  #watcher = new IntersectionObserver((entries) => this.#sighted(entries), {
    root: this.element,
    rootMargin: "400px 0px",
  });
  #timers = new WeakMap();
  #cancel = new AbortController();
  #session;
  #pick;
  #span = null;
  #first = 1;
  #last = 0;
  #total = 0;
  #width = 0;

  /** `pick(span)` is told of lines that the user clicks. */
  constructor(session, pick) {
    this.#session = session;
    this.#pick = pick;
  }

  show(span) {
    const line = span.start_line ?? this.#first;
    const present = span.path === this.#span?.path && this.#first <= line && line <= this.#last;
    this.#span = span;
    if (present) this.#reveal();
    else this.#load(line > WINDOW_LINES * 0.75 ? line - BLOCK_LINES : 1);
  }

  forget() {
    this.#span = null;
  }

  async #load(first) {
    this.#cancel.abort();
    this.#watcher.disconnect();
    const { signal } = (this.#cancel = new AbortController());
    [this.#first, this.#last, this.#width] = [first, first - 1, 0];
    this.#band.hidden = true;
    fill(this.#sheet, this.#band);
    fill(this.element, loading());
    try {
      for (let next = first; next && next < first + WINDOW_LINES; ) {
        const page = await this.#session.tool("read_file", { path: this.#span.path, start_line: next }, signal);
        this.#addPage(page);
        next = page.next_line;
      }
      this.#offerRest();
    } catch (error) {
      if (isAbort(error)) return;
      this.#last = 0;
      fill(this.element, error.code === "not_found" ? notice(MISSING) : failure(error, () => this.#load(1)));
    }
  }

  #addPage({ text, start_line: start, end_line: end, total_lines: total }) {
    if (!total) return fill(this.element, empty("This file is empty."));
    const lines = text.split("\n").map((line) => line.replace(/\r$/, ""));
    for (let at = 0; at < lines.length; at += BLOCK_LINES) {
      this.#addBlock(start + at, lines.slice(at, at + BLOCK_LINES));
    }
    [this.#last, this.#total] = [end, total];
    this.#width = Math.max(this.#width, ...lines.map(columns));
    this.#sheet.style.setProperty("--columns", this.#width);
    this.#sheet.style.setProperty("--digits", String(total).length);
    if (!this.#sheet.isConnected) fill(this.element, this.#sheet);
    const wanted = this.#span.start_line;
    if (start <= wanted && wanted <= end) this.#reveal();
    else this.#mark();
  }

  #addBlock(start, lines) {
    const numbers = lines.map((_, index) => start + index).join("\n");
    const onclick = (event) => this.#clicked(start + Math.floor(event.offsetY / LINE_PIXELS), event.shiftKey);
    const code = h("pre.text", `${lines.join("\n")}\n`);
    const block = h("div.block", h("pre.numbers", { "aria-hidden": "true", onclick }, numbers), code);
    block.style.height = `${lines.length * LINE_PIXELS}px`;
    this.#colourIn.set(block, () => this.#colour(code, start, lines));
    this.#watcher.observe(block);
    add(this.#sheet, block);
  }

  /** Blocks that only scroll past are left plain. */
  #sighted(entries) {
    for (const { target, isIntersecting } of entries) {
      clearTimeout(this.#timers.get(target));
      if (isIntersecting) this.#timers.set(target, setTimeout(this.#colourIn.get(target), SETTLE_MILLISECONDS));
    }
  }

  async #colour(code, start, lines) {
    if (!code.isConnected) return;
    this.#watcher.unobserve(code.parentElement);
    const wanted = { path: this.#span.path, start_line: start, count: lines.length };
    const colours = await this.#session.call("highlight", wanted, this.#cancel.signal).catch(() => null);
    if (colours?.lines.length) fill(code, colouredLines(lines, colours.lines));
  }

  #offerRest() {
    const [first, last, total] = [this.#first, this.#last, this.#total];
    const jump = (label, line) => h("button", { onclick: () => this.#load(line) }, label);
    if (this.#span.start_line > total && this.#sheet.isConnected) {
      this.element.prepend(h("p.partial", `This file ends at line ${total.toLocaleString()}.`));
    }
    if (!this.#sheet.isConnected || (first === 1 && last === total)) return;
    const [from, to, of] = [first, last, total].map((number) => number.toLocaleString());
    const earlier = first > 1 && jump("Earlier", Math.max(first - WINDOW_LINES, 1));
    const later = last < total && jump("Later", last + 1);
    add(this.element, h("p.partial", `Lines ${from} to ${to} of ${of}`, earlier, later));
  }

  #clicked(line, extend) {
    const anchor = (extend && this.#span.start_line) || line;
    this.#span = { path: this.#span.path, start_line: Math.min(anchor, line), end_line: Math.max(anchor, line) };
    this.#mark();
    this.#pick(this.#span);
  }

  #mark() {
    const { start_line: start, end_line: end = start } = this.#span;
    const [from, to] = [Math.max(start, this.#first), Math.min(end, this.#last)];
    this.#band.hidden = !(from <= to);
    this.#band.style.top = `${(from - this.#first) * LINE_PIXELS}px`;
    this.#band.style.height = `${(to - from + 1) * LINE_PIXELS}px`;
  }

  #reveal() {
    this.#mark();
    if (!this.#band.hidden) this.element.scrollTo(0, this.#band.offsetTop - LINES_ABOVE * LINE_PIXELS);
  }
}
