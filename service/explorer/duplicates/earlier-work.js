// The feeds and `dedup` models, as one list.

import { link } from "../common/address.js";
import { h } from "../common/dom.js";
import { count, moment, titleOf } from "../common/format.js";
import { statusBadge, whileAnyRuns } from "../common/jobs.js";
import { load } from "../common/loading.js";
import { entry, note, searchBox, searched, section, showMore, whenLoaded } from "../common/parts.js";
import { feedTitle, isStartedHere } from "./work.js";

const LISTED = 20;

export function earlierWork([kind, id]) {
  const { rows, button } = showMore("files", LISTED);
  const search = searched("file");
  const listed = (path, query) =>
    load(
      [path],
      { ...query, search, order: "newest" },
      { rows, every: whileAnyRuns, gradual: "earlier work" },
    );

  function item(path, title, work, records) {
    const { created_at } = work;
    const size = records !== undefined && `${count(records, "record")}, `;
    const facts = h("small", {}, size, moment(created_at));
    const isCurrent = path[0] === kind && path[1] === id;
    return {
      created_at,
      shown: entry(link(["duplicates", ...path]), isCurrent, [title, facts], statusBadge(work)),
    };
  }

  function list(feeds, models) {
    const continued = new Set(feeds.items.filter(isStartedHere).map((feed) => feed.model));
    const items = [
      ...feeds.items.map((feed) => item(["feeds", feed.name], feedTitle(feed), feed, feed.records)),
      ...models.items
        .filter((model) => !continued.has(model.id))
        .map((model) => item(["models", model.id], titleOf(model), model, model.summary?.rows)),
    ].sort((one, other) => other.created_at.localeCompare(one.created_at));
    const shown = items.slice(0, rows).map((each) => each.shown);
    return [
      shown.length ? h("div", { class: "list" }, shown) : note(search ? "No name holds that." : "None yet."),
      (feeds.next || models.next || items.length > rows) && button,
    ];
  }

  const loads = [listed("feeds"), listed("models", { algorithm: "dedup" })];
  return section("Earlier work", searchBox("Find by name", "file", ["files"]), whenLoaded(loads, list));
}
