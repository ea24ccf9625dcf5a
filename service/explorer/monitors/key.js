// One key: what happened and when, its charts, and its episodes.

import { link, place } from "../common/address.js";
import { erase } from "../common/api.js";
import { h } from "../common/dom.js";
import { count, moment, roundedApart } from "../common/format.js";
import { deleteButton, empty, note, row, showMore } from "../common/parts.js";
import { chartsCard, loadCharts } from "./charts.js";
import { ending, episodesCard, reasonList } from "./episodes.js";
import { keyText } from "./key-list.js";
import { ago, live, whenLive } from "./live.js";
import { isBehind } from "./monitor.js";

const EPISODES_LISTED = 20;

export function keyPane(monitor, key) {
  const found = live(["monitors", monitor.name, "keys"], { key });
  const state = found.data?.items[0];
  if (!state) {
    const advice = `The monitor ${monitor.name} has no key ${key}. It may have been deleted.`;
    return { loads: [found], body: whenLive(found, () => empty("No such key", advice)) };
  }
  const more = showMore("episodes", EPISODES_LISTED);
  const paging = { rows: more.rows, gradual: `of ${key}` };
  const episodes = live(["monitors", monitor.name, "episodes"], { key }, paging);
  const charts = loadCharts(monitor, key);
  const body = [
    whenLive(episodes, ({ items }) => summary(monitor, state, items)),
    whenLive(charts, () => chartsCard(monitor, key, charts)),
    episodes.data && episodesCard(episodes.data, more.footer(episodes.data), charts.data),
  ];
  return { loads: [found, episodes, charts], body };
}

const since = (text, time) => [`${text} since ${moment(time)}`, " ", note(ago(time))];

/** The tone and the words for how the key is now. `open` is its open episode. */
function headline({ alerting, episode, status, time, checked_at }, open, isOld) {
  if (status === "no_data") return ["warning", since("No data", time ?? checked_at)];
  if (alerting) return ["bad", open ? since("Alerting", open.time) : "Alerting"];
  if (open) return ["warning", since(episode === null ? "Unusual" : "In an episode", open.start)];
  if (status === "outlier") return ["warning", "Its newest record is an outlier"];
  if (status === "insufficient_data") return ["", "Still learning what is normal"];
  if (status === "unscored") return ["", "Its newest record was not judged"];
  return isOld ? ["", "Normal when it was last judged"] : ["good", "Normal now"];
}

function summary(monitor, state, episodes) {
  const [newest, isSilent] = [episodes[0], state.status === "no_data"];
  // An episode that has lapsed has no end either.
  const isOpen = newest?.end === null && (newest.episode === state.episode || !newest.alerted);
  const open = isOpen && !isSilent ? newest : null;
  // Someone who follows an alert's link late wants that alert, and not a later episode that raised none.
  const told = open ?? (!state.alerting && episodes.find(({ alerted }) => alerted));
  const [tone, title] = headline(state, open, isBehind(monitor));
  return h(
    "section",
    { id: "summary", class: `card stack ${tone}` },
    state.key !== null && h("h2", {}, keyText(state.key)),
    h("p", { class: "headline" }, title),
    told && circumstance(state, told, open),
    told && !isSilent && figures(monitor, told),
    told && reasonList(told.reasons),
    row(
      labelLinks(monitor, state),
      h("span", { class: "spacer" }),
      isSilent && state.key !== null && deleteKeyButton(monitor, state),
    ),
    note(`${count(state.records, "record")}. The newest came ${ago(state.checked_at)}.`),
  );
}

function circumstance({ alerting }, episode, open) {
  const { alerted, start, time, end } = episode;
  const ended = end && ` It ended at ${ending(episode)}.`;
  if (!open) return h("p", {}, `Its last alert was at ${moment(time)}.`, ended);
  if (!alerted) return h("p", {}, "It has not lasted long enough to alert.");
  if (!alerting) return h("p", {}, "These records are from the past, so they page nobody.");
  return start !== time && h("p", {}, `It began at ${moment(start)}.`);
}

/** Of the first number that the episode blames, when it alerted. */
function figures({ against }, { reasons, lower, upper }) {
  const reason = reasons.find(({ value, expected }) => [value, expected].every(Number.isFinite));
  if (!reason) return false;
  const band = [lower?.[reason.field], upper?.[reason.field]].filter(Number.isFinite);
  const [value, expected, ...edges] = roundedApart(reason.value, reason.expected, ...band);
  const figure = (name, text) => h("div", {}, h("dt", {}, name), h("dd", {}, text));
  return h(
    "dl",
    {},
    figure(`${reason.field} then`, value),
    figure(against === "peers" ? "Its peers" : "Expected", expected),
    edges.length === 2 && figure("Usual", edges.join(" to ")),
  );
}

/** Each leads to the keys that share it. */
function labelLinks({ name }, { labels }) {
  const own = Object.entries(labels).filter(([label]) => label !== "__name__");
  const links = own.map(([label, value]) => {
    const q = `${/^\w+$/.test(label) ? label : JSON.stringify(label)}=${JSON.stringify(value)}`;
    const href = link(["monitors", name], { find: place().query.find, q });
    return h("a", { href, title: "All keys with this label" }, note(label), " ", value);
  });
  return h("div", { class: "chips" }, links);
}

function deleteKeyButton({ name }, { key }) {
  const warning = `Do this if ${key} is gone for good. It stops paging, and its history is deleted.`;
  const remove = () => erase(["monitors", name, "keys"], { key }).then(() => link(["monitors", name]));
  return deleteButton("Delete key", "delete key", { question: "Delete this key?", warning }, remove);
}
