import { add, h } from "../common/dom.js";
import { empty, loaded } from "../common/states.js";
import { paged } from "./paged.js";

export function outline(session, link, path) {
  if (!path) return empty("Open a file to see its definitions.");
  const row = (definition) => {
    const { name, kind, line, depth } = definition;
    const element = add(
      link(definition),
      h("code.clip", name),
      h("small", kind),
      h("small.line", line),
    );
    element.style.setProperty("--depth", depth);
    return element;
  };
  const rows = ({ definitions }) =>
    definitions.length ? definitions.map(row) : empty("No definitions were found in this file.");
  return loaded(() => paged((offset) => session.tool("outline", { path, offset }), rows));
}
