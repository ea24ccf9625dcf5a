// The form that says how to fit a dataset.

import { get } from "./api.js";
import { DistanceEditor } from "./distance.js";
import { byId, cell, count, fill, guarded, make, note, table } from "./dom.js";
import { optionInputs } from "./options.js";

const ROWS_PREVIEWED = 50;
const COLUMNS_PREVIEWED = 40;

export class Setup {
  /** `start` is a fit to begin from: a sample's, or a model. */
  constructor(catalog, dataset, start) {
    Object.assign(this, { catalog, dataset });
    const { rows, columns, id_field } = dataset;
    const described = columns.map((column) => [
      column.name,
      column.type,
      column.missing.toLocaleString("en"),
    ]);
    const [summary, list] = byId("dataset").children;
    summary.textContent = `${count(rows, "row")}, ${count(columns.length, "column")}`;
    list.replaceChildren(table(["column", "type", "missing"], described));
    byId("dataset").hidden = byId("setup").hidden = byId("fit").hidden = false;

    const features = columns.filter((column) => column.name !== id_field);
    const names = [["", "none"], ...features.map((column) => column.name)];
    const suggest = guarded(() => this.suggest());
    fill(byId("group-by"), names, start.group_by).onchange = suggest;
    fill(byId("order-by"), names, start.order_by).onchange = suggest;
    byId("suggest").onclick = suggest;
    byId("grouping").open = Boolean(start.group_by);
    this.editor = new DistanceEditor(catalog.metrics, features);
    if (start.distance) this.editor.show({ ignored_fields: [], ...start }, true);

    const algorithms = catalog.algorithms.map((algorithm) => algorithm.name);
    fill(byId("algorithm"), algorithms, start.algorithm ?? "hdbscan").onchange = () => this.showMethod({});
    this.showMethod({ ...start.params });
  }

  get grouping() {
    const group_by = byId("group-by").value || null;
    return { group_by, order_by: (group_by && byId("order-by").value) || null };
  }

  async suggest() {
    this.editor.show(await get(["datasets", this.dataset.id, "distance"], this.grouping));
  }

  async preview() {
    const { id, name, columns } = this.dataset;
    const { items } = await get(["datasets", id, "records"], { limit: ROWS_PREVIEWED });
    const first = columns.slice(0, COLUMNS_PREVIEWED);
    const titles = first.map((column) => make("span", {}, make("b", {}, column.name), " ", column.type));
    const rows = items.map((record) => first.map((column) => cell(record[column.name])));
    const advice = note("The first rows, as they were read. Check the distance on the left, then fit.");
    const records = make("div", { className: "scroll", tabIndex: 0 }, table(titles, rows));
    return make("section", { className: "card" }, make("h2", {}, name), advice, records);
  }

  showMethod(params) {
    const method = this.catalog.algorithms.find(({ name }) => name === byId("algorithm").value);
    this.params = params;
    byId("method").textContent = method.summary;
    byId("params").replaceChildren(...optionInputs(method.params, params));
    byId("comparing").hidden = method.name === "dedup";
  }

  /** Shows what a fit chose, unless the distance is the user's own. */
  follow(model) {
    if (!this.editor.isEdited && model.distance) this.editor.show(model);
  }

  get request() {
    const { dataset, params, editor } = this;
    const comparing = { ...this.grouping, distance: editor.isEdited ? editor.terms : null };
    const fit = { dataset: dataset.id, name: dataset.name, algorithm: byId("algorithm").value, params };
    return byId("comparing").hidden ? fit : { ...fit, ...comparing };
  }
}
