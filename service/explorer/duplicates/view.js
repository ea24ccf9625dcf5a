// The Duplicates view: from a file to its groups of records, and to the clean table.

import { link } from "../common/address.js";
import { post } from "../common/api.js";
import { h } from "../common/dom.js";
import { datasetPreview, filePicker, uploadFile, uploadPane } from "../common/files.js";
import { load } from "../common/loading.js";
import { actionButton, empty, note, row, section, whenLoaded } from "../common/parts.js";
import { earlierWork } from "./earlier-work.js";
import { peopleFile } from "./sample.js";
import { workPane } from "./work-pane.js";

async function findDuplicates({ id, name }) {
  const model = await post(["models"], { dataset: id, algorithm: "dedup", name });
  return link(["duplicates", "models", model.id]);
}

function datasetPane(dataset) {
  const start = actionButton("Find duplicates", "fit", () => findDuplicates(dataset), { class: "primary" });
  return [row(start), datasetPreview(dataset, "Send it as it is: nothing needs cleaning first.")];
}

function body([kind, id, tab], query) {
  if (kind === "upload") return uploadPane();
  if (kind === "datasets") return whenLoaded([load(["datasets", id])], datasetPane);
  if (kind === "feeds" || kind === "models") return id && workPane(kind, id, tab, query);
}

export function duplicatesView(path, query) {
  const onclick = ({ detail }) => detail < 2 && uploadFile("duplicates", peopleFile(), {}, findDuplicates);
  const sample = row(note("Or try a sample"), h("button", { onclick }, "People"));
  const advice =
    "Bring a table of people, firms or products. You get its groups of duplicates, and a clean copy.";
  return [
    h("aside", {}, section("New file", filePicker("duplicates"), sample), earlierWork(path)),
    h("div", { key: JSON.stringify(path) }, body(path, query) || empty("Find duplicates", advice)),
  ];
}
