import { iconButton } from "../common/controls.js";
import { h } from "../common/dom.js";

const TOUCH = matchMedia("(pointer: coarse)");

export class Composer {
  #input = h("textarea", {
    rows: 1,
    "aria-label": "Question",
    oninput: () => this.#fit(),
    onkeydown: (event) => this.#sendOnEnter(event),
  });
  #send = iconButton("send", "Send", () => this.#submit());
  #stop;
  #ask;

  constructor(ask, stop) {
    this.#ask = ask;
    this.#stop = iconButton("stop", "Stop", stop);
    this.element = h("div.composer", this.#input, this.#send, this.#stop);
    this.busy = false;
  }

  get text() {
    return this.#input.value;
  }

  set text(value) {
    this.#input.value = value;
    this.#fit();
  }

  set placeholder(text) {
    this.#input.placeholder = text;
  }

  set busy(busy) {
    const hadFocus = this.element.contains(document.activeElement);
    this.#send.hidden = busy;
    this.#stop.hidden = !busy;
    if (hadFocus) this.focus();
  }

  focus() {
    this.#input.focus();
  }

  #submit() {
    const question = this.text.trim();
    if (!question || this.#send.hidden) return;
    this.text = "";
    this.#ask(question);
  }

  #sendOnEnter(event) {
    // A phone's keyboard has no other way to start a line.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || TOUCH.matches) return;
    event.preventDefault();
    this.#submit();
  }

  #fit() {
    this.#input.style.height = "";
    if (this.text) this.#input.style.height = `${this.#input.scrollHeight}px`;
  }
}
