import { get, request } from "../common/api.js";
import { action, arrowKeys, confirmed, iconButton } from "../common/controls.js";
import { h } from "../common/dom.js";
import { ago } from "../common/format.js";
import { icon, LOGO } from "../common/icons.js";
import { currentRoute } from "../common/routes.js";
import { empty, load, UNCHANGED } from "../common/states.js";
import { showShortcuts } from "./shortcuts.js";
import { toggleTheme } from "./theme.js";

export class Sidebar {
  #list = h("div.conversations", { onkeydown: arrowKeys });
  #pages = 1;
  #app;

  /** `app` has `me`, `unsaved()`, `blocked(id)` and `leave(id)`. */
  constructor(app) {
    this.#app = app;
    const { name, role } = app.me;
    this.element = h(
      "nav.sidebar",
      { "aria-label": "Main" },
      h("div.brand", h("img", { src: LOGO, alt: "" }), "Readroom"),
      h("a.button", { href: "#/ask" }, icon("plus"), "New conversation"),
      h("h2", "Conversations"),
      this.#list,
      role !== "member" &&
        h("a.row", { href: "#/admin" }, icon("admin"), role === "admin" ? "Admin" : "Oversight"),
      h(
        "footer",
        h(
          "a.row",
          { href: "#/account", "aria-label": `Account: ${name}` },
          icon("account"),
          h("span.clip", name),
        ),
        iconButton("theme", "Switch between light and dark", toggleTheme),
        iconButton("help", "Keyboard shortcuts", showShortcuts),
      ),
    );
  }

  async refresh() {
    await load(this.#list, () => this.#conversations());
    this.markCurrent();
  }

  markCurrent() {
    const { name, id } = currentRoute();
    const current = name === "c" ? `#/c/${id}` : `#/${name}`;
    for (const link of this.element.querySelectorAll("a.row")) {
      link.ariaCurrent = link.hash === current ? "page" : null;
    }
  }

  async #conversations() {
    const saved = [];
    let offset = 0;
    for (let page = 0; page < this.#pages && offset !== null; page++) {
      const listed = await get("conversations", { offset });
      saved.push(...listed.conversations);
      offset = listed.next_offset;
    }
    for (const { id, blocked } of saved) if (blocked) this.#app.blocked(id);
    const unsaved = this.#app.unsaved().filter(({ id }) => !saved.some((each) => each.id === id));
    const rows = [...unsaved, ...saved].map((each) => this.#row(each));
    if (!rows.length) return empty("Your conversations will appear here. Only you can see them.");
    const shown = [...this.#list.querySelectorAll("li")];
    const gist = (row) => row.firstChild.hash + row.textContent;
    if (`${rows.map(gist)}` === `${shown.map(gist)}`) return UNCHANGED;
    const older = () => {
      this.#pages++;
      return this.refresh();
    };
    return [
      h("ul", rows),
      offset !== null && h("button.row", { onclick: action(older) }, "Show older"),
    ];
  }

  #row({ id, title, repo, updated, blocked }) {
    const label = blocked ? "Closed: your access has narrowed" : title;
    const detail = [repo, updated ? ago(updated) : "answering…"].filter(Boolean).join(" · ");
    const link = h(
      "a.row",
      { href: `#/c/${id}`, title: label },
      h("span.clip", label),
      h("small.clip", blocked && icon("lock"), detail),
    );
    const remove = action(() => this.#delete(id, label));
    return h("li", link, updated && iconButton("trash", `Delete: ${label}`, remove));
  }

  async #delete(id, label) {
    if (
      !(await confirmed("Delete this conversation?", `“${label}” will be gone for good.`, "Delete"))
    )
      return;
    await this.#app.leave(id);
    await request("DELETE", `conversations/${id}`);
    await this.refresh();
  }
}
