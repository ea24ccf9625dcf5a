// The stored models and datasets, newest first.

import { link, place } from "../common/address.js";
import { h } from "../common/dom.js";
import { count, moment, titleOf } from "../common/format.js";
import { statusBadge, whileAnyRuns } from "../common/jobs.js";
import { load } from "../common/loading.js";
import { empty, note, searchBox, searched, showMore, whenLoaded } from "../common/parts.js";
import { aliasLink } from "./aliases.js";
import { discardButton, renameButton } from "./stored.js";

const LISTED = 20;

export const modelLink = ({ algorithm, id }) =>
  link(algorithm === "dedup" ? ["duplicates", "models", id] : ["clusters", id]);

function aboutModel(model) {
  const { algorithm, summary, aliases } = model;
  const found = { dedup: ["entity", "entities"], outliers: ["outlier"] }[algorithm] ?? ["cluster"];
  const number = summary?.[algorithm === "outliers" ? "noise" : "clusters"];
  return {
    href: modelLink(model),
    marks: [aliases.map(aliasLink), statusBadge(model)],
    facts: [algorithm, ...(summary ? [count(number, ...found), count(summary.rows, "record")] : [])],
  };
}

const aboutDataset = ({ id, rows, columns }) => ({
  href: link(["clusters", "datasets", id]),
  facts: [count(rows, "row"), count(columns.length, "column")],
});

function loadList(kind, filter) {
  const search = searched("search");
  const options = {
    rows: showMore(kind, LISTED).rows,
    gradual: `list ${filter.dataset}`,
    every: whileAnyRuns,
  };
  return load([kind], { ...filter, search, order: "newest" }, options);
}

function list(title, kind, about, filter = {}) {
  const line = (item) => {
    const { href, marks, facts } = about(item);
    const name = h("div", { class: "heading" }, h("a", { href }, titleOf(item)), marks);
    return h(
      "li",
      { key: item.id },
      h("div", { class: "row" }, name, renameButton(kind, item), discardButton(kind, item)),
      h("div", { class: "title" }, note(facts.join(" · ")), note(moment(item.created_at))),
    );
  };
  const listed = loadList(kind, filter);
  const lines = ({ items }) => [
    items.length ? h("ul", { class: listed.isStale && "stale" }, items.map(line)) : note("None."),
    showMore(kind, LISTED).footer(listed.data),
  ];
  const properties = { class: "card stack stored", ariaLabel: title };
  return h("section", properties, h("h2", {}, title), whenLoaded([listed], lines));
}

export const modelList = (title, filter) => list(title, "models", aboutModel, filter);

export function library() {
  const isEmpty = ({ data, isStale }) => data?.items.length === 0 && !isStale;
  const lists = [loadList("models", {}), loadList("datasets", {})];
  if (!place().query.search && lists.every(isEmpty)) {
    return empty(
      "See the shape of your data",
      "Drop in a file or pick a sample, and fit it once. ",
      "Then drag the cut through its tree: the clusters follow without another fit.",
    );
  }
  return [
    searchBox("Search by name, alias or id", "search", ["models", "datasets"]),
    h("div", { class: "library" }, modelList("Models"), list("Datasets", "datasets", aboutDataset)),
  ];
}
