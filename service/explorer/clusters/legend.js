// The list of a cut's clusters, each with its name or number, its words and its size.

import { queryText } from "../common/address.js";
import { h } from "../common/dom.js";
import { kept, redraw } from "../common/drawing.js";
import { whole } from "../common/format.js";
import { note, searchBox, searched, showMore, swatch, whenLoaded } from "../common/parts.js";
import { choiceLink } from "./address.js";
import { loadNamed } from "./aliases.js";

const LISTED = 100;
const REST_MILLISECONDS = 300;
const OUTLIER_NAMES = { "-1": "Outliers", 0: "Normal" };

/** What a cluster is called until it is given a name. */
export const plainName = ({ algorithm }, label) =>
  (algorithm === "outliers" && OUTLIER_NAMES[label]) || (label < 0 ? "Noise" : `Cluster ${label}`);

/** Whether the cut has stood still for a moment. Finding the words at each step of a drag would slow it. */
function isAtRest(cut) {
  const rest = kept(["rest", queryText(cut)], () => {
    const timer = setInterval(() => {
      if (document.querySelector("#tree:active, [type=range]:active")) return;
      rest.isOver = true;
      rest.remove();
      redraw();
    }, REST_MILLISECONDS);
    return { remove: () => clearInterval(timer) };
  });
  return rest.isOver;
}

export function legendCard(result, choice) {
  const { model, cut, view, isStale } = result;
  const [search, more] = [searched("search"), showMore("clusters", LISTED)];
  const options = { rows: more.rows, gradual: queryText({ ...cut, legend: true }) };
  const legend = isAtRest(cut) && !isStale ? loadNamed(result, "legend", { search }, options) : {};
  const line = ({ label, name, size, colour, words = [] }) => {
    const isChosen = choice?.label === label;
    // While another cut is on its way, the label would mean another cluster.
    const href = isStale ? null : choiceLink(isChosen ? null : { label });
    return h(
      "a",
      { key: label, href, ariaCurrent: isChosen },
      swatch(view.palette.at(colour)),
      h("b", {}, name ?? plainName(model, label)),
      h("span", { class: "words", title: words.join(", ") }, words.join(", ")),
      note(whole(size)),
    );
  };
  // The view has the largest clusters, though not their words.
  const items = legend.data?.items ?? (search ? [] : view.clusters);
  const rest = (page) => [
    page.total === 0 && note("No cluster has that number, name or word."),
    more.footer(page),
  ];
  return h(
    "section",
    { id: "legend", class: "card", ariaLabel: "Clusters" },
    h(
      "div",
      { class: "title" },
      h("h2", {}, "Clusters"),
      searchBox("Search clusters", "search", ["clusters"]),
    ),
    h(
      "div",
      { class: "scroll" },
      h("div", { class: `list ${legend.isStale ? "stale" : ""}` }, items.map(line)),
      (search || legend.data || legend.error) && whenLoaded([legend], rest),
    ),
  );
}
