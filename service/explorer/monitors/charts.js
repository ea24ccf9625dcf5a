// A key's charts, and the period that they share: `last`, or `from` and `to`, in the address.

import { go, linkWith, place } from "../common/address.js";
import { h } from "../common/dom.js";
import { kept } from "../common/drawing.js";
import { count, moment, roundedApart } from "../common/format.js";
import { note, row, showMore } from "../common/parts.js";
import { BandChart } from "./band-chart.js";
import { live } from "./live.js";

const FIELDS_DRAWN = 4;
const PERIODS = [
  [null, "Recent"],
  ["1h", "Hour"],
  ["1d", "Day"],
  ["7d", "Week"],
  ["all", "All"],
];
// How far each moves the start and the end, in halves of the period.
const MOVES = [
  ["Earlier", -1, -1],
  ["Later", 1, 1],
  ["Zoom in", 0.5, -0.5],
  ["Zoom out", -1, 1],
];

// Text that is not a time is sent unchanged, so that the service's error names it.
const isoTime = (text) => text && (new Date(Number(text)).toJSON() ?? text);
const show = (period) => go(linkWith({ last: null, from: null, to: null, ...period }));
const zoom = (from, to) => show({ from: Math.floor(from), to: Math.ceil(to) });

export function loadCharts({ name }, key) {
  const { last, from, to } = place().query;
  const asked = { key, last, start: isoTime(from), end: isoTime(to) };
  const { rows } = showMore("fields", FIELDS_DRAWN);
  return live(["monitors", name, "charts"], asked, { rows, gradual: `of ${key}` });
}

function controls(drawn) {
  const { last = null, from, to } = place().query;
  // The address is ahead of the reply when buttons are pressed quickly.
  const [start, end] = [Number(from ?? drawn.start), Number(to ?? drawn.end)];
  const half = Math.max((end - start) / 2, 500);
  const period = ([each, text]) =>
    h("button", { ariaPressed: !from && !to && each === last, onclick: () => show({ last: each }) }, text);
  const move = ([text, early, late]) =>
    h("button", { onclick: () => zoom(start + early * half, end + late * half) }, text);
  return h(
    "div",
    { class: "periods" },
    h("div", { class: "chips", role: "group", ariaLabel: "Period" }, PERIODS.map(period)),
    h("div", { class: "chips" }, MOVES.map(move)),
  );
}

/** The point under the pointer, or else the last. */
function reading(series, at, against) {
  if (!series.time.length) return "No values in this period";
  const numbers = ["value", "expected", "lower", "upper"].map((name) => series[name].at(at));
  const [value, expected, lower, upper] = roundedApart(...numbers.filter(Number.isFinite));
  return [
    h("b", {}, value),
    ` at ${moment(series.time.at(at))}`,
    expected && `, ${against === "peers" ? "peers" : "expected"} ${expected}`,
    upper && ` (${lower} to ${upper})`,
  ];
}

function legend({ against }) {
  const names = {
    value: "value",
    expected: against === "peers" ? "median of its peers" : "expected",
    band: "usual range",
    outlier: "outlier",
    episode: "episode",
  };
  const entries = Object.entries(names).map(([kind, text]) => h("span", {}, h("i", { class: kind }), text));
  return h("div", { class: "legend note" }, entries, h("span", {}, "Drag to zoom"));
}

export function chartsCard(monitor, key, { data, isStale }) {
  const { items, next, start, end, records } = data;
  const figure = (series) => {
    const { field, is_rate } = series;
    const chart = kept(["band", monitor.name, key, field], () => new BandChart(field, zoom, () => show({})));
    const title = is_rate ? `${field}, per ${monitor.time_field ? "second" : "record"}` : field;
    const element = chart.update(series, data);
    const point = note(reading(series, chart.hovered ?? -1, monitor.against));
    const caption = h("figcaption", {}, h("h3", {}, title), point);
    return h("figure", { key: field, class: isStale && "stale" }, caption, element);
  };
  const isTimed = monitor.query || monitor.time_field;
  return (
    items.length > 0 &&
    h(
      "section",
      { id: "charts", class: `card stack ${items.length > 1 ? "several" : ""}` },
      controls(data),
      h(
        "p",
        { id: "period", class: "note" },
        `${count(records, "record")} from ${moment(start)} to ${moment(end)}.`,
        !isTimed && " They have no times, and are drawn at when they came.",
      ),
      items.map(figure),
      legend(monitor),
      next && row(showMore("fields", FIELDS_DRAWN).button, note("There are more fields.")),
    )
  );
}
