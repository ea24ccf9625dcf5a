// Takes a file that is chosen or dropped. It is at #VIEW/upload until it is read, and then at #VIEW/datasets/ID.

import { go, link, place, replace } from "./address.js";
import { send } from "./api.js";
import { h } from "./dom.js";
import { kept, redraw } from "./drawing.js";
import { cell, count, titleOf } from "./format.js";
import { load, reload } from "./loading.js";
import { optionInputs } from "./options.js";
import { empty, failure, note, submitted, table, whenLoaded } from "./parts.js";

const NOT_FOR_READING = ["name", "expire_after"];
const [ROWS_PREVIEWED, COLUMNS_PREVIEWED, MAX_PREVIEW_LENGTH] = [50, 40, 300];
const MAX_NAME_LENGTH = 100;

/** The latest: `{view, file, options}`, and then its `dataset` or its `error`. */
let upload = null;

/** `file` is a File; `options` say how to read it. `next` gets the dataset, and may give another link. */
export async function uploadFile(view, file, options = {}, next = () => null) {
  const own = (upload = { view, file, options });
  const isWatched = () => upload === own && link(place().path) === link([view, "upload"]);
  (isWatched() ? replace : go)(link([view, "upload"]));
  try {
    // With no type, the service goes by the content. A browser's guess goes by the file's name.
    const request = { method: "POST", body: new Blob([file]) };
    const name = file.name.slice(0, MAX_NAME_LENGTH);
    own.dataset = await send(["datasets"], { ...options, name }, request);
    own.href = (isWatched() && (await next(own.dataset))) || link([view, "datasets", own.dataset.id]);
    if (isWatched()) replace(own.href);
    reload();
  } catch (error) {
    own.error = error;
  }
  redraw();
}

export function filePicker(view) {
  const onchange = ({ target }) => {
    if (target.files.length) uploadFile(view, target.files[0]);
    target.value = "";
  };
  return h(
    "label",
    { class: "drop" },
    h("input", { id: "file", type: "file", onchange }),
    h("b", {}, "Drop a file, or choose one"),
    h("small", {}, "CSV, Excel, JSON, Parquet or Arrow"),
  );
}

/** `viewFor` names the view that takes a file that is dropped now. */
export function watchDrops(viewFor) {
  const hasFile = (event) => event.dataTransfer.types.includes("Files");
  document.ondragover = (event) => {
    if (!hasFile(event)) return;
    event.preventDefault();
    document.body.classList.add("dragging");
  };
  document.ondragleave = () => document.body.classList.remove("dragging");
  document.ondrop = (event) => {
    if (!hasFile(event)) return;
    event.preventDefault();
    document.ondragleave();
    uploadFile(viewFor(), event.dataTransfer.files[0]);
  };
}

/** The upload's own parameters, which its refusals name. */
async function readingSchemas() {
  const { paths } = await (await fetch("openapi.json")).json();
  const entries = paths["/v1/datasets"].post.parameters
    .filter((parameter) => parameter.in === "query" && !NOT_FOR_READING.includes(parameter.name))
    .map(({ name, schema, description }) => [name, { ...schema, description }]);
  return Object.fromEntries(entries);
}

function readingForm({ view, file, options }) {
  const form = kept(["reading"], () => ({ options: { ...options } }));
  form.asked ??= readingSchemas().then(
    (schemas) => ((form.schemas = schemas), redraw()),
    () => (form.asked = null),
  );
  const onsubmit = submitted(() => uploadFile(view, file, { ...form.options }));
  const inputs = form.schemas && optionInputs(form.schemas, form.options);
  return h("form", { class: "stack", onsubmit }, inputs, h("div", {}, h("button", {}, "Read it again")));
}

/** What #VIEW/upload shows. */
export function uploadPane() {
  if (!upload) return empty("No file is being read", "Drop one here, or choose one.");
  const { file, error, href } = upload;
  const state = error
    ? [failure(error.message), readingForm(upload)]
    : href
      ? h("a", { href }, "It has been read. Open it.")
      : h("progress", { ariaLabel: "Reading the file" });
  return h("section", { class: "card stack" }, h("h2", {}, file.name), state);
}

/** The first rows of a dataset, as they were read. */
export function datasetPreview(dataset, advice) {
  const { id, rows, columns } = dataset;
  const first = columns.slice(0, COLUMNS_PREVIEWED);
  const titles = first.map(({ name, type, missing }) => [
    h("b", {}, name),
    ` ${type}`,
    missing > 0 && `, ${count(missing, "blank")}`,
  ]);
  const short = (text) => (text.length > MAX_PREVIEW_LENGTH ? `${text.slice(0, MAX_PREVIEW_LENGTH)}…` : text);
  const cells = (record) => first.map((column) => short(cell(record[column.name])));
  const records = load(["datasets", id, "records"], { limit: ROWS_PREVIEWED }, { fixed: true });
  const left = columns.length > first.length && ` The first ${first.length} columns are shown.`;
  return h(
    "section",
    { key: id, class: "card preview" },
    h("h2", {}, titleOf(dataset)),
    note(`${count(rows, "row")}, ${count(columns.length, "column")}.`, left, " ", advice),
    upload?.dataset?.id === id &&
      h("details", {}, h("summary", {}, "How to read the file"), readingForm(upload)),
    whenLoaded([records], ({ items }) =>
      h("div", { class: "scroll", tabIndex: 0 }, table(titles, items.map(cells))),
    ),
  );
}
