// A fitted model on screen: one reply for each cut redraws the tree and the points together.

import { link } from "../common/address.js";
import { h } from "../common/dom.js";
import { kept } from "../common/drawing.js";
import { count, percent, titleOf } from "../common/format.js";
import { load } from "../common/loading.js";
import { actionButton, failure, note, row, whenLoaded } from "../common/parts.js";
import { askedCut, chosen, cutLink } from "./address.js";
import { aliasLink, isOfAnother, loadNamed, publishButton, removeAliasButton, switched } from "./aliases.js";
import { currentLevel, cutControls } from "./cut-controls.js";
import { detailsCard } from "./details.js";
import { exportButtons } from "./exports.js";
import { legendCard } from "./legend.js";
import { PointsChart } from "./points.js";
import { discardButton, renameButton } from "./stored.js";
import { TreeChart } from "./tree.js";

function summaryOf({ model, view: { summary, total_size } }) {
  if (model.algorithm === "outliers") return count(summary.noise, "outlier");
  return `${count(summary.clusters, "cluster")}, ${percent(summary.noise / total_size)} noise`;
}

function heading(result) {
  const { model, alias, view } = result;
  const names = h(
    "div",
    { class: "heading" },
    h("h2", {}, titleOf(model)),
    model.aliases.map(aliasLink),
    h("span", { id: "summary", role: "status", class: result.isStale && "stale" }, view && summaryOf(result)),
  );
  const buttons = row(
    publishButton(result),
    exportButtons(result),
    renameButton("models", model),
    alias ? removeAliasButton(result) : discardButton("models", model, link(["clusters"])),
  );
  return h("div", { class: "title" }, names, buttons);
}

const figure = (title, caption, chart) =>
  h(
    "figure",
    { key: title, class: `card ${title.toLowerCase()}` },
    h("figcaption", {}, h("h2", {}, title), caption),
    chart,
  );

function treeFigure({ model, view }, choice) {
  const chart = kept(["tree", model.id], () => new TreeChart(view.tree));
  const element = chart.update(view, choice?.node, choice?.label);
  chart.drawLevel(currentLevel(view));
  const { hidden_leaves, branches } = view.tree;
  const hidden = hidden_leaves ? `${count(hidden_leaves, "small twig")} left out. ` : "";
  const caption = branches.length ? `${hidden}Drag to cut, or click a branch` : "No branch is this large";
  return figure("Tree", note(caption), element);
}

function pointsFigure({ model, view }, sample, profile) {
  const draw = () => {
    const chart = kept(["points", model.id], () => new PointsChart(sample.data, view));
    return [chart.update(view, profile?.data?.sampled), chart.caption];
  };
  const [element, caption] = sample.data ? draw() : [whenLoaded([sample], () => null)];
  return figure("Records", h("span", { id: "points-note", class: "note" }, caption), element);
}

function body(result, sample, hasFailed) {
  const { view, isStale } = result;
  const choice = isStale ? null : chosen();
  const profile = choice && loadNamed(result, "profile", choice);
  return [
    h(
      "div",
      { class: `charts ${hasFailed && isStale ? "stale" : ""}`, ariaBusy: isStale },
      view.tree && treeFigure(result, choice),
      pointsFigure(result, sample, profile),
    ),
    h("div", { class: "findings" }, legendCard(result, choice), detailsCard(result, choice, profile)),
  ];
}

/** `reference` is the model's id, or the @alias that it was opened by. */
export function resultPane(model, reference) {
  const alias = reference.startsWith("@") ? reference.slice(1) : null;
  const [cut, usual] = [askedCut(), alias ? "as published" : "as fitted"];
  const viewed = load(["models", reference, "view"], cut, { gradual: "cut" });
  const sample = load(["models", model.id, "sample"], {}, { fixed: true });
  if (isOfAnother(model, viewed)) {
    // Any action ends by reading all that is on screen again.
    const follow = actionButton("Show that model", "follow", () => null);
    return [failure(switched(reference)), row(follow)];
  }
  // The controls outlast a cut that is refused, so that it can be mended.
  const last = kept(["last view", model.id], () => ({}));
  last.view = viewed.data ?? last.view;
  const { data: view, isStale } = viewed;
  // Someone may give the alias another cut while this one is on screen.
  const shownCut = alias && view && !isStale ? view.cut : cut;
  const result = { model, reference, alias, cut, shownCut, view, isStale };
  const isRefused = viewed.error?.status === 422 && Object.keys(cut).length > 0;
  return [
    h("section", { class: "card stack" }, heading(result), last.view?.tree && cutControls(last.view, usual)),
    whenLoaded([viewed], () => body(result, sample, viewed.error)),
    isRefused && h("a", { href: cutLink({}) }, `Show the cut ${usual}`),
  ];
}
