// A monitor's keys, those in trouble first.

import { link, linkWith, place, replace } from "../common/address.js";
import { h } from "../common/dom.js";
import { whole } from "../common/format.js";
import { badge, entry, note, searchBox, showMore } from "../common/parts.js";
import { live, whenLive } from "./live.js";

const KEYS_LISTED = 100;
const STATES = {
  normal: ["normal", "good"],
  outlier: ["outlier", "warning"],
  no_data: ["silent", "warning"],
  insufficient_data: ["learning"],
  unscored: ["no value"],
};

function stateBadge({ alerting, episode, status }) {
  if (alerting) return badge("alerting", "bad");
  return episode !== null && status !== "no_data" ? badge("in an episode", "warning") : badge(...STATES[status]);
}

/** A line breaks between labels, where it can. */
export const keyText = (key) => key.split(/(?<=[,/])|(?=\{)/).map((part) => [part, h("wbr")]);

function filters(monitor, only) {
  const choices = [
    [null, `All ${whole(monitor.keys)}`],
    ["alerting", `Alerting ${whole(monitor.alerting)}`],
    ["no_data", `Silent ${whole(monitor.no_data)}`],
  ];
  const choice = ([state, text]) =>
    h("button", { ariaPressed: state === only, onclick: () => replace(linkWith({ only: state, keys: null })) }, text);
  return h("div", { class: "chips", role: "group", ariaLabel: "Which keys" }, choices.map(choice));
}

export function keyList(monitor, current) {
  const { query } = place();
  const { q, only = null } = query;
  const more = showMore("keys", KEYS_LISTED);
  const asked = { search: q, only, order: "trouble" };
  const loaded = live(["monitors", monitor.name, "keys"], asked, { rows: more.rows, gradual: "keys" });
  const line = (item) =>
    entry(
      link(["monitors", monitor.name, item.key ?? ""], query),
      item.key === current,
      keyText(item.key ?? monitor.name),
      stateBadge(item),
    );
  const list = ({ items, next }) => [
    h("div", { id: "keys", class: `list ${loaded.isStale ? "stale" : ""}` }, items.map(line)),
    !items.length && note(monitor.keys ? "No key matches." : "There are no records yet."),
    next && h("div", { class: "row" }, more.button, note(`The first ${whole(items.length)} are shown.`)),
  ];
  const search = searchBox("Search keys, such as web or zone=eu", "q", ["keys"]);
  return { loads: [loaded], body: [search, filters(monitor, only), whenLive(loaded, list)] };
}
