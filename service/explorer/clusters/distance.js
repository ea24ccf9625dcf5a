// The editor of a draft's distance. It shows the automatic one until a term is edited.

import { h } from "../common/dom.js";
import { optionInputs } from "../common/options.js";
import { note, row, section, select, whenLoaded } from "../common/parts.js";

const OF_NUMBERS = { standardize: { enum: ["none", "zscore", "minmax", "robust"], default: "none" } };

/** The terms whose scale was typed, and not learned. */
const typedScales = new WeakSet();

const button = (text, ariaLabel, onclick) => h("button", { type: "button", ariaLabel, onclick }, text);

/** A chip that removes each of the `chosen` names, and a list that adds one of the other columns. */
function fieldChips(chosen, columns, [adding, placeholder], change) {
  const without = (name) => () => change(chosen.filter((other) => other !== name));
  const unused = columns.map(({ name }) => name).filter((name) => !chosen.includes(name));
  const add = (name) => change([...chosen, name]);
  return h(
    "div",
    { class: "chips" },
    chosen.map((name) => button(`${name} ×`, `Remove ${name}`, without(name))),
    unused.length > 0 && select({ key: "add", ariaLabel: adding }, [["", placeholder], ...unused], "", add),
  );
}

/**
 * Sets the draft's terms. A scale that was learned no longer fits once its term has `changed`, or once the
 * distance goes to or from a single term, whose scale is 1. Such scales are dropped.
 */
function reshape(draft, before, terms, changed) {
  const stale = before.length === 1 || terms.length === 1 ? terms : [changed];
  for (const term of stale) if (term && !typedScales.has(term)) delete term.scale;
  draft.distance = terms;
}

function termInputs(metrics, columns, draft, terms, place) {
  const term = terms[place];
  const types = columns.filter(({ name }) => term.fields.includes(name)).map(({ type }) => type);
  const suits = ({ name, accepts }) => name === term.metric || types.every((type) => accepts.includes(type));
  const names = metrics.filter(suits).map(({ name }) => name);
  const { options, summary, accepts } = metrics.find(({ name }) => name === term.metric);
  const schemas = {
    weight: { type: "number", default: 1 },
    scale: { type: "number", default: terms.length === 1 ? 1 : "auto" },
    ...(accepts.includes("vector") && OF_NUMBERS),
    ...options,
  };
  const setMetric = (metric) =>
    reshape(draft, terms, terms.with(place, { fields: term.fields, metric, weight: term.weight }));
  const setFields = (fields) => reshape(draft, terms, terms, Object.assign(term, { fields }));
  const remove = () => {
    reshape(draft, terms, terms.toSpliced(place, 1));
    draft.openTerm = null;
  };
  const typed = (name) => {
    draft.distance = terms;
    if (name === "scale") typedScales.add(term);
  };
  return [
    row(
      select({ ariaLabel: "Metric" }, names, term.metric, setMetric),
      button("Remove", "Remove the term", remove),
    ),
    h("div", { class: "note" }, summary.split("\n\n")[0]),
    fieldChips(term.fields, columns, ["Add a field", "+ field"], setFields),
    optionInputs(schemas, term, typed),
  ];
}

/** `automatic` is the load of the service's choice, while the draft has no distance of its own. */
export function distanceEditor(metrics, columns, draft, automatic) {
  const drawTerm = (term, place, terms) => {
    const open = draft.openTerm === place;
    const onclick = (event) => {
      event.preventDefault();
      draft.openTerm = open ? null : place;
    };
    return h(
      "details",
      { class: "term", open },
      h("summary", { onclick }, h("b", {}, term.metric), " ", term.fields.join(", ")),
      open && termInputs(metrics, columns, draft, terms, place),
    );
  };
  const terms = draft.distance ?? automatic.data?.distance ?? [];
  const add = () => {
    reshape(draft, terms, [...terms, { fields: [], metric: "euclidean" }]);
    draft.openTerm = terms.length;
  };
  const reset = () => Object.assign(draft, { distance: null, openTerm: null });
  const leftOut = ({ ignored_fields }) => {
    const names = ignored_fields.filter((name) => !draft.ignore.includes(name));
    return names.length > 0 && note(`Left out: ${names.join(", ")}`);
  };
  const isStale = Boolean(automatic?.isStale);
  return section(
    automatic ? "Distance: automatic" : "Distance",
    h("div", { class: `terms ${isStale ? "stale" : ""}`, inert: isStale }, terms.map(drawTerm)),
    automatic && [
      h("div", { key: "state" }, whenLoaded([automatic], leftOut)),
      draft.ignore.length > 0 && note("Ignored:"),
      fieldChips(
        draft.ignore,
        columns,
        ["Ignore a field", "+ field to ignore"],
        (names) => (draft.ignore = names),
      ),
    ],
    h(
      "div",
      { key: "buttons", class: "row" },
      button("Add a term", null, add),
      !automatic && button("Make automatic", null, reset),
    ),
  );
}
