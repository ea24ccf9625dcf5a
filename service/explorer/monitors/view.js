import { h } from "../common/dom.js";
import { datasetPreview, filePicker, uploadPane } from "../common/files.js";
import { fitPane, loadModel } from "../common/jobs.js";
import { load } from "../common/loading.js";
import { section, whenLoaded } from "../common/parts.js";

export function monitorsView([kind, id]) {
  const body =
    kind === "upload"
      ? uploadPane()
      : kind === "datasets"
        ? whenLoaded([load(["datasets", id])], (dataset) => datasetPreview(dataset, ""))
        : kind && whenLoaded([loadModel(kind)], fitPane);
  return [h("aside", {}, section("Data", filePicker("monitors"))), h("div", {}, body)];
}
