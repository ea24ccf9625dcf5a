// The toolbar's controls for a cut. Each change asks for a whole new cut.

import { byId, fill, shown } from "./dom.js";

const STEPS = 200;
const KINDS = {
  auto: "automatic",
  eom: "most stable",
  leaf: "leaves",
  radius: "at a distance",
  mass: "at a mass",
  count: "by count",
};
const LEVELS = { distance: { cut: "radius", option: "eps" }, mass: { cut: "mass", option: "mass" } };

/** From a slider's position to its value, and back. */
function scale({ start, end, is_log }) {
  const [warp, unwarp] = is_log ? [Math.log, Math.exp] : [Number, Number];
  const [from, span] = [warp(start), warp(end) - warp(start)];
  return {
    value: (position) => unwarp(from + (span * position) / STEPS),
    position: (value) => Math.round((STEPS * (warp(value) - from)) / span),
  };
}

export class CutControls {
  constructor(ask) {
    this.ask = ask;
    for (const slider of [byId("level"), byId("size")]) slider.max = STEPS;
    byId("cut-kind").onchange = ({ target }) => this.change(target.value);
    byId("count").onchange = () => this.change("count");
    byId("level").oninput = ({ target }) =>
      this.cutAt(scale(this.view.tree.axis).value(target.valueAsNumber));
    byId("size").oninput = ({ target }) =>
      ask({ ...this.view.cut, min_cluster_size: Math.round(this.sizes.value(target.valueAsNumber)) });
  }

  /** Returns the level that is asked for: a short number, within the tree. */
  cutAt(level) {
    const { axis, min_cluster_size } = this.view.tree;
    const { cut, option } = LEVELS[axis.measure];
    const [low, high] = [Math.min(axis.start, axis.end), Math.max(axis.start, axis.end)];
    const within = Math.min(Math.max(Number(level.toPrecision(4)), low), high);
    this.ask({ cut, [option]: within, min_cluster_size });
    return within;
  }

  change(cut) {
    const { tree, summary } = this.view;
    if (cut === LEVELS[tree.axis.measure].cut)
      this.cutAt(scale(tree.axis).value(byId("level").valueAsNumber));
    else if (cut === "auto") this.ask({ cut });
    else {
      const k = cut === "count" ? byId("count").value || summary.clusters : null;
      this.ask({ cut, k, min_cluster_size: tree.min_cluster_size });
    }
  }

  show(view) {
    const { cut, cuts, tree, summary } = (this.view = view);
    for (const name of ["kind", "level", "size"]) byId(`${name}-control`).hidden = !tree;
    byId("count-control").hidden = cut.cut !== "count";
    if (!tree) return;
    const level = LEVELS[tree.axis.measure];
    const offered = cuts.filter((kind) => kind in KINDS && (kind !== "mass" || level.cut === "mass"));
    const kinds = [...new Set([...offered, cut.cut])].map((kind) => [kind, KINDS[kind] ?? kind]);
    fill(byId("cut-kind"), kinds, cut.cut);
    byId("count").value = cut.k ?? Math.max(summary.clusters, 1);
    byId("level-control").firstChild.textContent = level.cut === "mass" ? "Mass" : "Distance";
    this.sizes = scale({
      start: tree.axis.is_log ? 2 : 1,
      end: Math.max(summary.rows / 4, 10),
      is_log: true,
    });
    this.set(byId("level"), scale(tree.axis), cut[level.option] ?? tree.level);
    this.set(
      byId("size"),
      this.sizes,
      cut.min_cluster_size ?? (cut.cut === "radius" ? 1 : tree.min_cluster_size),
    );
  }

  set(slider, { position }, value) {
    // A late reply must not pull the slider from under the hand.
    if (document.activeElement !== slider || byId("tree").matches(":active")) {
      slider.value = value === null ? STEPS / 2 : position(value);
    }
    slider.classList.toggle("unused", value === null);
    slider.nextElementSibling.value = slider.ariaValueText = value === null ? "–" : shown(value);
  }
}
