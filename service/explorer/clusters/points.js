// The sampled records, as dots or lines.

import { Chart, watchPointer } from "../common/chart.js";
import { redraw } from "../common/drawing.js";
import { count, whole } from "../common/format.js";
import { choose } from "./address.js";

const NEAR_PIXELS = 12;
const FADED_SHARE = 0.3;
const KINDS = {
  projection: "A projection of",
  places: "The places of",
  series: "The series of",
  tracks: "The tracks of",
};

/** Mixed with white: with transparency, a dense cluster would not fade. */
function faded(colour) {
  const channels = colour.match(/\w\w/g).map((hex) => 255 - FADED_SHARE * (255 - parseInt(hex, 16)));
  return `rgb(${channels.map(Math.round)})`;
}

export class PointsChart extends Chart {
  /** The place in the sample of the record under the pointer, or -1. */
  #hovered = -1;

  constructor(sample, view) {
    const [pan, zoom] = [new Bokeh.PanTool(), new Bokeh.WheelZoomTool()];
    const range = () => new Bokeh.DataRange1d({ range_padding: 0.04 });
    const shape = sample.aspect ? { match_aspect: true, aspect_scale: 1 / sample.aspect } : {};
    const properties = { id: "points", role: "img", ariaLabel: "The records, coloured by cluster" };
    super(properties, sample.axes, { tools: [pan, zoom], x_range: range(), y_range: range(), ...shape });
    this.figure.toolbar.active_scroll = zoom;
    this.sample = sample;

    let end = 0;
    this.spans = sample.ids.map((_, record) => [end, (end += sample.lengths?.[record] ?? 1)]);
    // A layer for each colour draws much faster than a colour for each record. Grey lies beneath.
    const size = Math.min(Math.max(300 / Math.sqrt(sample.ids.length), 2.4), 8);
    const colours = [view.palette.at(-1), ...view.palette.slice(0, -1)];
    this.layers = [...colours.map(faded), ...colours].map((colour) =>
      sample.lengths
        ? this.layer("MultiLine", ["xs", "ys"], { line_color: colour, line_alpha: 0.65 })
        : this.layer("Scatter", ["x", "y"], { size, fill_color: colour, line_color: null }),
    );

    const [drawn, rows] = [sample.ids.length, view.summary.rows];
    const share = drawn < rows ? `${whole(drawn)} of ` : "";
    this.contents = `${KINDS[sample.kind] ?? ""} ${share}${count(rows, "record")}`.trim();
    this.element.ondblclick = () => this.view.reset();
    this.element.onpointerleave = () => this.hover(-1);
    watchPointer(this.element, {
      click: (event) => choose({ label: this.labels[this.nearest(event)] }),
      hover: (event) => this.hover(this.nearest(event)),
    });
  }

  /** With `chosen`, a list of places in the sample, all others fade. */
  draw({ labels, colours }, chosen) {
    this.labels = labels;
    const kept = chosen && new Set(chosen);
    const groups = this.layers.map(() => []);
    const strong = groups.length / 2;
    colours.forEach((colour, record) =>
      groups[colour + 1 + (!kept || kept.has(record) ? strong : 0)].push(record),
    );
    const { x, y, lengths } = this.sample;
    groups.forEach((records, place) => {
      const lines = (values) => records.map((record) => values.slice(...this.spans[record]));
      const dots = (values) => Float64Array.from(records, (record) => values[record]);
      this.layers[place].data = lengths ? { xs: lines(x), ys: lines(y) } : { x: dots(x), y: dots(y) };
    });
  }

  nearest(event) {
    if (!this.view) return -1;
    const [left, top] = this.pixels(event);
    const [xs, ys] = this.scales.map((scale, axis) => scale.v_compute(axis ? this.sample.y : this.sample.x));
    let [best, least] = [-1, NEAR_PIXELS ** 2];
    this.spans.forEach(([start, end], record) => {
      for (let step = start; step < end; step++) {
        const gap = (xs[step] - left) ** 2 + (ys[step] - top) ** 2;
        if (gap < least) [best, least] = [record, gap];
      }
    });
    return best;
  }

  hover(record) {
    if (record !== this.#hovered) redraw();
    this.#hovered = record;
  }

  get caption() {
    const [id, label] = [this.sample.ids[this.#hovered], this.labels[this.#hovered]];
    const cluster = label === null ? "not compared" : label < 0 ? "noise" : `cluster ${label}`;
    return this.#hovered < 0 ? this.contents : `id ${id}: ${cluster}`;
  }
}
