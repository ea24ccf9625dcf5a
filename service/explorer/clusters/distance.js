// The editor of a distance's terms.

import { byId, fill, make } from "./dom.js";
import { optionInputs } from "./options.js";

const COMMON = {
  weight: { type: "number", default: 1 },
  scale: { type: "number", default: "auto" },
};
const OF_NUMBERS = { standardize: { enum: ["none", "zscore", "minmax", "robust"], default: "none" } };

export class DistanceEditor {
  constructor(metrics, columns) {
    Object.assign(this, { metrics, columns, typedScales: new WeakSet() });
    byId("add-term").onclick = () => this.reshape(() => this.terms.push({ fields: [], metric: "euclidean" }));
    this.show({ distance: [], ignored_fields: [] });
  }

  /** Until it is edited, a fit is left to choose the distance that suits its method. */
  show({ distance, ignored_fields }, isEdited = false) {
    this.terms = structuredClone(distance ?? []);
    this.isEdited = isEdited;
    byId("ignored").textContent = ignored_fields.length ? `Left out: ${ignored_fields.join(", ")}` : "";
    this.draw();
  }

  /** A learned scale belongs to what its term compared, and a lone term's is 1. One that was typed stays. */
  reshape(change, term) {
    const controls = () => [...byId("comparing").querySelectorAll("button, select")];
    const focused = controls().indexOf(document.activeElement);
    const wasAlone = this.terms.length === 1;
    change();
    const stale = wasAlone || this.terms.length === 1 ? this.terms : [term];
    for (const each of stale) if (each && !this.typedScales.has(each)) delete each.scale;
    this.isEdited = true;
    byId("ignored").textContent = "";
    this.draw();
    controls()[focused]?.focus();
  }

  remove(place) {
    this.terms.splice(place, 1);
    byId("terms").children[place].open = false;
  }

  /** The term that is open stays so, unless one still needs its fields. */
  draw() {
    const unfinished = this.terms.findIndex(({ fields }) => !fields.length);
    const opened = unfinished < 0 ? [...byId("terms").children].findIndex(({ open }) => open) : unfinished;
    byId("terms").replaceChildren(...this.terms.map((term, place) => this.drawTerm(term, place, opened)));
  }

  drawTerm(term, place, opened) {
    const button = (text, ariaLabel, change) =>
      make("button", { type: "button", ariaLabel, onclick: () => this.reshape(change, term) }, text);
    const select = (ariaLabel, choices, value, change) =>
      Object.assign(fill(make("select", { ariaLabel }), choices, value), {
        onchange: ({ target }) => this.reshape(() => change(target.value), term),
      });

    const fields = term.fields.map((name, at) =>
      button(`${name} ×`, `Remove ${name}`, () => term.fields.splice(at, 1)),
    );
    const unused = this.columns.map(({ name }) => name).filter((name) => !term.fields.includes(name));
    const adder = select("Add a field", [["", "+ field"], ...unused], "", (name) => term.fields.push(name));
    const types = this.columns.filter(({ name }) => term.fields.includes(name)).map(({ type }) => type);
    const suits = ({ name, accepts }) =>
      name === term.metric || types.every((type) => accepts.includes(type));
    const metric = select(
      "Metric",
      this.metrics.filter(suits).map(({ name }) => name),
      term.metric,
      (name) => {
        this.terms[place] = { fields: term.fields, metric: name, weight: term.weight };
      },
    );
    const { options, summary, accepts } = this.metrics.find(({ name }) => name === term.metric);
    metric.title = summary;
    const schemas = { ...COMMON, ...(accepts.includes("vector") && OF_NUMBERS), ...options };
    const inputs = optionInputs(schemas, term, (name) => {
      this.isEdited = true;
      if (name === "scale") this.typedScales.add(term);
    });
    return make(
      "details",
      { className: "term", name: "term", open: place === opened },
      make("summary", {}, make("b", {}, term.metric), " ", term.fields.join(", ")),
      make(
        "div",
        { className: "row" },
        metric,
        button("Remove", "Remove the term", () => this.remove(place)),
      ),
      make("div", { className: "chips" }, ...fields, unused.length > 0 && adder),
      make("div", { className: "fields" }, ...inputs),
    );
  }
}
