import { folded } from "../common/controls.js";
import { add, h } from "../common/dom.js";
import { baseName } from "../common/format.js";
import { icon } from "../common/icons.js";
import { empty, extractedMark, loaded } from "../common/states.js";
import { paged } from "./paged.js";

/** A folder's entries. Those on the way to `shown()`, the open file's path, start unfolded. */
export function fileTree(session, link, shown, path = "") {
  const file = (entry) => {
    const { path, kind, why } = entry;
    const remark = why ? h("small", "left out") : extractedMark(entry);
    const element = add(link({ path }), icon(kind), h("span.clip", baseName(path)), remark);
    if (why) element.title = `${path}\nLeft out: it is ${why}.`;
    element.dataset.path = path;
    element.ariaCurrent = String(path === shown());
    return element;
  };
  const folder = ({ path }) =>
    folded(
      { open: shown()?.startsWith(`${path}/`), onkeydown: fold },
      [icon("chevron"), icon("folder"), h("span.clip", baseName(path))],
      () => fileTree(session, link, shown, path),
    );
  const rows = ({ entries }) =>
    entries.length
      ? entries.map((entry) => (entry.kind === "folder" && !entry.left_out ? folder : file)(entry))
      : empty("There are no files here that you may read.");
  return loaded(() => paged((offset) => session.tool("list_files", { path, offset }), rows));
}

export function markInTree(tree, path) {
  for (const row of tree.querySelectorAll("a")) row.ariaCurrent = String(row.dataset.path === path);
}

function fold(event) {
  const open = { ArrowRight: true, ArrowLeft: false }[event.key];
  if (open === undefined) return;
  event.stopPropagation();
  event.currentTarget.open = open;
  if (!open) event.currentTarget.firstChild.focus();
}
