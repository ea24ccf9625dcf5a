// The tree, whose branches are as wide as the records that they hold, and the line of the cut.

import { go, replace } from "../common/address.js";
import { Chart, INK, watchPointer } from "../common/chart.js";
import { choiceLink, choose } from "./address.js";
import { levelLink } from "./cut-controls.js";

const TITLES = { distance: "distance", mass: "mass: share of less dense records" };
const NEAR_PIXELS = 8;
const JOINT = "#a4acb9";

/** The branch's outline from a level to its end. */
function polygon({ centre, levels, widths }, from) {
  const rising = Math.sign(levels.at(-1) - levels[0]);
  const past = levels.findIndex((level) => (level - from) * rising >= 0);
  const [ys, held] = [levels.slice(past), widths.slice(past)];
  if (past > 0) {
    const share = (from - levels[past - 1]) / (levels[past] - levels[past - 1]);
    ys.unshift(from);
    held.unshift(widths[past - 1] + share * (widths[past] - widths[past - 1]));
  }
  const side = (sign) => held.map((width) => centre + (sign * width) / 2);
  return past < 0
    ? [[], []]
    : [
        [...side(1), ...side(-1).reverse()],
        [...ys, ...ys.toReversed()],
      ];
}

/** Round numbers, spread over a logarithmic axis. */
function logTicks({ start, end }) {
  const decades = Math.log10(start / end);
  const leads = decades < 1 ? [1, 1.5, 2, 3, 4, 5, 7] : decades < 3.5 ? [1, 2, 5] : [1];
  const powers = Array.from(
    { length: Math.ceil(decades) + 2 },
    (_, step) => Math.floor(Math.log10(end)) + step,
  );
  return powers.flatMap((power) => leads.map((lead) => Number(`${lead}e${power}`)));
}

const columns = (polygons) => ({ xs: polygons.map(([xs]) => xs), ys: polygons.map(([, ys]) => ys) });

export class TreeChart extends Chart {
  constructor({ axis }) {
    const ariaLabel = "The tree. Arrow keys choose a branch, and Escape leaves it.";
    super({ id: "tree", tabIndex: 0, role: "application", ariaLabel }, [null, TITLES[axis.measure]], {
      x_range: new Bokeh.Range1d(),
      y_range: new Bokeh.Range1d({ start: axis.start, end: axis.end }),
      y_axis_type: axis.is_log ? "log" : "linear",
    });
    this.figure.grid.visible = false;
    this.joints = this.layer("MultiLine", ["xs", "ys", "line_color"]);
    this.shapes = this.layer("Patches", ["xs", "ys", "fill_color", "line_color"]);
    this.chosen = this.layer("Patches", ["xs", "ys"], { fill_color: null, line_color: INK, line_width: 1.2 });
    this.line = this.layer("HSpan", ["y"], { line_color: INK, line_width: 1.5, line_dash: [6, 4] });
    this.handle = this.layer("Scatter", ["x", "y"], {
      size: 13,
      fill_color: "white",
      line_color: INK,
      line_width: 2,
    });

    watchPointer(this.element, {
      click: (event) => this.view && choose({ node: this.branchAt(event)?.node }),
      drag: (event, press) => this.view && this.drag(event, press),
    });
    this.element.onkeydown = (event) => {
      if (!/^(Arrow|Escape)/.test(event.key)) return;
      event.preventDefault();
      replace(choiceLink(event.key === "Escape" ? null : { node: this.neighbour(event.key)?.node }));
    };
  }

  /** A whole drag is one step of the browser's history. */
  drag(event, press) {
    (press === this.press ? replace : go)(
      levelLink(this.drawn, this.scales[1].invert(this.pixels(event)[1])),
    );
    this.press = press;
  }

  draw(view, node, label) {
    const { tree, palette } = (this.drawn = view);
    const { axis, branches } = tree;
    this.branches = branches;
    this.picked = branches.find((branch) => branch.node === node);
    const held = branches.filter((branch) => branch.label !== null);
    const colours = [
      ...branches.map(() => palette.at(-1)),
      ...held.map((branch) => palette.at(branch.colour)),
    ];
    const whole = (branch) => polygon(branch, branch.levels[0]);
    const polygons = [...branches.map(whole), ...held.map((branch) => polygon(branch, branch.entry))];
    this.shapes.data = { ...columns(polygons), fill_color: colours, line_color: colours };
    const above = new Set([node]);
    for (const branch of branches) if (above.has(branch.parent)) above.add(branch.node);
    this.chosen.data = columns([
      ...branches.filter((branch) => above.has(branch.node)).map(whole),
      ...held.filter((branch) => branch.label === label).map((branch) => polygon(branch, branch.entry)),
    ]);

    const byNode = new Map(branches.map((branch) => [branch.node, branch]));
    const children = branches.filter((branch) => branch.parent !== null);
    const parents = children.map((child) => byNode.get(child.parent));
    this.joints.data = {
      xs: children.map((child, place) => [child.centre, parents[place].centre]),
      ys: children.map((child) => [child.levels[0], child.levels[0]]),
      line_color: parents.map((parent) => (parent.label === null ? JOINT : palette.at(parent.colour))),
    };

    const edges = polygons.flatMap(([xs]) => xs);
    const [left, right] = edges.length ? [Math.min(...edges), Math.max(...edges)] : [0, 1];
    this.figure.x_range.setv({ start: left - 0.03 * (right - left), end: right + 0.07 * (right - left) });
    this.figure.y_range.setv({ start: axis.start, end: axis.end });
    if (axis.is_log) {
      const ticks = logTicks(axis);
      const major_label_overrides = new Map(ticks.map((tick) => [tick, String(tick)]));
      this.figure.yaxes[0].setv({ ticker: new Bokeh.FixedTicker({ ticks }), major_label_overrides });
    }
    this.handleX = right + 0.045 * (right - left);
    this.level = undefined;
  }

  drawLevel(level) {
    if (level === this.level) return;
    this.level = level;
    const y = level === null ? [] : [level];
    this.line.data = { y };
    this.handle.data = { x: y.map(() => this.handleX), y };
  }

  branchAt(event) {
    const [[left, top], [xScale, yScale]] = [this.pixels(event), this.scales];
    const gap = ({ centre, levels, size }) => {
      const [low, high] = [yScale.compute(levels[0]), yScale.compute(levels.at(-1))];
      const reach = xScale.compute(centre + size / 2) - xScale.compute(centre);
      const across = Math.max(Math.abs(left - xScale.compute(centre)) - reach, 0);
      return Math.hypot(across, Math.max(top - low, high - top, 0));
    };
    return this.branches.filter((branch) => gap(branch) < NEAR_PIXELS).sort((a, b) => gap(a) - gap(b))[0];
  }

  /** Up is the first child, down the parent, and to the sides are the siblings. */
  neighbour(key) {
    const childrenOf = (node) =>
      this.branches.filter((branch) => branch.parent === node).sort((a, b) => a.centre - b.centre);
    if (!this.picked) return childrenOf(null)[0];
    const siblings = childrenOf(this.picked.parent);
    const moves = {
      ArrowUp: childrenOf(this.picked.node)[0],
      ArrowDown: this.branches.find((branch) => branch.node === this.picked.parent),
      ArrowLeft: siblings[siblings.indexOf(this.picked) - 1],
      ArrowRight: siblings[siblings.indexOf(this.picked) + 1],
    };
    return moves[key] ?? this.picked;
  }
}
