// Answers and settings as they are sent, and what the latest of them did.

import { erase, patch, post } from "../common/api.js";
import { h } from "../common/dom.js";
import { count, whole } from "../common/format.js";
import { load } from "../common/loading.js";
import { actionButton } from "../common/parts.js";

/** One at a time, and none until the page shows what the last one did. */
export const CHANGE = "change duplicates";
const [MOVES_READ, MOVES_LINKED] = [1000, 5];

/** `{before, text, answer}`, where `before` is the feed as it was. */
let latest = null;

export const verdict = (same) => (same ? "the same" : "different");

function change(work, write, outcome, query) {
  latest = null;
  return work.change(async (path, before) => {
    await write(path).catch((error) => {
      if (error.code === "already_decided")
        error.message = `Someone answered first, so nothing was changed. ${error.message}`;
      throw error;
    });
    latest = { before, ...outcome };
  }, query);
}

/** `query` is that of the place to go on to. */
export function answer(work, { a, b }, same, query) {
  const write = (path) => post([...path, "decisions"], { a, b, same }, { replace: false });
  const text = `Saved: ${a} and ${b} are ${verdict(same)}.`;
  return change(work, write, { text, answer: { a, b, same } }, query);
}

export function takeBackButton(work, { a, b, same }) {
  const write = (path) => erase([...path, "decisions"], { a, b, same });
  const text = `The answer on ${a} and ${b} is taken back.`;
  return actionButton("Take back", CHANGE, () => change(work, write, { text }));
}

export const saveSettings = (work, changes) =>
  change(work, (path) => patch(path, changes), { text: "The kinds and rules are saved." });

function moves(work, { items, next }) {
  const moved = items.filter(({ type }) => type === "merged" || type === "split");
  const ids = [...new Set(moved.map(({ id }) => id))];
  if (!ids.length) return !work.feed.rebuild && "No record has moved.";
  const linked = (id, at) => [at > 0 && ", ", work.recordLink(id)];
  return [
    `${next ? "Over " : ""}${count(ids.length, "record")} moved: `,
    ids.slice(0, MOVES_LINKED).map(linked),
    ids.length > MOVES_LINKED ? " and others." : ".",
  ];
}

export function latestChange(work) {
  if (!work.feed || latest?.before.name !== work.feed.name) return null;
  const { before, text, answer: given } = latest;
  const query = { cursor: before.cursor, limit: MOVES_READ };
  // Under a new name when the log has grown, as it does when a job ends, so that it is read again.
  const log = load([...work.path, "changes"], query, { gradual: work.feed.cursor }).data;
  const [earlier, now] = [before.entities, work.entities].map(whole);
  const distinct = ` Distinct: ${earlier} → ${now}.`;
  return h(
    "div",
    { id: "latest", class: "notice", role: "status" },
    h("span", {}, h("b", {}, text), " ", log && moves(work, log), earlier !== now && distinct),
    given && takeBackButton(work, given),
    h("button", { class: "quiet", ariaLabel: "Close", onclick: () => (latest = null) }, "×"),
  );
}
