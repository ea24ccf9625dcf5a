// #monitors, #monitors/NAME and #monitors/NAME/KEY. With `?edit=1`, the first two show a query's form.

import { link } from "../common/address.js";
import { h } from "../common/dom.js";
import { kept } from "../common/drawing.js";
import { empty, section, whenLoaded } from "../common/parts.js";
import { keyList } from "./key-list.js";
import { keyPane } from "./key.js";
import { freshness, live, whenLive } from "./live.js";
import { monitorList } from "./monitor-list.js";
import { monitorCard, pollingTrouble } from "./monitor.js";
import { queryForm } from "./query-form.js";

export function monitorsView([name, ...parts], query) {
  // A link that was written by hand may leave the slashes in a key as they are.
  const key = parts.join("/") || null;
  const { side, body } = name ? chosen(name, key, query) : { body: query.edit ? queryForm(null) : welcome() };
  // Another place starts at its top. On a phone, it is the window that scrolls.
  const here = link([name, key, query.edit]);
  kept(["top", here], () => (scrollTo(0, 0), {}));
  return [
    h("aside", { class: Boolean(name || query.edit) && "after" }, monitorList(name), side),
    h("div", { key: here }, body),
  ];
}

const welcome = () =>
  empty(
    "Choose a monitor",
    "A monitor tells you when a metric leaves its usual range. Give one a Prometheus query here, ",
    "or create one with PUT /v1/monitors/NAME and send it records.",
  );

function chosen(name, key, query) {
  const loaded = live(["monitors", name]);
  const monitor = loaded.data;
  if (loaded.error?.status === 404) return { body: empty("No such monitor", loaded.error.message) };
  if (!monitor) return { body: whenLoaded([loaded]) };
  if (query.edit && monitor.query) return { body: queryForm(monitor) };
  const { side, body, loads } = key === null ? overview(monitor) : withKey(monitor, key);
  const title = h("a", { href: link(["monitors", name], { find: query.find }) }, name);
  const top = h("div", { class: "row top" }, h("h2", {}, title), freshness([loaded, ...loads]));
  return { side, body: [top, pollingTrouble(monitor), body] };
}

function withKey(monitor, key) {
  return { ...keyPane(monitor, key), side: section("Keys", keyList(monitor, key).body) };
}

function overview(monitor) {
  // A monitor without keys has one history, whose key is null.
  const mayHaveNone = monitor.keys === 1 && !monitor.query && !monitor.key_fields;
  const only = mayHaveNone && live(["monitors", monitor.name, "keys"]);
  if (only && !only.data) return { loads: [only], body: whenLive(only) };
  if (only && only.data.items[0]?.key === null) {
    const { loads, body } = keyPane(monitor, null);
    return { loads, body: [body, monitorCard(monitor)] };
  }
  const { loads, body } = keyList(monitor, null);
  const keys = h("section", { class: "card stack" }, h("h2", {}, "Keys"), body);
  return { loads, body: [monitorCard(monitor), keys] };
}
