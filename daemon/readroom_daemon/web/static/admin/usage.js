import { get } from "../common/api.js";
import { field, formValues, select } from "../common/controls.js";
import { h } from "../common/dom.js";
import { section, table } from "../common/layout.js";
import { empty, load } from "../common/states.js";

const DAY_MILLISECONDS = 86_400_000;
const PERIODS = [
  ["7", "Last 7 days"],
  ["30", "Last 30 days"],
  ["90", "Last 90 days"],
];
const MEASURES = {
  Questions: (row) => row.questions,
  Tokens: (row) => row.prompt_tokens + row.output_tokens,
  "Model seconds": (row) => row.model_seconds,
  "Tool calls": (row) => row.tool_calls,
};

function total(rows, measure) {
  return Math.round(rows.reduce((sum, row) => sum + MEASURES[measure](row), 0));
}

function lastDays(length) {
  const dayAt = (index) => new Date(Date.now() - (length - 1 - index) * DAY_MILLISECONDS);
  return Array.from({ length }, (_, index) => dayAt(index).toISOString().slice(0, 10));
}

function chart(rows, days, measure) {
  const byDay = Map.groupBy(rows, (row) => row.day);
  const values = days.map((day) => total(byDay.get(day) ?? [], measure));
  const most = Math.max(...values, 1);
  const bars = days.map((day, index) => {
    const bar = h("div");
    const label = `${day}: ${values[index].toLocaleString()}`;
    bar.style.height = `${(100 * values[index]) / most}%`;
    return h("div", { role: "img", title: label, "aria-label": label }, bar);
  });
  return h(
    "figure.chart",
    h("figcaption", `${measure} a day (UTC)`),
    h("div.scale", h("span", most.toLocaleString()), h("span", "0")),
    h("div.bars", bars),
    h("div.axis", h("span", days[0]), h("span", days.at(-1))),
  );
}

function ranking(rows, heading, key, measure) {
  const groups = [...Map.groupBy(rows, (row) => row[key])];
  groups.sort(([, a], [, b]) => total(b, measure) - total(a, measure));
  const names = Object.keys(MEASURES);
  const line = ([name, group]) => [
    h("strong", name),
    ...names.map((each) => total(group, each).toLocaleString()),
  ];
  return table([heading, ...names], groups.map(line));
}

export function usage() {
  const results = h("div.usage");
  const show = () =>
    load(results, async () => {
      const { period, measure } = formValues(form);
      const days = lastDays(Number(period));
      const { usage: rows } = await get("admin/usage", { since: days[0] });
      if (!rows.length) return empty("Nobody used Readroom in this period.");
      return [
        chart(rows, days, measure),
        ranking(rows, "User", "user", measure),
        ranking(rows, "Repository", "repo", measure),
      ];
    });
  const form = h(
    "form.fields",
    { onchange: show },
    field("Measure", select({ name: "measure" }, Object.keys(MEASURES))),
    field("Period", select({ name: "period" }, PERIODS, "30")),
  );
  show();
  return section("Usage", "Summed from the audit log.", form, results);
}
