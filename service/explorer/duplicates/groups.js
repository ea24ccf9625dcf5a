// The groups, each with its records and the one that the clean table gets.

import { linkWith, replace } from "../common/address.js";
import { h } from "../common/dom.js";
import { count, whole } from "../common/format.js";
import { load } from "../common/loading.js";
import { note, searchBox, showMore, whenLoaded } from "../common/parts.js";

const [GROUPS_LISTED, MEMBERS_LISTED] = [25, 8];

/** Names a record by its values. */
export const summary = (values) => values.filter(Boolean).join(" · ");

/** `lead` gives a member's first cell, and `more` offers the members that are not listed. */
function groupRows({ columns }, { entity, size, record: clean, members }, { lead, isMarked, more }) {
  const value = (record, name) => (Object.hasOwn(record, name) && record[name]) || "";
  const cells = (record) =>
    columns.map((name) => {
      const text = value(record, name);
      return h("td", {}, h("div", {}, text && text !== value(clean, name) ? h("mark", {}, text) : text));
    });
  const line = (member) =>
    h("tr", { class: isMarked(member) && "sought" }, h("td", {}, lead(member)), cells(member.record));
  return h(
    "tbody",
    { key: entity },
    size > 1 && h("tr", { class: "clean" }, h("td", {}, count(size, "record")), cells(clean)),
    members.map(line),
    size > members.length && h("tr", {}, h("td", { colSpan: columns.length + 1 }, more(members[0], size))),
  );
}

export function groupTable(work, groups, options) {
  const titles = ["Record", ...work.columns].map((name) => h("th", {}, name));
  const rows = groups.map((group) => groupRows(work, group, options));
  return h(
    "div",
    { class: "scroll", tabIndex: 0 },
    h("table", { class: "groups" }, h("thead", {}, h("tr", {}, titles)), rows),
  );
}

export function groupsPane(work, { search, single }) {
  const { rows, footer } = showMore("rows", GROUPS_LISTED);
  const isSearching = Boolean(search?.trim());
  const minSize = isSearching || single ? 1 : 2;
  const query = { search, min_size: minSize, max_members: MEMBERS_LISTED };
  const found = load([...work.path, "search"], query, { rows, gradual: "groups" });
  const options = {
    lead: ({ id }) => work.recordLink(id),
    isMarked: (member) => member.matches,
    more: ({ id }, size) => work.recordLink(id, `See all ${whole(size)}`),
  };
  const oninput = ({ target }) => replace(linkWith({ single: target.checked ? 1 : null, rows: null }));
  const singles = h("input", { type: "checkbox", checked: minSize === 1, disabled: isSearching, oninput });
  const legend =
    "The bold row goes into the clean table; other values are marked. Open a record to see why it is there.";
  const list = ({ items, total }) =>
    h(
      "div",
      { class: found.isStale ? "stack stale" : "stack", ariaBusy: found.isStale },
      total
        ? [
            h("p", {}, h("b", { id: "found" }, count(total, "group")), ", largest first. ", note(legend)),
            groupTable(work, items, options),
          ]
        : h("p", { id: "found" }, search ? "No record holds all of that." : "No duplicates were found."),
      footer(found.data),
    );
  return h(
    "section",
    { class: "card stack" },
    h(
      "div",
      { class: "controls" },
      searchBox("Search the records", "search", ["rows"]),
      h("label", {}, singles, " Single records too"),
    ),
    whenLoaded([found], list),
  );
}
