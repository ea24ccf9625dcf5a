// The answers that have been given, newest first.

import { h } from "../common/dom.js";
import { count, moment } from "../common/format.js";
import { load } from "../common/loading.js";
import { badge, note, row, searchBox, showMore, whenLoaded } from "../common/parts.js";
import { takeBackButton } from "./changes.js";
import { summary } from "./groups.js";

const ANSWERS_LISTED = 50;

function answerRow(work, decision) {
  const { a, b, same, decided_at: time, records = [] } = decision;
  const side = (id, at) => h("div", {}, h("b", {}, id), " ", summary(Object.values(records[at] ?? {})));
  return h(
    "li",
    { key: `${a}\n${b}` },
    h("div", {}, [a, b].map(side), time && note(moment(time))),
    row(
      same ? badge("same", "good") : badge("different", "bad"),
      h("a", { href: work.link("record", { id: a, with: b }) }, "Compare"),
      takeBackButton(work, decision),
    ),
  );
}

export function answersPane(work, { search }) {
  const { rows, footer } = showMore("rows", ANSWERS_LISTED);
  const none = search
    ? "No answered pair holds all of that."
    : ["None yet. ", h("a", { href: work.link("questions") }, "Answer some questions.")];
  const list = ({ items, total }) => [
    h("p", { id: "found" }, total ? h("b", {}, count(total, "answer")) : none),
    h(
      "ul",
      { id: "answers" },
      items.map((decision) => answerRow(work, decision)),
    ),
    footer({ items, total }),
  ];
  // A model has only those that its fit was given.
  const given = work.settings.decisions ?? [];
  const stored =
    work.feed && load([...work.path, "decisions"], { search, records: true }, { rows, gradual: "answers" });
  const content = stored
    ? [searchBox("Search the answers", "search", ["rows"]), whenLoaded([stored], list)]
    : list({ items: given.slice(0, rows), total: given.length });
  return h("section", { class: "card stack" }, content);
}
