import { action } from "../common/controls.js";
import { h } from "../common/dom.js";

/** The rows of a tool's result, then a button for the next page if there is one. */
export async function paged(fetchPage, rowsOf, offset = 0) {
  const page = await fetchPage(offset);
  const showMore = async (button) => {
    const rest = h("div", await paged(fetchPage, rowsOf, page.next_offset));
    button.replaceWith(rest);
    rest.querySelector("a, summary")?.focus();
  };
  const more = page.next_offset && h("button.row", { onclick: action(showMore) }, "Show more");
  return [rowsOf(page, offset), more];
}
