const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
];

export function count(number, noun, plural = `${noun}s`) {
  return `${number.toLocaleString()} ${number === 1 ? noun : plural}`;
}

export function duration(seconds) {
  return seconds < 90 ? `${Math.round(seconds)} s` : `${Math.round(seconds / 60)} min`;
}

export function ago(moment) {
  const seconds = (Date.now() - new Date(moment)) / 1000;
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? [];
  return unit ? `${count(Math.floor(seconds / size), unit)} ago` : "just now";
}

export function day(moment) {
  return new Date(moment).toLocaleDateString(undefined, { dateStyle: "medium" });
}

export function dayAndTime(moment) {
  return new Date(moment).toLocaleString(undefined, { dateStyle: "short", timeStyle: "medium" });
}

export function shortCommit(commit) {
  return commit.slice(0, 7);
}

/** A span's lines as "12" or "12-20", and nothing for a whole file. */
export function lineRange({ start_line: start, end_line: end = start }) {
  if (!start) return "";
  return start === end ? `${start}` : `${start}-${end}`;
}

export function parseLineRange(text) {
  const [, first, last = first] =
    /^\s*L?([1-9]\d{0,8})(?:\s*-\s*L?([1-9]\d{0,8}))?\s*$/i.exec(text) ?? [];
  return first ? { start_line: Math.min(first, last), end_line: Math.max(first, last) } : {};
}

export function place(span) {
  return span.start_line ? `${span.path}:${lineRange(span)}` : span.path;
}

export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function words(code) {
  return code.replaceAll("_", " ");
}
