// What a monitor watches, and how its query is doing.

import { link } from "../common/address.js";
import { erase } from "../common/api.js";
import { h } from "../common/dom.js";
import { clock } from "../common/drawing.js";
import { count, duration, moment } from "../common/format.js";
import { deleteButton, failure, note, row } from "../common/parts.js";

const MAX_LATE_SECONDS = 300;

export const warning = (...text) => h("p", { class: "caution" }, text);

/** Whether steps that are long due have not been judged. */
export function isBehind({ polling, step, delay }) {
  if (!polling) return false;
  const late = (clock() - Date.parse(polling.judged_until)) / 1000 - step - delay;
  return polling.status !== "live" || late > MAX_LATE_SECONDS;
}

/** Why its keys may not be up to date. */
export function pollingTrouble(monitor) {
  if (!monitor.polling) return false;
  const { status, error, warnings, judged_until, series } = monitor.polling;
  const until = moment(judged_until);
  const trouble = [
    error && failure(`The query fails, so nothing after ${until} has been judged. ${error.detail}`),
    status === "backfilling" &&
      warning(`Learning from the past, which pages nobody. It has come to ${until}.`),
    status === "live" &&
      isBehind(monitor) &&
      warning(`Nothing after ${until} has been judged yet. Is a worker running?`),
    status === "live" && !series && warning("The query matches no series, so it cannot alert."),
    ...warnings.map((text) => warning(`Prometheus warns: ${text}`)),
  ];
  return trouble.some(Boolean) && h("div", { class: "stack" }, trouble);
}

function facts({ query, step, against, group_by, false_alarm_rate, min_duration, records, polling }) {
  const peers = group_by?.length ? `peers with the same ${group_by.join(", ")}` : "peers";
  return [
    query && `Runs every ${step < 120 ? count(step, "second") : duration(1000 * step)}`,
    polling?.status === "live" && `Judged up to ${moment(polling.judged_until)}`,
    `Each key is held against its ${against === "peers" ? peers : "own history"}`,
    against !== "peers" && `False alarm rate: ${false_alarm_rate ?? "once in ten weeks"}`,
    min_duration > 0 && `Alerts after ${count(min_duration, "second")}`,
    count(records, "record"),
    polling?.skipped_steps > 0 &&
      `${count(polling.skipped_steps, "step")} skipped, as the query failed on their data`,
  ].filter(Boolean);
}

export function monitorCard(monitor) {
  const { name, query } = monitor;
  const asked = { question: `Delete ${name}?`, warning: "All of its history goes with it." };
  const remove = () => erase(["monitors", name]).then(() => link(["monitors"]));
  return h(
    "section",
    { id: "monitor", class: "card stack" },
    query && h("pre", {}, query),
    note(facts(monitor).join(". "), "."),
    row(
      query && h("a", { href: link(["monitors", name], { edit: 1 }) }, "Try a change"),
      h("span", { class: "spacer" }),
      deleteButton("Delete monitor", "delete monitor", asked, remove),
    ),
  );
}
