// The third view: a monitor's history and its alerts.

import { all } from "./api.js";
import { Chart } from "./chart.js";
import { badge, byId, count, empty, fill, guarded, make, note, press, table, turns } from "./dom.js";

const MAX_CHARTS = 8;
const KEYS_LISTED = 500;
const ALERTS_LISTED = 100;
const [VALUE, ALARM] = ["#2a6fdb", "#d9435f"];

const beginLoad = turns();
let charts = [],
  chosenKey;

export async function showMonitors(name, linkedKey) {
  chosenKey = linkedKey ?? chosenKey;
  const monitors = await all(["monitors"]);
  const select = fill(
    byId("monitor"),
    monitors.map((monitor) => monitor.name),
    name,
  );
  const monitor = monitors[select.selectedIndex];
  const keys = monitor ? await all(["monitors", monitor.name, "keys"]) : [];
  byId("keys-section").hidden = keys.every(({ key }) => key === null);
  byId("refresh").onclick = guarded(() => showMonitors(name));
  if (!monitor) {
    const advice = "Create one with PUT /v1/monitors/NAME, and send it records to check.";
    return byId("history").replaceChildren(empty("No monitors yet", advice));
  }
  byId("monitor-note").textContent =
    `${count(monitor.records, "record")}, false alarm rate ${monitor.false_alarm_rate ?? "one in ten weeks"}`;
  if (byId("keys-section").hidden) return showHistory(monitor, null);

  const isAlerting = ({ episode }) => episode !== null;
  keys.sort((a, b) => isAlerting(b) - isAlerting(a));
  // The key of a link goes first, since not all are listed.
  keys.sort((a, b) => (b.key === linkedKey) - (a.key === linkedKey));
  const choose = (place) => {
    press(byId("keys"), place);
    return showHistory(monitor, (chosenKey = keys[place]?.key));
  };
  const buttons = keys.slice(0, KEYS_LISTED).map((key, place) => {
    const state = isAlerting(key) ? badge("alerting", "bad") : badge(key.status.replace("_", " "));
    return make("button", { onclick: guarded(() => choose(place)) }, make("span", {}, key.key), state);
  });
  byId("keys").replaceChildren(...buttons);
  await choose(
    Math.max(
      keys.findIndex(({ key }) => key === chosenKey),
      0,
    ),
  );
}

const timeText = (time) => time.replace("T", " ").slice(0, 19);

/** Charts cannot share a range, so each has its own, and the others follow one that moves. */
function linkedRanges(records, number) {
  const times = Float64Array.from(records, ({ time }) => Date.parse(time)).sort();
  const [first, last] = [times[0], times.at(-1)];
  const margin = Math.max((last - first) / 200, 1);
  const span = { start: first - margin, end: last + margin };
  const ranges = Array.from({ length: number }, () => new Bokeh.Range1d(span));
  for (const moved of ranges) {
    moved.change.connect(() => ranges.forEach((range) => range.setv({ start: moved.start, end: moved.end })));
  }
  return ranges;
}

function fieldChart(field, records, episodes, x_range, hasBand) {
  const options = { x_axis_type: "datetime", x_range, tools: "xpan,xwheel_zoom", min_border_left: 60 };
  const chart = new Chart(
    make("div", { className: "chart", role: "img", ariaLabel: `History of ${field}` }),
    ["", ""],
    options,
  );
  const at = (some) => ({
    x: some.map(({ time }) => Date.parse(time)),
    y: some.map(({ values }) => values[field] ?? NaN),
  });
  chart.layer("VStrip", ["x0", "x1"], {
    fill_color: ALARM,
    fill_alpha: 0.1,
    line_color: ALARM,
    line_alpha: 0.3,
  }).data = {
    x0: episodes.map(({ episode_start }) => Date.parse(episode_start)),
    x1: episodes.map(({ episode_end }) => Date.parse(episode_end ?? records.at(-1).time)),
  };
  // A young key's band is wide, and must not flatten the line.
  const { y } = at(records);
  const [low, high] = [Math.min, Math.max].map((pick) => y.filter(isFinite).reduce((a, b) => pick(a, b), pick()));
  const held = (edge) => Math.min(Math.max(edge[field], low - (high - low) / 4), high + (high - low) / 4);
  const banded = records.filter(({ lower }) => hasBand && typeof lower?.[field] === "number");
  chart.layer("VArea", ["x", "y1", "y2"], { fill_color: VALUE, fill_alpha: 0.12 }).data = {
    x: at(banded).x,
    y1: banded.map(({ lower }) => held(lower)),
    y2: banded.map(({ upper }) => held(upper)),
  };
  chart.layer("Line", ["x", "y"], { line_color: VALUE, line_width: 1.2 }).data = at(records);
  const blames = ({ status, reasons }) =>
    status === "outlier" && (!reasons.length || reasons.some((reason) => reason.field === field));
  chart.layer("Scatter", ["x", "y"], { size: 6, fill_color: ALARM, line_color: "white" }).data = at(
    records.filter(blames),
  );
  chart.element.ondblclick = () => chart.view.reset();
  return chart;
}

async function showHistory({ name, counters }, key) {
  const isCurrent = beginLoad();
  const records = await all(["monitors", name, "history"], { key });
  if (!isCurrent()) return;
  for (const chart of charts.splice(0)) chart.remove();
  if (!records.length)
    return byId("history").replaceChildren(empty("No records yet", "Send this monitor some to check."));

  const firsts = new Map(records.toReversed().map((record) => [record.episode, record]));
  const episodes = [...firsts.values()].filter(({ episode }) => episode !== null);
  const numeric = records.flatMap(({ values }) =>
    Object.keys(values).filter((field) => typeof values[field] === "number"),
  );
  const blamed = episodes.flatMap(({ reasons }) => reasons.map(({ field }) => field));
  const fields = [...new Set(numeric)].sort((a, b) => blamed.includes(b) - blamed.includes(a));
  const ranges = linkedRanges(records, Math.min(fields.length, MAX_CHARTS));
  // The band of a counter is that of its rate, and its values are totals.
  const hasBand = (field) => !counters?.includes(field);
  charts = ranges.map((range, at) => fieldChart(fields[at], records, episodes, range, hasBand(fields[at])));

  const rows = episodes
    .slice(0, ALERTS_LISTED)
    .map(({ episode_start, episode_end, episode_ending, p_value, reasons }) => [
      timeText(episode_start),
      episode_end
        ? timeText(episode_end) + (episode_ending === "new_normal" ? ", as the new normal" : "")
        : badge("still open", "bad"),
      p_value?.toExponential(1),
      reasons.map(({ message }) => message).join(" "),
    ]);
  const card = (title, content) => make("section", { className: "card" }, make("h2", {}, title), content);
  const alerts = rows.length
    ? table(["start (UTC)", "end", "p-value", "why"], rows)
    : note("Nothing unusual in this history.");
  byId("history").replaceChildren(
    ...charts.map((chart, place) => card(fields[place], chart.element)),
    fields.length > MAX_CHARTS ? note(`${count(fields.length - MAX_CHARTS, "more field")} not drawn`) : "",
    card(count(episodes.length, "alert"), alerts),
  );
  await Promise.all(charts.map((chart) => chart.show()));
}

byId("monitor").onchange = ({ target }) => (location.hash = `#monitors/${encodeURIComponent(target.value)}`);
