// Tries a Prometheus query, and saves it as a monitor. What was typed is in the address.

import { act, isUnderWay } from "../common/actions.js";
import { link, place, replace } from "../common/address.js";
import { send, withBody } from "../common/api.js";
import { h } from "../common/dom.js";
import { kept } from "../common/drawing.js";
import { load } from "../common/loading.js";
import { failure, note, row, select, submitted } from "../common/parts.js";
import { Backtest } from "./backtest.js";

// The address leaves out what is blank, so this stands for a setting that was cleared.
const CLEARED = " ";
const NEW = { query: "", backfill: "14d", against: "history", direction: "both" };
const NO_SETTINGS = ["name", "records", "keys", "alerting", "no_data", "polling", "created_at"];
// The cheapest query. It shows, before anything is typed, whether the service can reach a Prometheus.
const PROBE = { query: "vector(0)", backfill: "1s" };

// Text that is not a number is sent unchanged, so that the service's error names it.
const number = (text) => (Number.isFinite(Number(text)) ? Number(text) : text);
const names = (text) => text.split(/[\s,]+/).filter(Boolean);
const FIELDS = {
  backfill: { label: "Learn from the last", hint: "such as 14d" },
  step: { label: "Step, in seconds", hint: "60", parse: number },
  against: { label: "Hold each series against", choices: { history: "its own history", peers: "its peers" } },
  direction: { label: "Alert when it is", choices: { both: "high or low", up: "high", down: "low" } },
  min_duration: { label: "For at least, in seconds", hint: "0", parse: number },
  min_deviation: { label: "By at least, in its units", hint: "0", parse: number },
  false_alarm_rate: { label: "False alarm rate", hint: "once in ten weeks", parse: number, only: "history" },
  time_zone: { label: "Time zone of its seasons", hint: "such as Europe/Berlin", only: "history" },
  group_by: { label: "Peers share the labels", hint: "such as role, zone", parse: names, only: "peers" },
  sensitivity: { label: "Sensitivity, from 0 to 1", hint: "0.5", parse: number, only: "peers" },
};

/** `monitor` is the one to change, or null for a new one. */
export function queryForm(monitor) {
  const { path, query } = place();
  const text = (name) =>
    query[name] === CLEARED ? "" : (query[name] ?? String((monitor ?? NEW)[name] ?? ""));
  const write = (name, value) => replace(link(path, { ...place().query, [name]: value || CLEARED }));
  const typed = (name) => ({ value: text(name), oninput: ({ target }) => write(name, target.value) });
  const fields = Object.entries(FIELDS).filter(([, { only }]) => !only || only === text("against"));
  const input = ([name, { label, hint, choices }]) => {
    // The service refuses to change this once the monitor has records.
    const disabled = name === "against" && monitor?.records > 0;
    const control = choices
      ? select({ disabled }, Object.entries(choices), text(name), (value) => write(name, value))
      : h("input", { ...typed(name), placeholder: hint });
    return h("label", { key: name, title: name }, label, control);
  };

  const isUnshown = ([name]) => !NO_SETTINGS.includes(name) && !(name in FIELDS);
  const unshown = Object.entries(monitor ?? {}).filter(isUnshown);
  const shown = fields
    .filter(([name]) => text(name).trim())
    .map(([name, { parse = String }]) => [name, parse(text(name).trim())]);
  const settings = { ...Object.fromEntries([...unshown, ...shown]), query: text("query") };

  const backtest = kept(["backtest", monitor?.name], () => new Backtest());
  const { error } = load(["backtests"], {}, { body: PROBE, fixed: true });
  const editor = { ...typed("query"), rows: 3, required: true, spellcheck: false, autocapitalize: "off" };
  return [
    h(
      "form",
      { id: "query", class: "card stack", onsubmit: submitted(() => backtest.run(settings)) },
      h("h2", {}, monitor ? `Change ${monitor.name}` : "Watch a Prometheus query"),
      error && failure(error.message),
      h("label", { class: "stack" }, "PromQL. Each series of the result is watched.", h("textarea", editor)),
      h("div", { class: "fields" }, fields.map(input)),
      row(
        h("button", { class: "primary" }, "Try it"),
        note("Lists the alerts that it would have raised. Nothing is stored."),
      ),
    ),
    saveForm(monitor, settings, typed("name")),
    backtest.pane(settings),
  ];
}

function saveForm(monitor, settings, nameInput) {
  const name = monitor?.name ?? nameInput.value.trim();
  const save = async () => {
    await send(["monitors", name], {}, withBody("PUT", settings, monitor ? {} : { "If-None-Match": "*" }));
    return link(["monitors", name]);
  };
  const rules = { required: true, pattern: "[^\\/]*[^\\/\\s.][^\\/]*", title: "A name without a slash" };
  return h(
    "form",
    { id: "save", class: "card row", onsubmit: submitted(() => act("save monitor", save)) },
    !monitor && h("label", { class: "row" }, "Name", h("input", { ...nameInput, ...rules })),
    h("button", { ariaDisabled: isUnderWay("save monitor") }, monitor ? "Save changes" : "Save as a monitor"),
    monitor && h("a", { href: link(["monitors", name]) }, "Cancel"),
  );
}
