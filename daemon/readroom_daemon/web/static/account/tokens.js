import { get, request } from "../common/api.js";
import {
  action,
  confirmed,
  dialog,
  field,
  formValues,
  select,
  snippet,
} from "../common/controls.js";
import { h } from "../common/dom.js";
import { day } from "../common/format.js";
import { badge, section, table } from "../common/layout.js";
import { loaded } from "../common/states.js";

const LIFETIMES = [
  ["7", "7 days"],
  ["30", "30 days"],
  ["90", "90 days"],
  ["365", "1 year"],
];
const KINDS = { bearer: "Token", browser: "Browser", invite: "Invite" };

function creationForm(reload) {
  const create = async (form) => {
    const { label, days } = formValues(form);
    const { token } = await request("POST", "me/tokens", { label, days: Number(days) });
    form.reset();
    reload();
    dialog("Your new token", [
      h("p", "Copy it now. It is not shown again."),
      snippet(token, token, "Copy token"),
    ]);
  };
  return h(
    "form.fields",
    { onsubmit: action(create) },
    field(
      "Label",
      h("input", { name: "label", maxlength: 100, placeholder: "Laptop", autocomplete: "off" }),
    ),
    field("Expires in", select({ name: "days" }, LIFETIMES, "90")),
    h("button.primary", "Create token"),
  );
}

function row(token, current, reload) {
  const name = token.label || token.id;
  const revoke = async () => {
    const consequence = `Whatever uses “${name}” stops working at once, and so does any browser that signed in with it.`;
    if (!(await confirmed("Revoke this token?", consequence, "Revoke"))) return;
    await request("DELETE", `me/tokens/${token.id}`);
    await reload();
  };
  const control = h(
    "button",
    { "aria-label": `Revoke ${name}`, onclick: action(revoke) },
    "Revoke",
  );
  const dates = [day(token.created), day(token.expires)];
  return [
    name,
    KINDS[token.kind],
    ...dates,
    token.id === current ? badge("good", "This browser") : control,
  ];
}

export function tokens() {
  let reload;
  const list = loaded(async (again) => {
    reload = again;
    const { tokens, current } = await get("me/tokens");
    const rows = tokens.map((token) => row(token, current, reload));
    return table(["Name", "Kind", "Created", "Expires", ""], rows, "You have no tokens.");
  });
  return section("Tokens", "A token lets a program act as you.", creationForm(reload), list);
}
