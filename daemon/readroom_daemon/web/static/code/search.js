// Search as you type: exact text, a regular expression, or the best passages for some words.

import { formValues, select } from "../common/controls.js";
import { add, h } from "../common/dom.js";
import { count } from "../common/format.js";
import { icon } from "../common/icons.js";
import { empty, extractedMark, load } from "../common/states.js";
import { paged } from "./paged.js";

const MODES = [
  ["text", "Exact text"],
  ["regex", "Regex"],
  ["words", "Best passages"],
];
const PAUSE_MILLISECONDS = 120;
const HITS = 50;
const PASSAGE_LINES = 4;
const CHARACTERS_BEFORE = 30;

/** A regular expression is not marked: the browser's engine differs, and could hang. */
function marked(line, wanted, exactCase) {
  const text = line.trim();
  const found =
    wanted && new RegExp(wanted.replace(/\W/g, "\\$&"), exactCase ? "" : "i").exec(text);
  if (!found) return text;
  const from = Math.max(found.index - CHARACTERS_BEFORE, 0);
  const rest = text.slice(found.index + found[0].length);
  return [from > 0 && "…", text.slice(from, found.index), h("mark", found[0]), rest];
}

function byFile(hits, row) {
  return [...Map.groupBy(hits, (hit) => hit.path)].map(([path, found]) => {
    const name = h("span.clip", { title: path }, path);
    return h("section.hits", h("h3", icon("file"), name, extractedMark(found[0])), found.map(row));
  });
}

function unsearched({ hits, left_out: leftOut }) {
  return leftOut && (leftOut.notable || !hits.length) && h("p.total", leftOut.message);
}

export class Search {
  #input = h("input", {
    type: "search",
    name: "query",
    placeholder: "Search the code",
    "aria-label": "Search the code",
    maxlength: 2000,
    spellcheck: "false",
  });
  #exactCase = h("input", { type: "checkbox", name: "exactCase" });
  #filters = h(
    "fieldset",
    h("input", { name: "path", placeholder: "Folder or glob", "aria-label": "Folder or glob" }),
    h("label", this.#exactCase, "Match case"),
  );
  #form = h(
    "form",
    {
      role: "search",
      autocomplete: "off",
      oninput: () => this.#soon(),
      onsubmit: (event) => event.preventDefault(),
    },
    this.#input,
    h("div", select({ name: "mode", "aria-label": "Kind of search" }, MODES), this.#filters),
  );
  #results = h("div.results");
  element = h("div.search", this.#form, this.#results);
  #cancel = new AbortController();
  #timer;
  #session;
  #link;

  constructor(session, link) {
    this.#session = session;
    this.#link = link;
    this.run();
  }

  run() {
    this.#exactCase.disabled = false; // A form leaves disabled fields out of its values.
    const values = formValues(this.#form);
    this.#exactCase.disabled = values.mode === "words";
    this.#cancel.abort();
    this.#cancel = new AbortController();
    const { signal } = this.#cancel;
    load(this.#results, async () => {
      if (!values.query.trim()) return empty("Type to search every file that you may read.");
      return values.mode === "words" ? this.#passages(values, signal) : this.#lines(values, signal);
    });
  }

  #soon() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.run(), PAUSE_MILLISECONDS);
  }

  #lines({ query, mode, path, exactCase }, signal) {
    const wanted = {
      query,
      path,
      regex: mode === "regex",
      case_sensitive: Boolean(exactCase),
      max_results: HITS,
    };
    const row = (hit) => {
      const text = h("code.clip", marked(hit.text, !wanted.regex && query, exactCase));
      return add(this.#link({ path: hit.path, start_line: hit.line }), h("small", hit.line), text);
    };
    const rows = (page, offset) => {
      const { hits, total } = page;
      if (!total) return [empty("No lines match."), unsearched(page)];
      return [
        !offset && h("p.total", { role: "status" }, count(total, "matching line")),
        !offset && unsearched(page),
        byFile(hits, row),
      ];
    };
    return paged(
      (offset) => this.#session.tool("search_code", { ...wanted, offset }, signal),
      rows,
    );
  }

  async #passages({ query, path }, signal) {
    const found = await this.#session.tool("find_code", { query, path }, signal);
    const row = (hit) => {
      const opening = hit.text.split("\n", PASSAGE_LINES).join("\n");
      return add(this.#link(hit), h("small", hit.start_line), h("code.clip", opening));
    };
    if (!found.hits.length) return [empty("No passages match."), unsearched(found)];
    return [unsearched(found), byFile(found.hits, row)];
  }
}
