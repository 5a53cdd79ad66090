import { h } from "../common/dom.js";

function colouredLine(line, runs = []) {
  let at = 0;
  const parts = runs.map(([colour, length]) => {
    const text = line.slice(at, at + length);
    at += length;
    return colour ? h(`span.${colour}-token`, text) : text;
  });
  return [parts, line.slice(at), "\n"];
}

/** `colours` has the sandbox's runs for each line. Whatever they say, the text is unchanged. */
export function colouredLines(lines, colours) {
  return lines.map((line, index) => colouredLine(line, colours[index]));
}
