import { h, setTitle } from "../common/dom.js";
import { notice } from "../common/states.js";
import { auditLog } from "./audit.js";
import { repositories } from "./repos.js";
import { status } from "./status.js";
import { usage } from "./usage.js";
import { users } from "./users.js";

const TABS = [
  ["status", "Status", status],
  ["repos", "Repositories", repositories],
  ["users", "Users", users],
  ["audit", "Audit log", auditLog],
  ["usage", "Usage", usage],
];

export function adminPage(me, { id }) {
  if (me.role === "member") return notice("This page is for admins and auditors.");
  const [current, title, content] = TABS.find(([name]) => name === id) ?? TABS[0];
  const tab = ([name, label]) =>
    h("a.tab", { href: `#/admin/${name}`, "aria-current": name === current && "page" }, label);
  setTitle(title);
  return [
    h("header", h("h1", me.role === "admin" ? "Admin" : "Oversight")),
    h("nav.tabs", { "aria-label": "Sections" }, TABS.map(tab)),
    content(me),
  ];
}
