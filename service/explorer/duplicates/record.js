// One record: why it is where it is, its group, and any other record beside it.

import { linkWith } from "../common/address.js";
import { h } from "../common/dom.js";
import { count } from "../common/format.js";
import { load } from "../common/loading.js";
import { note, searchBox, showMore, whenLoaded } from "../common/parts.js";
import { groupTable } from "./groups.js";
import { answerButtons, pairCard } from "./pair.js";

const [MEMBERS_LISTED, OTHERS_LISTED] = [50, 10];

function comparison(work, id, other) {
  // After an answer the card stays on this pair, though the record's reason may be another.
  const card = (pair) => pairCard(work, pair, answerButtons(work, pair, { id, with: pair.b }));
  if (other !== undefined) return whenLoaded([load([...work.path, "explain"], { a: id, b: other })], card);
  return whenLoaded([load([...work.path, "reason"], { id })], ({ reason }) =>
    reason
      ? [note(reason.same ? "Its strongest link in its group:" : "Its nearest miss:"), card(reason)]
      : h("p", { class: "card" }, "No other record comes near it."),
  );
}

function tableOptions(work, id, more) {
  const isOwn = (member) => String(member.id) === id;
  const compare = (other) =>
    h(
      "a",
      {
        href: linkWith({ with: other }),
        ariaLabel: `Compare with ${other}`,
        onclick: () => document.getElementById("place").scrollIntoView(),
      },
      "Compare",
    );
  const lead = (member) => (isOwn(member) ? id : [work.recordLink(member.id), " ", compare(member.id)]);
  return { lead, isMarked: (member) => isOwn(member) || member.matches, more };
}

function others(work, id, search) {
  const { rows, footer } = showMore("rows", OTHERS_LISTED);
  const found = load([...work.path, "search"], { search }, { rows, gradual: "others" });
  const more = (member) => work.recordLink(member.id, "See all");
  const options = tableOptions(work, id, more);
  return whenLoaded([found], ({ items }) => [
    items.length ? groupTable(work, items, options) : note("No record holds all of that."),
    footer(found.data),
  ]);
}

export function recordPane(work, { id = "", with: other, search }) {
  const { rows, button } = showMore("members", MEMBERS_LISTED);
  const query = { id, max_members: Math.min(rows, 100_000) };
  if (!id) return note("The address names no record.");
  const group = load([...work.path, "search"], query, { gradual: `group of ${id}` });
  return whenLoaded([group], ({ items }) => {
    const mates = (items[0]?.size ?? 1) - 1;
    const state = mates ? `grouped with ${count(mates, "other")}` : "on its own";
    const options = tableOptions(work, id, () => button);
    return [
      h("h3", { id: "place" }, `Record ${id} is ${state}`),
      comparison(work, id, other),
      h("section", { id: "group", class: "card" }, groupTable(work, items, options)),
      h(
        "section",
        { id: "others", class: "card stack" },
        h("h3", {}, "Does it belong with another record?"),
        searchBox("Search for the other record", "search", ["rows"]),
        search?.trim() && others(work, id, search),
      ),
    ];
  });
}
