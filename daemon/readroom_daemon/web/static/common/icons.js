const SVG = "http://www.w3.org/2000/svg";
const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 1 0 0-12.5";

export const LOGO = new URL("../icon.svg", import.meta.url);

const PATHS = {
  account: "M8 2.5a2.75 2.75 0 1 0 0 5.5a2.75 2.75 0 1 0 0-5.5M2.5 14c.5-5 10.5-5 11 0",
  admin: "M8 1.75l5.25 2v4c0 3-2 5.25-5.25 6.5C4.75 13 2.75 10.75 2.75 7.75v-4z",
  branch: "M4.5 2v12M11.5 3v2c0 3.5-7 2-7 6",
  check: "M3 8.5l3.25 3.25L13 4.5",
  chevron: "M6 4l4 4-4 4",
  close: "M3.5 3.5l9 9M12.5 3.5l-9 9",
  copy: "M5.5 5.5h8v8h-8zM10.5 3v-.5h-8v8H3",
  expand: "M9.5 2.5h4v4M6.5 13.5h-4v-4M13.5 2.5l-4 4M2.5 13.5l4-4",
  file: "M3.5 1.75H9l3.5 3.5v9h-9zM9 1.75v3.5h3.5",
  folder: "M1.75 3h4.5l1.5 2h6.5v8H1.75z",
  help: `${RING}M6.25 6.25c0-2.25 3.5-2.25 3.5 0c0 1.25-1.75 1.25-1.75 2.75M8 11.25v.01`,
  link: "M6 10l4-4M7 4l1-1a3.5 3.5 0 0 1 5 5l-1 1M9 12l-1 1a3.5 3.5 0 0 1-5-5l1-1",
  lock: "M3.5 7h9v7h-9zM5.5 7V4.5a2.5 2.5 0 0 1 5 0V7",
  menu: "M2.5 4h11M2.5 8h11M2.5 12h11",
  outline: "M2.5 3.5h11M5.5 8h8M5.5 12.5h8",
  plus: "M8 3v10M3 8h10",
  repo: "M3 12.5v-9A1.5 1.5 0 0 1 4.5 2H13v12H4.5a1.5 1.5 0 0 1 0-3H13",
  search: "M7 2.25a4.75 4.75 0 1 0 0 9.5a4.75 4.75 0 1 0 0-9.5M10.5 10.5L14 14",
  send: "M8 13V3M3.5 7.5L8 3l4.5 4.5",
  stop: "M4.5 4.5h7v7h-7z",
  theme: `${RING}M8 1.75v12.5M8 5h5M8 8h6M8 11h5`,
  trash: "M2.5 4h11M6 4V2h4v2M4 4l.5 10h7L12 4",
  warning: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.01",
};

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("aria-hidden", "true");
  svg.classList.add("icon", `icon-${name}`);
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
