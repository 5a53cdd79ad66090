// A conversation's exchanges, in a pane that follows the newest text unless the user scrolls away.

import { isAbort } from "../common/api.js";
import { add, fill, h } from "../common/dom.js";
import { Exchange } from "./exchange.js";

const NEAR_END_PIXELS = 60;

export class Thread {
  #list = h("div.exchanges");
  element = h("div.thread", { onscroll: () => this.#noteScroll() }, this.#list);
  #session;
  #link;
  #following = true;
  #lastTop = 0;
  #running = null;

  constructor(session, link) {
    this.#session = session;
    this.#link = link;
    new ResizeObserver(() => this.#follow()).observe(this.#list);
  }

  get busy() {
    return this.#running !== null;
  }

  show(...content) {
    fill(this.#list, content);
  }

  restore(exchanges) {
    this.show();
    for (const saved of exchanges) {
      const exchange = this.#add(saved.question);
      exchange.finish(saved, this.#nearView(exchange.element));
    }
  }

  /** Resolves to whether there was an answer. `again()` says whether it has asked once more. */
  async ask(question, again) {
    this.#list.querySelector(".welcome")?.remove();
    const exchange = this.#add(question);
    const retry = () => again() && exchange.element.remove();
    this.#running = new AbortController();
    const { signal } = this.#running;
    this.#following = true;
    exchange.begin();
    try {
      exchange.finish(
        await this.#session.ask(question, (...event) => exchange.hear(...event), signal),
      );
      return true;
    } catch (error) {
      if (isAbort(error)) exchange.stop(retry);
      else exchange.fail(error, retry);
      return false;
    } finally {
      this.#running = null;
    }
  }

  stop() {
    this.#running?.abort();
  }

  #add(question) {
    const exchange = new Exchange(question, this.#session, this.#link);
    add(this.#list, exchange.element);
    return exchange;
  }

  /** Formatting an answer is an audited call, so a long conversation asks only for those read. */
  #nearView(element) {
    return new Promise((resolve) => {
      const sighted = (entries, watcher) => {
        if (!entries.some((each) => each.isIntersecting)) return;
        watcher.disconnect();
        resolve();
      };
      const options = { root: this.element, rootMargin: "100% 0px" };
      new IntersectionObserver(sighted, options).observe(element);
    });
  }

  #noteScroll() {
    const { scrollHeight, scrollTop, clientHeight } = this.element;
    const nearEnd = scrollHeight - scrollTop - clientHeight < NEAR_END_PIXELS;
    this.#following = nearEnd || (this.#following && scrollTop >= this.#lastTop);
    this.#lastTop = scrollTop;
  }

  #follow() {
    if (this.#following) this.element.scrollTop = this.element.scrollHeight;
  }
}
