// The doubtful pairs, one at a time.

import { act, isUnderWay } from "../common/actions.js";
import { linkWith, replace } from "../common/address.js";
import { h } from "../common/dom.js";
import { onWindow } from "../common/drawing.js";
import { percent, whole } from "../common/format.js";
import { load } from "../common/loading.js";
import { entry, note, searchBox, showMore, whenLoaded } from "../common/parts.js";
import { answer, CHANGE } from "./changes.js";
import { summary } from "./groups.js";
import { answerButtons, pairCard, shortcut } from "./pair.js";

const PAIRS_LISTED = 20;

function question(work, { items, next }, at) {
  const pair = items[at];
  // While an answer is sent, the list is about to change.
  const move = (step) => () =>
    items[at + step] && !isUnderWay(CHANGE) && replace(linkWith({ at: at + step || null }));
  const decide = (same) => () => act(CHANGE, () => answer(work, pair, same));
  const keys = new Map(Object.entries({ s: decide(true), d: decide(false), j: move(1), k: move(-1) }));
  onWindow("keydown", (event) => {
    const isTyping = event.target.closest("input, select, dialog");
    // A key that is held down must not decide pairs that nobody saw.
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    keys.get(event.key)?.();
  });
  const stepButton = (text, key, step) =>
    h(
      "button",
      { onclick: move(step), ariaDisabled: !items[at + step], ariaKeyShortcuts: key },
      text,
      shortcut(key),
    );
  return pairCard(
    work,
    pair,
    answerButtons(work, pair, null, true),
    h("span", { class: "spacer" }),
    note(`${whole(at + 1)} of ${whole(items.length)}${next ? " or more" : ""}`),
    stepButton("Previous", "k", -1),
    stepButton("Skip", "j", 1),
  );
}

export function questionsPane(work, query) {
  const asked = Math.max(Math.floor(query.at) || 0, 0);
  // The next question is always loaded.
  const { rows, footer } = showMore("rows", PAIRS_LISTED * Math.ceil((asked + 2) / PAIRS_LISTED));
  const review = load([...work.path, "review"], { search: query.search }, { rows, gradual: "questions" });
  const items = review.data?.items ?? [];
  const at = Math.min(asked, items.length - 1);
  const listed = ({ fields, probability }, place) =>
    entry(
      linkWith({ at: place || null }),
      place === at,
      ["a", "b"].map((side) => h("span", {}, summary(fields.map((field) => field[side])))),
      note(percent(probability)),
    );
  const none = query.search ? "No doubtful pair holds all of that." : "No pair is in doubt.";
  const card = (page) => (items.length ? question(work, page, at) : h("p", { class: "card" }, none));
  return h(
    "div",
    { id: "questions", ariaBusy: review.isStale },
    h("div", {}, whenLoaded([review], card)),
    h(
      "section",
      { class: "card stack" },
      note("The first teach most: each answer also corrects pairs like it."),
      searchBox("Search the questions", "search", ["rows", "at"]),
      h("div", { class: "list" }, items.map(listed)),
      review.data && footer(review.data),
    ),
  );
}
