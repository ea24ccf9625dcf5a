// The monitors, each with what is wrong in it.

import { link, place } from "../common/address.js";
import { h } from "../common/dom.js";
import { whole } from "../common/format.js";
import { badge, entry, note, searchBox, searched, section, showMore, whenLoaded } from "../common/parts.js";
import { live } from "./live.js";

const MONITORS_LISTED = 50;

function marks({ alerting, no_data, polling }) {
  return h(
    "span",
    { class: "marks" },
    polling?.status === "failing" && badge("query fails", "bad"),
    alerting > 0 && badge(`${whole(alerting)} alerting`, "bad"),
    no_data > 0 && badge(`${whole(no_data)} silent`, "warning"),
  );
}

export function monitorList(current) {
  const find = searched("find");
  const more = showMore("monitors", MONITORS_LISTED);
  const loaded = live(["monitors"], { search: find }, { rows: more.rows, gradual: "monitors" });
  const line = (monitor) =>
    entry(
      link(["monitors", monitor.name], { find, monitors: place().query.monitors }),
      monitor.name === current,
      monitor.name,
      marks(monitor),
    );
  const list = ({ items }) =>
    items.length
      ? h("div", { id: "monitor-list", class: "list" }, items.map(line), more.footer(loaded.data))
      : note(find ? "No monitor has that in its name." : "There are none yet.");
  return section(
    "Monitors",
    searchBox("Search monitors", "find", ["monitors"]),
    whenLoaded([loaded], list),
    h("a", { href: link(["monitors"], { edit: 1 }) }, "Watch a Prometheus query"),
  );
}
