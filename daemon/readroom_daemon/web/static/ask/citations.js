// Citations as links to the code: listed under an answer, and where its text names them.

import { add, h } from "../common/dom.js";
import { lineRange, parseLineRange, place } from "../common/format.js";
import { icon } from "../common/icons.js";
import { extractedMark } from "../common/states.js";

const VERIFIED = "The model was shown these lines.";
const UNVERIFIED = "Unverified: the model was never shown these lines.";

function citationLink(citation, link, ...content) {
  const element = add(link(citation), content);
  element.classList.add(citation.verified ? "verified" : "unverified");
  element.title += `\n${citation.verified ? VERIFIED : UNVERIFIED}`;
  return element;
}

function chipText(span) {
  return [h("span.clip", span.path), h("span.muted", `:${lineRange(span)}`), extractedMark(span)];
}

export function sourceChips(spans, link) {
  return h(
    "div.chips",
    spans.map((span) => add(link(span), icon("file"), chipText(span))),
  );
}

export function citationList(citations, link) {
  const chip = (each) => {
    const mark = icon(each.verified ? (each.cited ? "check" : "file") : "warning");
    return citationLink(each, link, mark, chipText(each), !each.verified && h("em", "unverified"));
  };
  const group = (title, members) =>
    members.length > 0 && h("section.sources", h("h3", title), h("div.chips", members.map(chip)));
  return [
    group(
      "Cited",
      citations.filter((each) => each.cited),
    ),
    group(
      "Given to the model",
      citations.filter((each) => !each.cited),
    ),
  ];
}

export function citationsAsText(citations) {
  return citations
    .map((each) => `- ${place(each)}${each.verified ? "" : " (unverified)"}`)
    .join("\n");
}

/** The path, and each way to shorten it from the left, as stored and as people type it. */
function endings(path) {
  const from = (_, start, names) => names.slice(start).join("/");
  return [path, path.normalize()].flatMap((form) => form.split("/").map(from));
}

/** A function that turns text into nodes, in which each mention of a citation is a link. */
export function mentionLinker(citations, link) {
  const cited = citations.filter((each) => each.cited);
  if (!cited.length) return (text) => text;
  const names = cited.flatMap((each) => endings(each.path));
  const escaped = names.map((name) => name.replace(/[^\w]/g, "\\$&")).join("|");
  const mention = new RegExp(`(?<![\\w./-])(${escaped})(?![\\w/-]|\\.\\w)(:\\d+(?:[-–]\\d+)?)?`);
  const linked = (name, lines = "") => {
    const range = lineRange(parseLineRange(lines.slice(1).replace("–", "-")));
    const meant = cited.filter(
      (each) => endings(each.path).includes(name) && (!lines || lineRange(each) === range),
    );
    // A name that could mean several citations stays text, as a link might vouch for the wrong one.
    return meant.length === 1 ? citationLink(meant[0], link, name + lines) : name + lines;
  };
  return (text) => {
    const parts = text.split(mention);
    return parts.map((part, at) => [part, at % 3 === 1 && linked(part, parts[at + 1])][at % 3]);
  };
}
