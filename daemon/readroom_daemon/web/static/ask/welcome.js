import { snippet } from "../common/controls.js";
import { h } from "../common/dom.js";

const STARTERS = [
  "What does this repository do?",
  "Where is the entry point?",
  "How are the tests run?",
];

export function welcome(repo, ask) {
  return h(
    "div.welcome",
    h("h1", `Ask about ${repo}`),
    h("p.muted", "Answers come from the code that you may read, with sources that you can check."),
    h(
      "div.starters",
      STARTERS.map((text) => h("button", { onclick: () => ask(text) }, text)),
    ),
  );
}

export function noRepos({ name, role }) {
  const commands = `readroom repo add NAME SOURCE\nreadroom grant ${name} NAME`;
  return h(
    "div.welcome",
    h("h1", "No repositories yet"),
    role === "admin"
      ? [h("p.muted", "Run these on Readroom’s host, then reload this page."), snippet(commands)]
      : h("p.muted", "Ask an admin for access to a repository, then reload this page."),
  );
}
