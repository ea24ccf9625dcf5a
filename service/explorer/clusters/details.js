// The list of clusters, and what there is to say of a chosen branch or cluster.

import { byId, cell, count, make, note, percent, shown, swatch, table } from "./dom.js";

const MAX_COLUMNS = 20;

const OUTLIER_NAMES = { "-1": "Outliers", 0: "Normal" };

function nameOf({ algorithm }, label) {
  return algorithm === "outliers" ? OUTLIER_NAMES[label] : label < 0 ? "Noise" : `Cluster ${label}`;
}

export function showLegend(model, { clusters, summary, palette }, choice, pick) {
  const chips = clusters.map(({ label, size, colour }) => {
    const ariaPressed = choice?.label === label;
    const onclick = () => pick(ariaPressed ? undefined : label);
    const name = nameOf(model, label);
    const parts = [swatch(palette.at(colour)), name, note(`(${size.toLocaleString("en")})`)];
    return make("button", { onclick, ariaPressed, ariaLabel: `${name}, ${count(size, "record")}` }, ...parts);
  });
  const more = summary.clusters - clusters.filter(({ label }) => label >= 0).length;
  const focused = [...byId("legend").children].indexOf(document.activeElement);
  byId("legend").replaceChildren(...chips, more ? note(`and ${more.toLocaleString("en")} smaller`) : "");
  chips[focused]?.focus();
}

export function showHint({ algorithm, params, plan, distance, term_shares }) {
  const settings = Object.entries(params).filter(([, value]) => value !== null);
  const about = [
    make("h3", {}, `${algorithm}: ${settings.map(([name, value]) => `${name} ${shown(value)}`).join(", ")}`),
    make("p", { className: "note" }, plan.reason),
    make("p", { className: "hint" }, "Choose a group above to see its members and what sets it apart."),
  ];
  const terms = distance.map(({ fields, metric, scale }, term) => [
    fields.join(", "),
    metric,
    shown(scale),
    term_shares && percent(term_shares[term]),
  ]);
  const shares = table(["fields", "metric", "scale", term_shares && "share of neighbours' distance"], terms);
  byId("details").replaceChildren(make("div", {}, ...about), make("div", {}, shares));
}

function traitRow(trait) {
  const texts = {
    range: () =>
      trait.low === trait.high ? shown(trait.low) : `${shown(trait.low)} to ${shown(trait.high)}`,
    value: () => shown(trait.value),
    tokens: () => trait.tokens.map((token) => token.value).join(", "),
  };
  const { share, share_elsewhere } = trait.tokens?.[0] ?? trait;
  const shares = note(`${percent(share)}, others ${percent(share_elsewhere)}`);
  return [make("b", {}, trait.field), texts[trait.kind](), shares];
}

export function showDetails(model, choice, profile, members) {
  const name = "node" in choice ? `Branch ${choice.node}` : nameOf(model, choice.label);
  const about = [
    make("h3", {}, `${name}: ${count(profile.size, "record")}`),
    make("p", { className: "note" }, `Exemplars: ${profile.exemplars.join(", ")}`),
    table(null, profile.description.map(traitRow)),
  ];
  const columns = [...new Set(["id", ...Object.keys(members[0] ?? {})])].slice(0, MAX_COLUMNS);
  const cells = ({ id, ...values }) => [
    String(id),
    ...columns.slice(1).map((column) => cell(values[column])),
  ];
  const listed = { tabIndex: 0, role: "group", ariaLabel: "The most typical members" };
  byId("details").replaceChildren(
    make("div", {}, ...about),
    make("div", listed, table(columns, members.map(cells))),
  );
}
