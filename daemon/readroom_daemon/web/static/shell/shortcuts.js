import { dialog } from "../common/controls.js";
import { h } from "../common/dom.js";

const MODIFIER = /Mac|iPhone|iPad/.test(navigator.platform) ? "⌘" : "Ctrl";

// Keys, what they do, and the command that they give.
const SHORTCUTS = [
  ["Enter", "Send the question"],
  ["Shift Enter", "Start a new line"],
  ["Escape", "Stop the answer, close the code, or leave the field", "escape"],
  [`${MODIFIER} k`, "Search the code", "search"],
  ["/", "Go to the question", "compose"],
  ["n", "New conversation", "new"],
  ["t", "Show the file tree", "files"],
  ["o", "Show the outline", "outline"],
  ["l", "Go to a line", "line"],
  ["?", "Show these shortcuts", "help"],
];

export function showShortcuts() {
  const row = ([keys, purpose]) => [
    h(
      "dt",
      keys.split(" ").map((key) => h("kbd", key)),
    ),
    h("dd", purpose),
  ];
  dialog("Keyboard shortcuts", h("dl.shortcuts", SHORTCUTS.map(row)));
}

/** The command that a key press gives. Plain characters give none while the user is typing. */
export function commandOf(event) {
  if (event.isComposing || event.altKey || document.querySelector("dialog")) return null;
  const keys = event.ctrlKey || event.metaKey ? `${MODIFIER} ${event.key}` : event.key;
  if (keys?.length === 1 && event.target.matches("input, textarea, select")) return null;
  return SHORTCUTS.find(([each]) => each === keys)?.[2];
}
