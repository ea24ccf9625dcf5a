// The clean table, and each record's group, as files.

import { linkWith, replace } from "../common/address.js";
import { download } from "../common/api.js";
import { h } from "../common/dom.js";
import { count } from "../common/format.js";
import { actionButton, note, row, select } from "../common/parts.js";

const FORMATS = Object.entries({ csv: "CSV", parquet: "Parquet", ndjson: "JSON lines" });

export function downloadPane(work, { format = "csv", newest = "" }) {
  const choice = (label, name, choices, value) => {
    const choose = (text) => replace(linkWith({ [name]: text }));
    return h("label", { class: "controls" }, label, select({}, choices, value, choose));
  };
  const button = (text, ending, table, query, properties) => {
    const name = `${work.title.replace(/\.\w+$/, "")}-${ending}.${format}`;
    const save = () => download(name, [...work.path, table], { format, ...query });
    return row(actionButton(text, `download ${ending}`, save, { onlyReads: true, ...properties }));
  };
  const byColumn = work.columns.map((name) => [name, `the newest, by ${name}`]);
  return [
    h(
      "section",
      { class: "card stack" },
      h("h3", {}, "The clean table"),
      note(`${count(work.entities, "row")}: one for each group or single record, with its records' ids.`),
      choice("Where records differ, keep", "newest", [["", "the commonest value"], ...byColumn], newest),
      choice("Format", "format", FORMATS, format),
      button("Download the clean table", "clean", "entities", { newest }, { class: "primary" }),
    ),
    h(
      "section",
      { class: "card stack" },
      h("h3", {}, "Each record's group"),
      note(`${count(work.records, "row")} of id, group and probability, to join to your own table.`),
      note("If the file has no column of ids, they are its row numbers, from 0."),
      button("Download the groups", "groups", work.feed ? "records" : "labels"),
    ),
  ];
}
