// The controls of a cut. Each change puts a whole new cut in the address.

import { go, replace } from "../common/address.js";
import { h } from "../common/dom.js";
import { rounded } from "../common/format.js";
import { note, select } from "../common/parts.js";
import { askedCut, cutLink } from "./address.js";

const STEPS = 200;
const KINDS = {
  auto: "automatic",
  eom: "most stable",
  leaf: "leaves",
  radius: "at a distance",
  mass: "at a mass",
  count: "by count",
};
const LEVELS = {
  distance: { cut: "radius", option: "eps", title: "Distance" },
  mass: { cut: "mass", option: "mass", title: "Mass" },
};

/** From a slider's position to its value, and back. */
function scale({ start, end, is_log }) {
  const [warp, unwarp] = is_log ? [Math.log, Math.exp] : [Number, Number];
  const [from, span] = [warp(start), warp(end) - warp(start)];
  return {
    value: (position) => unwarp(from + (span * position) / STEPS),
    position: (value) => Math.round((STEPS * (warp(value) - from)) / span),
  };
}

/** The view's cut, with whatever has been asked for since: the controls do not wait for a reply. */
function currentCut(view) {
  const asked = askedCut();
  if (asked.cut === "auto") return view.cut;
  return (asked.cut ?? view.cut.cut) === view.cut.cut ? { ...view.cut, ...asked } : asked;
}

/** Where the cut crosses the tree, or null if it is not one line. */
export function currentLevel(view) {
  const level = currentCut(view)[LEVELS[view.tree.axis.measure].option];
  return level === undefined ? view.tree.level : Number(level);
}

/** A link to the cut at this level, as a short number within the tree. */
export function levelLink(view, level) {
  const { start, end, measure } = view.tree.axis;
  const { cut, option } = LEVELS[measure];
  const within = Math.min(Math.max(Number(level.toPrecision(4)), Math.min(start, end)), Math.max(start, end));
  return cutLink({ cut, [option]: within, min_cluster_size: currentCut(view).min_cluster_size });
}

function slider(title, { position, value: valueAt }, value, linkTo) {
  const text = value === null ? "–" : rounded(value);
  const input = h("input", {
    type: "range",
    max: STEPS,
    class: value === null && "unused",
    ariaLabel: title,
    ariaValueText: text,
    value: value === null ? STEPS / 2 : position(value),
    oninput: ({ target }) => replace(linkTo(valueAt(target.valueAsNumber))),
  });
  return h("label", {}, title, input, h("output", {}, text));
}

/** `usual` names the cut that applies when the address has none. */
export function cutControls(view, usual) {
  const { tree, cuts, summary, total_size } = view;
  const [asked, cut, level] = [askedCut(), currentCut(view), LEVELS[tree.axis.measure]];
  const [levels, height] = [scale(tree.axis), currentLevel(view)];
  const countLink = (k) => cutLink({ cut: "count", k, min_cluster_size: cut.min_cluster_size });
  const change = (kind) => {
    if (kind === level.cut) go(levelLink(view, height ?? levels.value(STEPS / 2)));
    else go(kind === "count" ? countLink(Math.max(summary.clusters, 1)) : cutLink({ cut: kind }));
  };
  const kind = Object.keys(asked).length ? (asked.cut ?? cut.cut) : "";
  const offered = cuts.filter((each) => each in KINDS && (each !== "mass" || level.cut === "mass"));
  const kinds = [...new Set(["", ...offered, kind])].map((each) => [each, KINDS[each] ?? (each || usual)]);
  const onchange = ({ target }) => target.value && go(countLink(target.value));
  const sizes = scale({ start: tree.axis.is_log ? 2 : 1, end: Math.max(total_size / 4, 10), is_log: true });
  const size = Number(cut.min_cluster_size ?? (cut.cut === "radius" ? 1 : tree.min_cluster_size));
  const controlled = ["cut", "min_cluster_size", level.option, cut.cut === "count" && "k"];
  const others = Object.entries(cut)
    .filter(([name]) => !controlled.includes(name))
    .map(([name, value]) => `${name} ${Number.isNaN(parseFloat(value)) ? value : rounded(Number(value))}`);
  return h(
    "div",
    { class: "toolbar" },
    h("label", {}, "Cut", select({ ariaLabel: "Cut" }, kinds, kind, change)),
    cut.cut === "count" &&
      h("label", {}, "Count", h("input", { type: "number", min: 1, value: cut.k, onchange })),
    slider(level.title, levels, height, (to) => levelLink(view, to)),
    slider("Least size", sizes, size, (to) => cutLink({ ...cut, min_cluster_size: Math.round(to) })),
    h(
      "span",
      { class: "others", title: others.join(", ") },
      others.length > 0 && note("With ", others.join(", ")),
    ),
  );
}
