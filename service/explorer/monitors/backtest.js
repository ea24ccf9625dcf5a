// The alerts that some settings would have raised.

import { post, toJson } from "../common/api.js";
import { h } from "../common/dom.js";
import { redraw } from "../common/drawing.js";
import { count, moment, whole } from "../common/format.js";
import { badge, failure, note, showMore, table } from "../common/parts.js";
import { ending, reasonList } from "./episodes.js";
import { keyText } from "./key-list.js";
import { warning } from "./monitor.js";

const ALERTS_LISTED = 50;

/** It runs only when asked, and is not tried again by itself: it may read weeks of samples. */
export class Backtest {
  /** The latest: its `settings`, and then its `outcome` or its `error`. */
  #trial = null;

  async run(settings) {
    if (this.#isRunning && this.#isOf(settings)) return;
    const trial = (this.#trial = { settings });
    try {
      trial.outcome = await post(["backtests"], settings);
    } catch (error) {
      trial.error = error;
    }
    redraw();
  }

  get #isRunning() {
    return this.#trial && !this.#trial.outcome && !this.#trial.error;
  }

  #isOf(settings) {
    return toJson(settings) === toJson(this.#trial.settings);
  }

  pane(settings) {
    if (!this.#trial) return false;
    const { outcome, error, settings: tried } = this.#trial;
    return h(
      "section",
      { id: "backtest", class: "card stack" },
      !this.#isOf(settings) && warning("The settings have changed since this was tried."),
      this.#isRunning && h("progress", { ariaLabel: "Trying the query" }),
      error && failure(error.message),
      outcome && alertList(outcome, tried),
    );
  }
}

function alertList({ results, alerts, keys, records, warnings }, { backfill }) {
  const more = showMore("alerts", ALERTS_LISTED);
  const line = ({ key, time, end, ended, reasons }) => [
    moment(time),
    end ? ending({ end, ending: ended }) : badge("still open", "bad"),
    [h("b", {}, keyText(key)), reasonList(reasons)],
  ];
  const items = results.slice(-more.rows).reverse();
  const period = `in the last ${backfill}`;
  const title = keys ? `${count(alerts, "alert")} ${period}` : `The query gave no series ${period}`;
  return [
    h("h2", { role: "status" }, title),
    keys > 0 &&
      note(
        `From ${count(records, "sample")} of ${count(keys, "series", "series")}. `,
        alerts > results.length && `The newest ${whole(results.length)} are listed. `,
        alerts > 0 && "It starts with no history, so a monitor might not raise the earliest.",
      ),
    warnings.map((text) => warning(`Prometheus warns: ${text}`)),
    alerts > 0 && table(["Alerted", "Ended", "Why"], items.map(line)),
    more.footer({ items, total: results.length }),
  ];
}
