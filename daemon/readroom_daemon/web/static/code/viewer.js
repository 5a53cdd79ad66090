// One file's text, in blocks. A block is laid out and coloured only when it comes into view, but
// all the text is in the page, so the browser's own find and selection work.

import { isAbort } from "../common/api.js";
import { add, fill, h, spelled } from "../common/dom.js";
import { EXTRACTED, empty, failure, loading, notice } from "../common/states.js";
import { colouredLines } from "./colours.js";

const LINE_PIXELS = 20; // As in code.css.
const BLOCK_LINES = 200;
const WINDOW_LINES = 20_000;
const NEAR_TOP_LINES = 1000;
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
  #loading = null;
  #span = null;
  #first = 1;
  #last = 0;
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
    if (present) return this.#reveal();
    const near = span.start_line > NEAR_TOP_LINES ? span.start_line - BLOCK_LINES / 2 : 1;
    this.#load(Math.max(near - WINDOW_LINES / 2, 1), near);
  }

  forget() {
    this.#span = null;
  }

  /** Loads a window of lines from `first`. Those from `near` on come sooner, to be seen at once. */
  #load(first, near = first) {
    this.#loading = this.#loadWindow(first, near);
  }

  async #loadWindow(first, near) {
    this.#cancel.abort();
    this.#watcher.disconnect();
    this.#cancel = new AbortController();
    [this.#first, this.#last, this.#width] = [first, 0, 0];
    const [above, below] = [h("div"), h("div")];
    fill(this.#sheet, this.#band, above, below);
    fill(this.element, loading());
    try {
      await this.#loadLines(below, near, first + WINDOW_LINES - 1);
      await this.#loadLines(above, first, near - 1);
    } catch (error) {
      if (error.code === "invalid_arguments" && near > 1)
        this.#load(1); // The file is shorter.
      else if (!isAbort(error)) this.#fail(error);
    }
  }

  async #loadLines(parent, from, to) {
    for (let next = from; next && next <= to; ) {
      const wanted = { path: this.#span.path, start_line: next, end_line: to };
      const page = await this.#session.tool("read_file", wanted, this.#cancel.signal);
      if (!page.total_lines) return fill(this.element, empty("This file is empty."));
      this.#addPage(parent, page);
      if (!this.#last) this.#layOut(page);
      next = page.next_line;
    }
  }

  #fail(error) {
    this.#last = 0;
    const retry = () => this.show(this.#span);
    // The same code comes for a file that was left out, with a message that says why.
    const why = error.message.includes(" was left out: ") ? error.message : MISSING;
    fill(this.element, error.code === "not_found" ? notice(why) : failure(error, retry));
  }

  #layOut({ total_lines: total, extracted }) {
    this.#last = Math.min(this.#first + WINDOW_LINES - 1, total);
    this.#sheet.style.setProperty("--digits", String(total).length);
    this.#place(this.#sheet, this.#first, this.#last);
    fill(this.element, this.#sheet, this.#extent(total, extracted));
    this.#reveal();
  }

  #place(element, start, end) {
    element.style.top = `${(start - this.#first) * LINE_PIXELS}px`;
    element.style.height = `${(end - start + 1) * LINE_PIXELS}px`;
  }

  #addPage(parent, { text, start_line: start }) {
    const lines = text.split("\n").map((line) => line.replace(/\r$/, ""));
    for (let at = 0; at < lines.length; at += BLOCK_LINES) {
      add(parent, this.#block(start + at, lines.slice(at, at + BLOCK_LINES)));
    }
    this.#width = Math.max(this.#width, ...lines.map(columns));
    this.#sheet.style.setProperty("--columns", this.#width);
  }

  #block(start, lines) {
    const numbers = lines.map((_, index) => start + index).join("\n");
    const onclick = (event) =>
      this.#clicked(start + Math.floor(event.offsetY / LINE_PIXELS), event.shiftKey);
    const code = h("pre.text", `${lines.join("\n")}\n`);
    const block = h(
      "div.block",
      h("pre.numbers", { "aria-hidden": "true", onclick }, numbers),
      code,
    );
    this.#place(block, start, start + lines.length - 1);
    this.#colourIn.set(block, () => this.#colour(code, start, lines));
    this.#watcher.observe(block);
    return block;
  }

  /** Blocks that only scroll past are left plain. */
  #sighted(entries) {
    for (const { target, isIntersecting } of entries) {
      clearTimeout(this.#timers.get(target));
      if (isIntersecting)
        this.#timers.set(target, setTimeout(this.#colourIn.get(target), SETTLE_MILLISECONDS));
    }
  }

  async #colour(code, start, lines) {
    await this.#loading; // The sandbox takes one call at a time, and text matters more.
    if (!code.isConnected) return;
    this.#watcher.unobserve(code.parentElement);
    const wanted = { path: this.#span.path, start_line: start, count: lines.length };
    const colours = await this.#session
      .call("highlight", wanted, this.#cancel.signal)
      .catch(() => null);
    if (colours?.lines.length) fill(code, colouredLines(lines, colours.lines));
  }

  /** Says so when the text is extracted, the window is partial, or the mark is past its end. */
  #extent(total, extracted) {
    const [first, last] = [this.#first, this.#last];
    const [from, to, of] = [first, last, total].map((number) => number.toLocaleString());
    const jump = (label, line) => h("button", { onclick: () => this.#load(line) }, label);
    const parts = [
      extracted && `${EXTRACTED} `,
      this.#span.start_line > total && `This file ends at line ${of}. `,
      (first > 1 || last < total) && `Lines ${from} to ${to} of ${of}`,
      first > 1 && jump("Earlier", Math.max(first - WINDOW_LINES, 1)),
      last < total && jump("Later", last + 1),
    ];
    return parts.some(Boolean) && h("p.partial", parts);
  }

  #clicked(line, extend) {
    const anchor = (extend && this.#span.start_line) || line;
    this.#span = {
      path: this.#span.path,
      start_line: Math.min(anchor, line),
      end_line: Math.max(anchor, line),
    };
    this.#mark();
    this.#pick(this.#span);
  }

  #mark() {
    const { start_line: start, end_line: end = start } = this.#span;
    const [from, to] = [Math.max(start, this.#first), Math.min(end, this.#last)];
    this.#band.hidden = !(from <= to);
    this.#place(this.#band, from, to);
  }

  #reveal() {
    this.#mark();
    if (!this.#band.hidden)
      this.element.scrollTo(0, this.#band.offsetTop - LINES_ABOVE * LINE_PIXELS);
  }
}
