// One question, the steps taken for it, and its answer.

import { copyButton } from "../common/controls.js";
import { add, fill, h } from "../common/dom.js";
import { count, duration, shortCommit, words } from "../common/format.js";
import { icon } from "../common/icons.js";
import { failure, loading, notice } from "../common/states.js";
import { citationList, citationsAsText, mentionLinker, sourceChips } from "./citations.js";
import { AnswerText } from "./markdown.js";

const TOOL_NAMES = {
  evidence: "Found sources",
  search_code: "Searched",
  find_code: "Looked for",
  read_file: "Read",
  list_files: "Listed",
  outline: "Outlined",
  references: "Traced",
  history: "Read history",
};
const SOURCES_IN_A_STEP = 8;

function queueText({ position, estimate_seconds: seconds }) {
  const wait = seconds ? `, about ${duration(seconds)}` : "";
  return `Waiting for the model: number ${position} in the queue${wait}`;
}

function limitText(reason) {
  const limit = reason === "length" ? "length" : words(reason).replace(" cap", "");
  return `The model reached its ${limit} limit, so this answer may be incomplete.`;
}

export class Exchange {
  #summary = h("summary");
  #list = h("ol");
  #steps = h("details.steps", { open: true, hidden: true }, this.#summary, this.#list);
  #status = h("div", { "aria-live": "polite" });
  #outcome = h("div.outcome");
  #text;
  #link;

  /** `link(span)` makes an empty link to some code. */
  constructor(question, session, link) {
    this.#text = new AnswerText(session);
    this.#link = link;
    const parts = [this.#steps, this.#text.element, this.#status, this.#outcome];
    this.element = h("article.exchange", h("h2.question", question), parts);
  }

  begin() {
    this.element.classList.add("streaming");
    this.#wait("Finding sources…");
  }

  hear(name, event) {
    if (name === "queued") return this.#wait(queueText(event));
    if (name === "text") {
      this.#text.append(event.text);
      return fill(this.#status);
    }
    if (name === "tool") this.#addStep(event);
    if (name === "retract") this.#text.reset("");
    this.#wait("The model is reading…");
  }

  /** A saved answer stays plain text until the promise `seen` resolves. */
  finish({ answer, citations, attachments = [], commit, stop_reason: reason = "answered" }, seen) {
    this.#steps.open = false;
    const whole = () => [answer, citationsAsText(citations)].filter(Boolean).join("\n\n");
    this.#text.finish(answer, mentionLinker(citations, this.#link), seen);
    this.#end(
      commit && h("p.muted", `This answer is about ${shortCommit(commit)}, an earlier version.`),
      attachments.map(({ name }) => h("p.muted", `Attached to the question: ${name}`)),
      reason !== "answered" && notice(limitText(reason)),
      citationList(citations, this.#link),
      copyButton("Copy answer", whole),
    );
    fill(this.#status, h("span.for-readers", "The answer is ready."));
  }

  stop(retry) {
    const again = h("button", { onclick: retry }, "Ask again");
    this.#text.finish(this.#text.text);
    this.#end(h("p.stopped", "Stopped. This answer was not saved.", again));
  }

  fail(error, retry) {
    this.#text.finish("");
    this.#end(failure(error, retry));
  }

  #end(...outcome) {
    this.element.classList.remove("streaming");
    fill(this.#status);
    fill(this.#outcome, outcome);
  }

  #wait(text) {
    fill(this.#status, loading(text));
  }

  #addStep({ tool, summary, sources, error }) {
    const hidden = sources.length - SOURCES_IN_A_STEP;
    const chips = sourceChips(sources.slice(0, SOURCES_IN_A_STEP), this.#link);
    const name = Object.hasOwn(TOOL_NAMES, tool) ? TOOL_NAMES[tool] : tool;
    const step = h("li", h("strong", name), " ", summary, error && h("p.refused", error));
    add(
      this.#list,
      add(step, sources.length > 0 && add(chips, hidden > 0 && `and ${hidden} more`)),
    );
    fill(this.#summary, icon("chevron"), count(this.#list.children.length, "step"));
    this.#steps.hidden = false;
  }
}
