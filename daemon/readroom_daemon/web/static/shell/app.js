// Shows the page that the address names, and decides how long each conversation stays open.

import { accountPage } from "../account/page.js";
import { adminPage } from "../admin/page.js";
import { AskPage } from "../ask/page.js";
import { iconButton } from "../common/controls.js";
import { add, fill, h } from "../common/dom.js";
import { currentRoute, isPlainClick, navigate } from "../common/routes.js";
import { commandOf, showShortcuts } from "./shortcuts.js";
import { Sidebar } from "./sidebar.js";

export class App {
  #main = h("main", { tabindex: -1 });
  #other = h("div.page");
  #menu = iconButton("menu", "Menu", () => this.#showMenu(this.#menu.ariaExpanded !== "true"));
  #sidebar;
  /** The last conversation shown, and any that are still being answered. */
  #open = new Set();
  #current = null;

  constructor(me, repos) {
    this.me = me;
    this.repos = repos;
    this.#sidebar = new Sidebar(this);
  }

  mount(body) {
    const skip = h("button.skip", { onclick: () => this.#main.focus() }, "Skip to content");
    const scrim = h("div.scrim", { onclick: () => this.#showMenu(false) });
    this.#menu.classList.add("menu");
    fill(
      body,
      h("div.app", skip, this.#menu, this.#sidebar.element, scrim, add(this.#main, this.#other)),
    );
    addEventListener("popstate", () => this.#route());
    addEventListener("click", (event) => this.#followLink(event));
    addEventListener("keydown", (event) => this.#obey(event));
    addEventListener("focus", () => this.#sidebar.refresh());
    addEventListener("pagehide", () => {
      for (const page of this.#open) page.release();
    });
    addEventListener("signedout", () => {
      for (const page of this.#open) page.withdraw("You are signed out.");
    });
    this.#route();
    this.#sidebar.refresh();
  }

  /** A conversation has begun or finished an answer. */
  changed() {
    this.#closeIdle();
    this.#sidebar.refresh();
  }

  unsaved() {
    return [...this.#open]
      .filter((page) => page.busy && page.heading.id)
      .map((page) => page.heading);
  }

  blocked(id) {
    this.#showing(id)?.withdraw(
      "Your access has narrowed since this conversation, so it is closed to you.",
    );
  }

  /** Resolves once the conversation is off the screen and has no session. */
  async leave(id) {
    const page = this.#showing(id);
    if (!page) return;
    const closing = this.#close(page);
    if (!page.element.hidden) navigate("#/ask");
    await closing;
  }

  #showing(id) {
    return [...this.#open].find((page) => page.heading.id === id);
  }

  #route() {
    const route = currentRoute();
    const other = { account: accountPage, admin: adminPage }[route.name];
    this.#showMenu(false);
    this.#other.hidden = !other;
    fill(this.#other, other?.(this.me, route));
    if (!other)
      this.#current = [...this.#open].find((page) => page.owns(route)) ?? this.#begin(route);
    for (const page of this.#open) page.element.hidden = Boolean(other) || page !== this.#current;
    if (other) this.#main.focus();
    else this.#current.enter(route);
    this.#closeIdle();
    this.#sidebar.markCurrent();
  }

  #begin(route) {
    const page = new AskPage(this, route);
    this.#open.add(page);
    add(this.#main, page.element);
    return page;
  }

  #closeIdle() {
    for (const page of this.#open) if (page !== this.#current && !page.busy) this.#close(page);
  }

  #close(page) {
    this.#open.delete(page);
    page.element.remove();
    return page.release();
  }

  #showMenu(shown) {
    this.#menu.ariaExpanded = String(shown);
  }

  /** The browser would ignore a link to the present address, such as "New conversation". */
  #followLink(event) {
    const link = event.target.closest("a[href^='#/']");
    if (!link || !isPlainClick(event)) return;
    event.preventDefault();
    navigate(link.hash);
  }

  #obey(event) {
    const command = commandOf(event);
    if (!command) return;
    if (command === "new") navigate("#/ask");
    else if (command === "help") showShortcuts();
    else if (this.#menu.ariaExpanded === "true") this.#showMenu(false);
    else if (this.#other.hidden) this.#current.obey(command);
    else return;
    event.preventDefault();
  }
}
