// Follows a fit.

import { post } from "./api.js";
import { h } from "./dom.js";
import { load } from "./loading.js";
import { actionButton, failure, row } from "./parts.js";

const POLL_MILLISECONDS = 150;

export const isRunning = ({ status }) => status === "queued" || status === "running";

/** It is read again until its fit ends. */
export const loadModel = (id) =>
  load(["models", id], {}, { every: (model) => (isRunning(model) ? POLL_MILLISECONDS : 0) });

/** For a model that has not succeeded: its progress, or why it ended. */
export function fitPane(model) {
  const { id, name, status, progress, error } = model;
  const state = isRunning(model)
    ? [
        h("p", { role: "status" }, status === "queued" ? "Queued" : "Fitting"),
        h("progress", { ariaLabel: "Progress", value: progress || undefined }),
        row(actionButton("Cancel", "cancel", () => post(["models", id, "cancel"]))),
      ]
    : failure(error?.detail ?? "The fit was cancelled.");
  return h("section", { class: "card stack" }, h("h2", {}, name ?? id), state);
}
