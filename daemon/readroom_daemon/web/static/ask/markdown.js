// An answer's text. The sandbox parses the markdown; until it has, the text shows as it is.

import { colouredLines } from "../code/colours.js";
import { snippet } from "../common/controls.js";
import { add, fill, h } from "../common/dom.js";

// Each parse is an audited call, so a streaming answer asks only when there may be markup.
const MARKUP = /[`*\n]/;
const PARSE_MILLISECONDS = 800;

function build(node, linkMentions) {
  if (typeof node === "string") return linkMentions(node);
  const { tag, children = [], start, colours = [] } = node;
  if (tag === "pre") return snippet(children[0], colouredLines(children[0].split("\n"), colours));
  const element = h(
    tag,
    { start },
    children.map((child) => build(child, linkMentions)),
  );
  return tag === "table" ? h("div.scrolls", { tabindex: 0 }, element) : element;
}

/** Where text that follows would go, so that a streaming answer grows in place. */
function lastBlock(element) {
  return [...element.querySelectorAll("p, li, pre, td, h1, h2, h3, h4")].at(-1) ?? element;
}

export class AnswerText {
  element = h("div.prose");
  text = "";
  #session;
  #tail = h("span.unparsed");
  #timer = null;
  #finished = false;
  /** Rises whenever a parse that is under way becomes useless. */
  #edition = 0;

  constructor(session) {
    this.#session = session;
    this.reset("");
  }

  reset(text) {
    this.#settle(text);
    fill(this.element, fill(this.#tail, text));
  }

  append(piece) {
    this.text += piece;
    add(this.#tail, piece);
    if (MARKUP.test(piece))
      this.#timer ??= setTimeout(() => this.#parseSoFar(), PARSE_MILLISECONDS);
  }

  /** It is parsed once the promise `wanted`, if there is one, has resolved. */
  async finish(text, linkMentions, wanted) {
    this.#finished = true;
    if (text === this.text) this.#settle(text);
    else this.reset(text);
    await wanted;
    await this.#parse(linkMentions);
  }

  #settle(text) {
    clearTimeout(this.#timer);
    this.#timer = null;
    this.#edition++;
    this.text = text;
  }

  async #parseSoFar() {
    this.#timer = null;
    await this.#parse();
  }

  async #parse(linkMentions = (text) => text) {
    const text = this.text;
    const edition = ++this.#edition;
    const parsed = text && (await this.#session.call("markdown", { text }).catch(() => null));
    if (!parsed || edition !== this.#edition) return;
    fill(
      this.element,
      parsed.blocks.map((node) => build(node, linkMentions)),
    );
    const unparsed = this.text.slice(text.trimEnd().length);
    add(lastBlock(this.element), fill(this.#tail, !this.#finished && unparsed));
  }
}
