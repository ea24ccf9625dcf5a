// Clusters: #clusters lists what is stored, #clusters/datasets/ID fits a dataset, and #clusters/MODEL shows a
// model, by its id or as @alias.

import { link, replace } from "../common/address.js";
import { h } from "../common/dom.js";
import { datasetPreview, filePicker, uploadPane } from "../common/files.js";
import { fitPane, loadModel } from "../common/jobs.js";
import { load } from "../common/loading.js";
import { note, row, whenLoaded } from "../common/parts.js";
import { library, modelLink, modelList } from "./library.js";
import { resultPane } from "./result.js";
import { sampleButtons } from "./samples.js";
import { setupForm } from "./setup.js";
import { discardButton, renameButton } from "./stored.js";

const loadCatalog = () => load(["catalog"], {}, { fixed: true });

function datasetPage(id) {
  const [dataset, catalog] = [load(["datasets", id]), loadCatalog()];
  const pane = (found) => [
    datasetPreview(found, "Check the method and the distance, then press Fit."),
    row(renameButton("datasets", found), discardButton("datasets", found, link(["clusters"]))),
    modelList("Models of this dataset", { dataset: id }),
  ];
  return {
    form: dataset.data && whenLoaded([catalog], () => setupForm(catalog.data, dataset.data)),
    pane: whenLoaded([dataset], pane),
  };
}

function modelPage(reference) {
  const [model, catalog] = [loadModel(reference), loadCatalog()];
  if (model.data?.algorithm === "dedup") {
    replace(modelLink(model.data));
    return {};
  }
  const pane = (found) =>
    found.status === "succeeded"
      ? resultPane(found, reference)
      : [
          fitPane(found),
          row(renameButton("models", found), discardButton("models", found, link(["clusters"]))),
        ];
  const form = (...replies) => setupForm(...replies, model.data);
  return {
    form: model.data && whenLoaded([catalog, load(["datasets", model.data.dataset])], form),
    pane: whenLoaded([model], pane),
    layout: "pane-first",
  };
}

function pageAt([first, id]) {
  if (!first) return { pane: library() };
  if (first === "upload") return { pane: uploadPane() };
  return first === "datasets" && id ? datasetPage(id) : modelPage(first);
}

export function clustersView(path) {
  const { form, pane, layout } = pageAt(path);
  const data = h(
    "section",
    {},
    path[0] ? h("a", { href: link(["clusters"]) }, "All models and datasets") : h("h2", {}, "Data"),
    filePicker("clusters"),
    note("Or try a generated sample"),
    sampleButtons(),
  );
  return [h("aside", {}, data, form), h("div", { key: link(path), class: layout }, pane)];
}
