// The parts that the account and admin pages are made of.

import { h } from "./dom.js";
import { empty } from "./states.js";

export function section(title, description, ...content) {
  return h("section.card", h("h2", title), description && h("p.muted", description), content);
}

/** On a narrow screen each row becomes a block, and each cell shows its heading. */
export function table(headings, rows, whenEmpty) {
  if (!rows.length) return empty(whenEmpty);
  const cell = (value, index) => h("td", { "data-heading": headings[index] }, h("div", value));
  return h(
    "table.data",
    h(
      "thead",
      h(
        "tr",
        headings.map((heading) => h("th", { scope: "col" }, heading)),
      ),
    ),
    h(
      "tbody",
      rows.map((row) => h("tr", row.map(cell))),
    ),
  );
}

/** `tone` is "good", "bad" or "plain". */
export function badge(tone, text) {
  return h(`span.badge.${tone}`, text);
}

export function progress({ files_done: done, files_total: total }) {
  const text = total ? `${done.toLocaleString()} of ${total.toLocaleString()} files` : "";
  const bar = h("progress", {
    max: total || 1,
    value: total ? done : null,
    "aria-label": "Indexing",
  });
  return h("span.progress", bar, `Indexing ${text}`);
}
