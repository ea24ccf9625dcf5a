// Keeps what is on screen up to date, and says how old it is.

import { h } from "../common/dom.js";
import { clock } from "../common/drawing.js";
import { duration } from "../common/format.js";
import { load, reload } from "../common/loading.js";
import { failure } from "../common/parts.js";

const REFRESH_MILLISECONDS = 10_000;

export const live = (path, query, options) =>
  load(path, query, { every: () => REFRESH_MILLISECONDS, ...options });

export const ago = (time) => `${duration(clock() - new Date(time))} ago`;

/** The age of the oldest of `loads`. It is also where a failure that may pass is told, once for them all. */
export function freshness(loads) {
  const oldest = Math.min(...loads.map(({ loadedAt }) => loadedAt ?? Infinity));
  const error = loads.find((each) => each.error?.isPassing)?.error;
  const isOld = error || clock() - oldest > 3 * REFRESH_MILLISECONDS;
  const trouble = h("span", { role: "alert" }, error && `${error.message} Trying again. `);
  return h(
    "div",
    { id: "freshness", class: isOld ? "old" : "" },
    h("span", {}, trouble, `Updated ${ago(oldest)}`),
    h("button", { type: "button", onclick: reload }, "Refresh"),
  );
}

/** As `whenLoaded`, for a load that is given to `freshness`. */
export function whenLive(loaded, draw) {
  const { data, error } = loaded;
  if (data !== undefined) return draw(data);
  return error && !error.isPassing ? failure(error.message) : h("p", { class: "note" }, "Loading…");
}
