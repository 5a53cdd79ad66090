import { get, request } from "../common/api.js";
import { action, select } from "../common/controls.js";
import { fill, h, setTitle } from "../common/dom.js";
import { badge, section } from "../common/layout.js";
import { EVENT_CHOICES, recordTable } from "../common/records.js";
import { clientSettings } from "./clients.js";
import { tokens } from "./tokens.js";

async function signOut() {
  await request("POST", "/auth/logout");
  history.replaceState(null, "", "/");
  dispatchEvent(new Event("signedout"));
}

function trail() {
  const records = h("div");
  const show = (event) =>
    fill(
      records,
      recordTable((limit) => get("me/audit", { event, limit })),
    );
  const filter = select(
    { "aria-label": "Event", onchange: () => show(filter.value) },
    EVENT_CHOICES,
  );
  show("");
  const description =
    "What the audit log says about you, as far as your grants now reach. It holds no code and no answers.";
  return section("Your audit trail", description, h("div.fields", filter), records);
}

export function accountPage({ name, role }) {
  setTitle("Account");
  const leave = h("button", { onclick: action(signOut) }, "Sign out");
  return [
    h("header", h("h1", name), badge("plain", role), leave),
    tokens(),
    clientSettings(),
    trail(),
  ];
}
