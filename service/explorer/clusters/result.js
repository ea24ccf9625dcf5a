// A fitted model on screen: one reply for each cut redraws the tree and the points together.

import { get } from "./api.js";
import { CutControls } from "./cut-controls.js";
import { showDetails, showHint, showLegend } from "./details.js";
import { byId, count, guarded, percent, turns } from "./dom.js";
import { copyCurl, downloadLabels } from "./exports.js";
import { PointsChart } from "./points.js";
import { TreeChart } from "./tree.js";

const MEMBERS_SHOWN = 50;

export class Result {
  #beginChoice = turns();
  #wanted = null;
  #isCutting = false;
  #isRemoved = false;

  static async load(model) {
    const [sample, view] = await Promise.all(
      ["sample", "view"].map((part) => get(["models", model.id, part])),
    );
    return new Result(model, sample, view);
  }

  constructor(model, sample, view) {
    Object.assign(this, { model, sample, view });
  }

  async show() {
    const { model, sample, view } = this;
    this.controls = new CutControls(guarded((cut) => this.cut(cut)));
    this.pickLabel = guarded((label) => this.choose(Number.isInteger(label) ? { label } : null));
    const pickNode = guarded((node) => this.choose(node === undefined ? null : { node }));
    const cutAt = (level) => this.tree.drawLevel(this.controls.cutAt(level));
    byId("tree-card").hidden = !view.tree;
    byId("download").onclick = guarded(() => downloadLabels(model, this.view.cut));
    byId("copy").onclick = guarded(() => copyCurl(model, this.view.cut));
    this.points = new PointsChart(sample, view, this.pickLabel);
    this.tree = view.tree && new TreeChart(view.tree, cutAt, pickNode);
    await this.choose(null);
    await Promise.all([this.points.show(), this.tree?.show()]);
  }

  remove() {
    this.#isRemoved = true;
    this.#beginChoice();
    this.points?.remove();
    this.tree?.remove();
  }

  /** One call at a time, and then only the latest wish, so a drag never builds up a queue. */
  async cut(cut) {
    this.#wanted = cut;
    if (this.#isCutting) return;
    byId("result").ariaBusy = this.#isCutting = true;
    try {
      while (this.#wanted) {
        const asked = this.#wanted;
        this.#wanted = null;
        this.view = await get(["models", this.model.id, "view"], asked);
        if (this.#isRemoved) return;
        await this.choose(null);
      }
    } catch (error) {
      this.controls.show(this.view);
      throw error;
    } finally {
      byId("result").ariaBusy = this.#isCutting = false;
    }
  }

  /** `choice` is {node}, {label} or null. */
  async choose(choice) {
    const { view, model } = this;
    const isCurrent = this.#beginChoice();
    const { clusters, noise, rows } = view.summary;
    const found = `${count(clusters, "cluster")}, ${percent(noise / rows)} noise`;
    byId("summary").textContent = model.algorithm === "outliers" ? count(noise, "outlier") : found;
    this.controls.show(view);
    this.tree?.draw(view, choice ?? {});
    showLegend(model, view, choice, this.pickLabel);
    byId("details").ariaBusy = Boolean(choice);
    if (!choice) {
      this.points.draw(view);
      return showHint(model);
    }
    const query = { ...view.cut, ...choice };
    const [profile, members] = await Promise.all([
      get(["models", model.id, "profile"], query),
      get(["models", model.id, "members"], { ...query, limit: MEMBERS_SHOWN }),
    ]).finally(() => isCurrent() && (byId("details").ariaBusy = false));
    if (!isCurrent()) return;
    this.points.draw(view, profile.sampled);
    showDetails(model, choice, profile, members.items);
  }
}
