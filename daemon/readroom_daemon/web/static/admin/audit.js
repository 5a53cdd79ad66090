import { get } from "../common/api.js";
import { action, field, formValues, select } from "../common/controls.js";
import { fill, h } from "../common/dom.js";
import { count } from "../common/format.js";
import { badge, section, table } from "../common/layout.js";
import { EVENT_CHOICES, recordTable } from "../common/records.js";
import { loaded } from "../common/states.js";

const TEXT_FILTERS = {
  text: "Question holds",
  user: "User",
  repo: "Repository",
  path: "File or folder",
};

function verification() {
  return loaded(async (reload) => {
    const { ok, records, problems } = await get("admin/audit/verification");
    const rows = problems.map(({ kind, file, line, message }) => [
      kind,
      [file, line].filter(Boolean).join(":"),
      message,
    ]);
    const text = ok
      ? `${count(records, "record")} checked against the log’s key and chain.`
      : "The log is not as Readroom wrote it. Keep a copy of the home as evidence.";
    const again = h("button", { onclick: action(reload) }, "Verify again");
    return [
      h(
        "div.verdict",
        ok ? badge("good", "Intact") : badge("bad", "Tampered"),
        h("p", text),
        again,
      ),
      rows.length > 0 && table(["Problem", "Place", "Details"], rows),
    ];
  });
}

export function auditLog() {
  const results = h("div");
  const search = (event) => {
    event?.preventDefault();
    const filters = formValues(form);
    fill(
      results,
      recordTable((limit) => get("admin/audit", { ...filters, limit })),
    );
  };
  const form = h(
    "form.fields.filters",
    { role: "search", autocomplete: "off", onsubmit: search },
    Object.entries(TEXT_FILTERS).map(([name, label]) => field(label, h("input", { name }))),
    field("Event", select({ name: "event", onchange: search }, EVENT_CHOICES)),
    field("From (UTC)", h("input", { name: "since", type: "date" })),
    field("Through (UTC)", h("input", { name: "until", type: "date" })),
    h("button.primary", "Search"),
  );
  search();
  return [section("Verification", null, verification()), section("Records", null, form, results)];
}
