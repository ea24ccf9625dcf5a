// Follows a fit.

import { post } from "./api.js";
import { h } from "./dom.js";
import { titleOf } from "./format.js";
import { load } from "./loading.js";
import { actionButton, badge, failure, row } from "./parts.js";

const [POLL_MILLISECONDS, LIST_POLL_MILLISECONDS] = [150, 1000];

export const isRunning = ({ status }) => status === "queued" || status === "running";

/** The `every` of a list of models. */
export const whileAnyRuns = ({ items }) => (items.some(isRunning) ? LIST_POLL_MILLISECONDS : 0);

/** For a model in a list, unless it has succeeded. */
export const statusBadge = ({ status = "succeeded" }) =>
  status !== "succeeded" && badge(status, status === "failed" ? "bad" : "");

/** It is read again until its fit ends. */
export const loadModel = (id) =>
  load(["models", id], {}, { every: (model) => (isRunning(model) ? POLL_MILLISECONDS : 0) });

/** For a model that has not succeeded: its progress, or why it ended. */
export function fitPane(model) {
  const { id, status, progress, error } = model;
  const state = isRunning(model)
    ? [
        h("p", { role: "status" }, status === "queued" ? "Queued" : "Fitting"),
        h("progress", { ariaLabel: "Progress", value: progress || undefined }),
        row(actionButton("Cancel", "cancel", () => post(["models", id, "cancel"]))),
      ]
    : failure(error?.detail ?? "The fit was cancelled.");
  return h("section", { class: "card stack" }, h("h2", {}, titleOf(model)), state);
}
