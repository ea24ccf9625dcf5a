// Two records side by side, with the evidence and how it adds up.

import { h } from "../common/dom.js";
import { percent } from "../common/format.js";
import { actionButton, badge, note } from "../common/parts.js";
import { answer, CHANGE, takeBackButton, verdict } from "./changes.js";

const FULL_BAR_BITS = 12;
const AGREEMENTS = {
  one_edit: "one slip",
  two_edits: "two slips",
  prefix: "shortened",
};

/** The text, with a mark on the middle part in which it differs from the other. */
function marked(text, other) {
  if (!text) return note("blank");
  const [own, theirs] = [[...text], [...(other || text)]];
  const most = Math.min(own.length, theirs.length);
  let [start, end] = [0, 0];
  while (start < most && own[start] === theirs[start]) start++;
  while (start + end < most && own.at(-1 - end) === theirs.at(-1 - end)) end++;
  const part = (from, to) => own.slice(from, to).join("");
  const middle = part(start, own.length - end);
  return [part(0, start), middle && h("mark", {}, middle), part(own.length - end)];
}

const tenths = (bits) => Math.round(10 * bits);

function evidenceCell(amount) {
  const width = `${Math.min((10 * Math.abs(amount)) / FULL_BAR_BITS, 100)}%`;
  const figure = `${amount > 0 ? "+" : ""}${(amount / 10).toFixed(1)}`;
  const bar = h("i", { class: amount < 0 && "against", style: { width } });
  return h("td", {}, h("div", { class: "evidence" }, bar, h("span", {}, figure)));
}

function fieldRow({ field, a, b, agreement, swapped, evidence }) {
  const words = (AGREEMENTS[agreement] ?? agreement) + (swapped ? ", in another column" : "");
  return h(
    "tr",
    {},
    h("th", { scope: "row" }, field),
    h("td", {}, marked(a, b)),
    h("td", {}, marked(b, a)),
    h("td", {}, badge(words, { same: "good", different: "bad" }[agreement])),
    evidenceCell(tenths(evidence)),
  );
}

/** The rows under the fields. The first absorbs the rounding, so that the figures add up exactly. */
function sumRows({ fields, prior, neighbourhood, learned, probability }) {
  const sum = (numbers) => numbers.reduce((one, other) => one + other, 0);
  const bits = fields.map((field) => field.evidence);
  const total = tenths(prior + sum(bits));
  const line = (text, amount) =>
    h("tr", {}, h("th", { scope: "row", colSpan: 4 }, text), evidenceCell(amount));
  const around = neighbourhood < 0 ? "One of them has a better match" : "The records around them";
  return [
    line("Starting odds in this table", total - sum([...bits, neighbourhood, learned].map(tenths))),
    tenths(neighbourhood) !== 0 && line(around, tenths(neighbourhood)),
    tenths(learned) !== 0 && line("Learned from the answers", tenths(learned)),
    line(`Total, which makes ${percent(probability)}`, total),
  ];
}

const isAnswered = ({ a, b, rule }) =>
  rule?.name === "decision" && rule.records.every((id) => id === a || id === b);

/** What settled the pair, where that was not its own evidence. */
function cause({ threshold, feed }, pair) {
  const { same, probability, rule } = pair;
  if (isAnswered(pair)) return `The answer was that they are ${verdict(same)}, which outranks the evidence.`;
  if (rule) {
    const [records, columns] = [rule.records.join(" and "), rule.fields.join(" and ")];
    return {
      decision: `This follows from the answer that ${records} are ${verdict(same)}.`,
      match_on: `A rule joins them: ${records} have the same ${columns}.`,
      must_agree: `A rule parts them: ${records} differ in ${columns}.`,
      source_field: `A rule parts them: ${records} come from one source, which has no duplicates.`,
    }[rule.name];
  }
  if (same === probability >= threshold) return null;
  if (feed?.rebuild) return "The records are being regrouped, so this may yet change.";
  const [side, outcome] = same ? ["under", "together"] : ["over", "apart"];
  const oddity = `This pair is ${side} the ${percent(threshold)} that a match needs, yet ${outcome}`;
  return `${oddity}: groups are judged on all their pairs, not on one.`;
}

export const shortcut = (key) => h("kbd", { ariaHidden: true }, key);

/** `query` is that of the place to go on to. With `hasKeys`, they show their shortcuts. */
export function answerButtons(work, pair, query, hasKeys) {
  if (isAnswered(pair)) return takeBackButton(work, pair);
  const button = (text, key, same) =>
    actionButton([text, hasKeys && shortcut(key)], CHANGE, () => answer(work, pair, same, query), {
      class: same ? "same" : "different",
      ariaKeyShortcuts: hasKeys && key,
    });
  return [button("Same", "s", true), button("Different", "d", false)];
}

/** The `controls` come before the table, so that they stay in one place from pair to pair. */
export function pairCard(work, pair, ...controls) {
  const { a, b, probability, same, fields } = pair;
  const named = (id) => work.recordLink(id, `Record ${id}`);
  const titles = ["Column", named(a), named(b), "Agreement", "Against and for"].map((t) => h("th", {}, t));
  const odds = h("h3", {}, `${percent(probability)} likely to be the same`);
  const why = cause(work, pair);
  return h(
    "section",
    { id: "pair", class: "card stack" },
    h("div", { class: "controls" }, odds, badge(same ? "together now" : "apart now")),
    h("div", { class: "controls" }, controls),
    why && h("p", { id: "cause" }, why),
    h(
      "table",
      {},
      h("thead", {}, h("tr", {}, titles)),
      h("tbody", {}, fields.map(fieldRow)),
      h("tfoot", {}, sumRows(pair)),
    ),
    note("Evidence is in bits. A total of 0 is 50%, and each +1 doubles the odds."),
  );
}
