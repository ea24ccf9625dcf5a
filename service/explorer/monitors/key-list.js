// A monitor's keys, those in trouble first.

import { link, linkWith, place, replace } from "../common/address.js";
import { h } from "../common/dom.js";
import { whole } from "../common/format.js";
import { badge, entry, note, row, searchBox } from "../common/parts.js";
import { live, whenLive } from "./live.js";

const [KEYS_LISTED, PAGER_REPEATED_FROM] = [100, 20];
const STATES = {
  normal: ["normal", "good"],
  outlier: ["outlier", "warning"],
  no_data: ["silent", "warning"],
  insufficient_data: ["learning"],
  unscored: ["no value"],
};

function stateBadge({ alerting, episode, status }) {
  if (alerting) return badge("alerting", "bad");
  if (episode !== null && status !== "no_data") return badge("in an episode", "warning");
  return badge(...STATES[status]);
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
    h(
      "button",
      { ariaPressed: state === only, onclick: () => replace(linkWith({ only: state, cursor: null })) },
      text,
    );
  return h("div", { class: "chips", role: "group", ariaLabel: "Which keys" }, choices.map(choice));
}

/** A page at a time, since thousands of keys could not be read and drawn again every few seconds. */
function pager(cursor, next) {
  const onclick = () => document.getElementById("keys").parentNode.scrollIntoView();
  const turn = (text, to) => h("a", { href: linkWith({ cursor: to }), onclick }, text);
  return (cursor || next) && row(cursor && turn("First keys", null), next && turn("Next keys", next));
}

export function keyList(monitor, current) {
  const { query } = place();
  const { q, only = null, cursor } = query;
  const asked = { search: q, only, order: "trouble", limit: KEYS_LISTED, cursor };
  const loaded = live(["monitors", monitor.name, "keys"], asked, { gradual: "keys" });
  const line = (item) =>
    entry(
      link(["monitors", monitor.name, item.key ?? ""], query),
      item.key === current,
      keyText(item.key ?? monitor.name),
      stateBadge(item),
    );
  const list = ({ items, next }) => [
    pager(cursor, next),
    h("div", { id: "keys", class: `list ${loaded.isStale ? "stale" : ""}` }, items.map(line)),
    !items.length && note(monitor.keys ? "No key matches." : "There are no records yet."),
    items.length > PAGER_REPEATED_FROM && pager(cursor, next),
  ];
  const search = searchBox("Search keys: web, zone=eu", "q", ["cursor"]);
  return { loads: [loaded], body: [search, filters(monitor, only), whenLive(loaded, list)] };
}
