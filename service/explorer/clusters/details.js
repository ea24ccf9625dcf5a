// What there is to say of the chosen branch or cluster, or else of the model.

import { h } from "../common/dom.js";
import { kept } from "../common/drawing.js";
import { cell, count, percent, rounded, roundedApart, whole } from "../common/format.js";
import { load } from "../common/loading.js";
import { note, showMore, table, whenLoaded } from "../common/parts.js";
import { choiceLink, cutLink } from "./address.js";
import { nameButton } from "./aliases.js";
import { plainName } from "./legend.js";

const MEMBERS_LISTED = 50;
const MAX_COLUMNS = 20;

const setting = (value) => (typeof value === "number" ? rounded(value) : cell(value));

function aboutAlignment({ counts, cut = {} }) {
  const changes = Object.entries(counts).map(([kind, number]) => `${whole(number)} ${kind}`);
  const carried = Object.keys(cut).length > 0 && h("a", { href: cutLink(cut) }, "Show the cut that it had.");
  return h("p", {}, `Clusters since the earlier model: ${changes.join(", ")}. `, carried);
}

function aboutModel({ algorithm, params, plan, distance, term_shares, alignment }) {
  const settings = Object.entries(params)
    .filter(([, value]) => value !== null)
    .map(([name, value]) => `${name} ${setting(value)}`);
  const terms = distance.map(({ fields, metric, scale }, term) => [
    fields.join(", "),
    metric,
    setting(scale),
    term_shares && percent(term_shares[term]),
  ]);
  return [
    h("h2", {}, "Choose a cluster to see what sets it apart"),
    h(
      "div",
      { class: "scroll stack" },
      alignment?.counts && aboutAlignment(alignment),
      note(`Fitted by ${algorithm}: ${settings.join(", ")}. `, plan?.reason),
      table(["fields", "metric", "scale", term_shares && "share of neighbours' distance"], terms),
    ),
  ];
}

function rangeText({ low, high }) {
  const time = (text) => text.replace("T", " ").replace(/(\.\d+)?\+00:00$/, " UTC");
  const ends = typeof low === "string" ? [low, high].map(time) : roundedApart(low, high);
  return [...new Set(ends)].join(" to ");
}

function traitRow(trait) {
  const [first, ...others] = trait.tokens ?? [trait];
  const text = trait.kind === "range" ? rangeText(trait) : cell(first.value);
  const more = others.length > 0 && note(`; also ${others.map(({ value }) => value).join(", ")}`);
  return [h("b", {}, trait.field), [text, more], percent(first.share), percent(first.share_elsewhere)];
}

function memberTable(page, exemplars, more) {
  const { items } = page;
  const columns = [...new Set(["id", ...Object.keys(items[0] ?? {})])];
  const shown = columns.slice(0, MAX_COLUMNS);
  const cells = (record) =>
    shown.map((column) => h("div", { title: cell(record[column]) }, cell(record[column])));
  const left = columns.length > shown.length && ` The first ${shown.length} columns are shown.`;
  return [
    h("h3", {}, "Members, the most typical first"),
    note(`Exemplars: ${exemplars.join(", ")}.`, left),
    h("div", { class: "members" }, table(shown, items.map(cells))),
    more.footer(page),
  ];
}

function aboutChoice(result, choice, profile) {
  const { model, view } = result;
  const more = showMore("members", MEMBERS_LISTED);
  const query = { ...view.cut, ...choice };
  const options = { rows: more.rows, gradual: JSON.stringify(query), fixed: true };
  const members = load(["models", model.id, "members"], query, options);
  const isCluster = "label" in choice;
  const name = profile.data?.name;
  const title = isCluster ? plainName(model, choice.label) : `Branch ${choice.node}`;
  const size = profile.data && `: ${count(profile.data.size, "record")}`;
  const about = ({ description, exemplars }) => [
    description.length
      ? h(
          "div",
          { class: "traits" },
          table(["field", "what sets it apart", "here", "others"], description.map(traitRow)),
        )
      : h("p", {}, "No field sets these records apart from the others."),
    whenLoaded([members], (page) => memberTable(page, exemplars, more)),
  ];
  // On a small screen it would be out of sight.
  kept(["in view", options.gradual], () => {
    queueMicrotask(() => document.getElementById("details")?.scrollIntoView({ block: "nearest" }));
    return {};
  });
  return [
    h(
      "div",
      { class: "title" },
      h("h2", {}, name ? `${name} (${title})` : title, size),
      h(
        "div",
        { class: "row" },
        isCluster && profile.data && nameButton(result, choice.label, name),
        h("a", { class: "quiet", href: choiceLink(null) }, "Close"),
      ),
    ),
    h("div", { key: options.gradual, class: "scroll stack", tabIndex: 0 }, whenLoaded([profile], about)),
  ];
}

export const detailsCard = (result, choice, profile) =>
  h(
    "section",
    { id: "details", class: choice ? "card chosen" : "card", ariaLabel: "Details" },
    choice ? aboutChoice(result, choice, profile) : aboutModel(result.model),
  );
