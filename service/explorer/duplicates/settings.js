// The form for the columns' kinds, the rules and the threshold.

import { act, isUnderWay } from "../common/actions.js";
import { h } from "../common/dom.js";
import { kept } from "../common/drawing.js";
import { note, row, select, submitted, table } from "../common/parts.js";
import { CHANGE, saveSettings } from "./changes.js";

const KINDS = Object.entries({
  auto: "Work it out",
  text: "Text",
  name: "Person's name",
  company: "Company",
  address: "Address",
  category: "Category",
  code: "Code, phone or email",
  number: "Number",
  time: "Date or time",
  latitude: "Latitude",
  longitude: "Longitude",
  none: "Do not compare",
});
const AXES = ["latitude", "longitude"];

function formOf({ columns, settings, threshold }) {
  const kinds = new Map();
  for (const field of settings.fields) {
    if (field.fields) field.fields.forEach((name, axis) => kinds.set(name, AXES[axis]));
    else kinds.set(field.field ?? field, field.as ?? "auto");
  }
  const others = columns.filter((name) => !kinds.has(name) && name !== settings.version_field);
  for (const name of others) kinds.set(name, "none");
  return {
    kinds,
    source: settings.source_field ?? "",
    percent: String(Number((100 * threshold).toPrecision(12))),
    matchOn: (settings.match_on ?? []).map((rule) => [...rule]),
    mustAgree: new Set(settings.must_agree),
  };
}

/** As the API takes them. Latitudes and longitudes are paired in their order. */
function settingsOf({ kinds, source, percent, matchOn, mustAgree }) {
  const compared = [...kinds].filter(([name, kind]) => kind !== "none" && name !== source);
  const [lats, lons] = AXES.map((axis) => compared.filter(([, kind]) => kind === axis).map(([name]) => name));
  if (lats.length !== lons.length) throw new Error("Each latitude needs a longitude.");
  const field = ([name, kind]) => {
    if (kind === "latitude") return { fields: [name, lons[lats.indexOf(name)]], as: "place" };
    return kind === "auto" ? name : { field: name, as: kind };
  };
  return {
    fields: compared.filter(([, kind]) => kind !== "longitude").map(field),
    source_field: source || null,
    threshold: percent / 100,
    match_on: matchOn,
    must_agree: [...mustAgree].filter((name) => name !== source),
  };
}

/** Only what was changed is sent, so that inferred kinds stay inferred and other people's changes stay. */
function changesOf(form, work) {
  const before = settingsOf(formOf(work));
  const isChanged = ([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name]);
  return Object.fromEntries(Object.entries(settingsOf(form)).filter(isChanged));
}

function columnRow({ kinds, source, mustAgree }, name) {
  if (name === source) return [name, note("The source"), ""];
  const oninput = ({ target }) => (target.checked ? mustAgree.add(name) : mustAgree.delete(name));
  return [
    name,
    select({ ariaLabel: `Kind of ${name}` }, KINDS, kinds.get(name), (kind) => kinds.set(name, kind)),
    h("input", { type: "checkbox", ariaLabel: `${name} must agree`, checked: mustAgree.has(name), oninput }),
  ];
}

function matchRules({ matchOn }, columns) {
  const adder = (label, rule, add) =>
    select({ ariaLabel: label }, [["", label], ...columns.filter((name) => !rule.includes(name))], "", add);
  const line = (rule, at) =>
    h(
      "div",
      { class: "controls" },
      h("span", {}, "Equal ", h("b", {}, rule.join(" and "))),
      adder("and also…", rule, (name) => rule.push(name)),
      h("button", { type: "button", onclick: () => matchOn.splice(at, 1) }, "Remove"),
    );
  const add = adder("Add a rule…", [], (name) => matchOn.push([name]));
  return [h("div", { class: "stack" }, matchOn.map(line)), row(add)];
}

/** The form with its unsaved edits. It starts afresh when the settings change. */
export function keptForm(work) {
  const stored = formOf(work);
  return kept(["settings", ...work.path, JSON.stringify(settingsOf(stored))], () => stored);
}

export function settingsPane(work) {
  const form = keptForm(work);
  const known = new Set([...work.columns, ...form.kinds.keys()]);
  const columns = [...known].filter((name) => form.kinds.has(name));
  const onsubmit = submitted(() => act(CHANGE, () => saveSettings(work, changesOf(form, work))));
  const part = (title, advice, ...content) =>
    h("section", { class: "card stack" }, h("h3", {}, title), note(advice), content);
  const chooseSource = (name) => (form.source = name);
  const threshold = h("input", {
    type: "number",
    min: 5,
    max: 100,
    step: "any",
    required: true,
    ariaLabel: "Threshold",
    value: form.percent,
    oninput: ({ target }) => (form.percent = target.value),
  });
  return h(
    "form",
    { id: "settings", class: "stack", onsubmit },
    part(
      "Columns",
      "A kind says how values are compared. No group holds two values of a column that must agree.",
      table(
        ["Column", "Kind", "Must agree"],
        columns.map((name) => columnRow(form, name)),
      ),
    ),
    part(
      "Always the same",
      "Records that are equal in all the columns of a rule are grouped. Blanks never count.",
      matchRules(
        form,
        columns.filter((name) => name !== form.source),
      ),
    ),
    part(
      "Source",
      "If the table joins lists that are each free of duplicates, name the column that says which list.",
      row(select({ ariaLabel: "Source" }, [["", "None"], ...columns], form.source, chooseSource)),
    ),
    part(
      "Threshold",
      "Raise it for fewer wrong matches, and lower it for fewer missed ones.",
      row("A match needs", threshold, "%"),
    ),
    !work.model && note("A program made this feed. If it sends its settings again, change them there too."),
    row(h("button", { class: "primary", ariaDisabled: isUnderWay(CHANGE) }, "Save and regroup")),
  );
}
