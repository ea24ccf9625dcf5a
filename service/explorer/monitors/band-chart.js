// One field's value against its band.

import { Chart, INK, watchPointer } from "../common/chart.js";
import { redraw } from "../common/drawing.js";

const [VALUE, ALARM] = ["#2a6fdb", "#d9435f"];
const MIN_DRAG_PIXELS = 6;
const DASHED = { line_color: INK, line_alpha: 0.55, line_dash: [4, 3] };
const TICK_FORMATS = {
  seconds: "%H:%M:%S",
  minsec: "%H:%M:%S",
  minutes: "%H:%M",
  hours: "%H:%M",
  days: "%b %d",
  months: "%b %Y",
};

const filled = (colour, alpha) => ({ fill_color: colour, fill_alpha: alpha, line_color: null });
const edged = (colour, alpha) => ({ ...filled(colour, alpha), line_color: colour, line_alpha: 0.3 });
const extent = (numbers) => [Math.min(...numbers), Math.max(...numbers)];
const median = (numbers) => Float64Array.from(numbers).sort()[numbers.length >> 1];

/** The y range: all the values, and the band up to twice its usual width. A new key's is far wider. */
function heights({ value, expected, lower, upper }) {
  const [below, above] = [lower, upper].map(
    (edge) => median(edge.flatMap((y, at) => (y === null ? [] : Math.abs(y - expected[at])))) ?? 0,
  );
  const edges = expected.flatMap((y, at) =>
    lower[at] === null ? (y ?? []) : [Math.max(lower[at], y - 2 * below), Math.min(upper[at], y + 2 * above)],
  );
  const [low, high] = value.length ? extent([...value, ...edges]) : [0, 1];
  const margin = (high - low) / 16 || Math.abs(high) / 16 || 1;
  return { start: low - margin, end: high + margin };
}

/** The places at which `column` has a number, in runs that no gap crosses. */
function runs(column, gaps) {
  const [found, starts] = [[], new Set(gaps)];
  column.forEach((y, at) => {
    if (y === null) return;
    if (starts.has(at) || (column[at - 1] ?? null) === null) found.push([]);
    found.at(-1).push(at);
  });
  return found;
}

export class BandChart extends Chart {
  /** The place of the point under the pointer, or null. */
  hovered = null;
  #times = [];
  // Bokeh labels times in UTC, so they are moved by the reader's offset.
  #offset = 0;
  #layers;

  /** `zoom` gets the two times of a drag; `reset` is for a double click. */
  constructor(field, zoom, reset) {
    const ranges = { x_range: new Bokeh.Range1d(), y_range: new Bokeh.Range1d() };
    const options = { x_axis_type: "datetime", min_border_left: 56, ...ranges };
    super({ role: "img", ariaLabel: `History of ${field}`, ondblclick: reset }, ["Time", ""], options);
    this.figure.xaxes[0].formatter.setv(TICK_FORMATS);
    this.#layers = {
      episodes: this.layer("VStrip", ["x0", "x1"], edged(ALARM, 0.08)),
      band: this.layer("Patches", ["xs", "ys"], filled(VALUE, 0.14)),
      expected: this.layer("MultiLine", ["xs", "ys"], DASHED),
      value: this.layer("MultiLine", ["xs", "ys"], { line_color: VALUE, line_width: 1.4 }),
      lone: this.layer("Scatter", ["x", "y"], { size: 4, ...filled(VALUE, 1) }),
      outliers: this.layer("Scatter", ["x", "y"], { size: 5, ...filled(ALARM, 1) }),
      pointer: this.layer("VStrip", ["x0", "x1"], edged(INK, 0.1)),
    };
    this.#watch(zoom);
  }

  draw(series, { start, end, episodes }) {
    const { time, value, expected, lower, upper, outliers, gaps } = series;
    [this.#times, this.hovered, this.#offset] = [time, null, -60_000 * new Date(end).getTimezoneOffset()];
    const [x, y] = [time.map((each) => each + this.#offset), heights(series)];
    const margin = (end - start) / 100 || 1000;
    this.figure.x_range.setv({ start: start - margin + this.#offset, end: end + margin + this.#offset });
    this.figure.y_range.setv(y);
    const zone = new Intl.DateTimeFormat([], { timeZoneName: "short" }).formatToParts(end);
    const { value: name } = zone.find(({ type }) => type === "timeZoneName");
    this.figure.xaxes[0].axis_label = new Bokeh.PlainText({ text: `Time (${name})` });

    const of = (column, places) => places.map((at) => column[at]);
    const points = (places) => ({ x: of(x, places), y: of(value, places) });
    const lines = (column, found = runs(column, gaps)) => ({
      xs: found.map((run) => of(x, run)),
      ys: found.map((run) => of(column, run)),
    });
    // A canvas loses a shape that reaches very far beyond it.
    const clipped = (edge) => Math.min(Math.max(edge, y.start), y.end);
    const banded = runs(lower, gaps);
    const data = {
      episodes: {
        x0: episodes.map(([from]) => from + this.#offset),
        x1: episodes.map(([, to]) => to + this.#offset),
      },
      band: {
        xs: banded.map((run) => of(x, [...run, ...run.toReversed()])),
        ys: banded.map((run) => [...of(lower, run), ...of(upper, run.toReversed())].map(clipped)),
      },
      expected: lines(expected),
      value: lines(value),
      lone: points(runs(value, gaps).flatMap((run) => (run.length === 1 ? run : []))),
      outliers: points(outliers),
      pointer: { x0: [], x1: [] },
    };
    for (const [layer, columns] of Object.entries(data)) this.#layers[layer].data = columns;
  }

  #timeAt(event) {
    return this.scales[0].invert(this.pixels(event)[0]) - this.#offset;
  }

  #mark(...times) {
    const x = times.map((time) => time + this.#offset);
    this.#layers.pointer.data = { x0: x.slice(0, 1), x1: x.slice(-1) };
  }

  #hover(at) {
    this.#mark(...(at === null ? [] : [this.#times[at]]));
    if (at !== this.hovered) redraw();
    this.hovered = at;
  }

  #watch(zoom) {
    const hover = (event) => {
      if (!this.view || !this.#times.length) return;
      const time = this.#timeAt(event);
      const distances = this.#times.map((each) => Math.abs(each - time));
      this.#hover(distances.indexOf(Math.min(...distances)));
    };
    const drag = (event, pressed) => this.view && this.#mark(this.#timeAt(pressed), this.#timeAt(event));
    const drop = (event, pressed) => {
      this.#hover(null);
      if (!this.view || Math.abs(event.x - pressed.x) < MIN_DRAG_PIXELS) return;
      zoom(...extent([this.#timeAt(pressed), this.#timeAt(event)]));
    };
    watchPointer(this.element, { hover, click: hover, drag, drop });
    // A finger leaves as soon as it is lifted.
    this.element.onpointerleave = ({ pointerType }) => pointerType === "mouse" && this.#hover(null);
    this.element.onpointercancel = () => this.#hover(null);
  }
}
