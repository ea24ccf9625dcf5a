// The second view: doubtful pairs of records, field by field.

import { all, get, post, put } from "./api.js";
import { badge, byId, count, empty, fill, guarded, make, note, percent, press, table, turns } from "./dom.js";
import { download } from "./exports.js";

const PAIRS_LISTED = 100;
const FULL_BAR_BITS = 12;

const beginLoad = turns();
let source,
  pairs = [],
  current = 0,
  isDeciding = false;

const isFeed = () => source[0] === "feeds";

export async function showDuplicates(kind, name) {
  const [feeds, models] = await Promise.all([all(["feeds"]), all(["models"])]);
  const fitted = models.filter(({ algorithm, status }) => algorithm === "dedup" && status === "succeeded");
  const sources = [
    ...feeds.map((feed) => [`feeds/${encodeURIComponent(feed.name)}`, `Feed ${feed.name}`]),
    ...fitted.reverse().map((model) => [`models/${model.id}`, `Model ${model.name ?? model.id}`]),
  ];
  const select = fill(byId("source"), sources, `${kind}/${encodeURIComponent(name)}`);
  byId("entities").disabled = !sources.length;
  if (!sources.length) {
    const advice = "Fit a file with the dedup method, try the People sample, or send records to a feed.";
    return byId("pair").replaceChildren(empty("No duplicates to review yet", advice));
  }
  source = select.value.split("/").map(decodeURIComponent);
  await load(0);
}

async function load(position) {
  const isCurrent = beginLoad();
  const [{ items }, about] = await Promise.all([
    get([...source, "review"], { limit: PAIRS_LISTED }),
    get(source),
  ]);
  if (!isCurrent()) return;
  const [records, entities] = isFeed()
    ? [about.records, about.entities]
    : [about.summary.rows, about.summary.clusters];
  byId("source-note").textContent = `${count(records, "record")} of ${count(entities, "distinct thing")}`;
  pairs = items;
  const buttons = pairs.map(({ a, b, probability, fields }, place) => {
    const name =
      fields
        .map((field) => field.a)
        .filter(Boolean)
        .join(" ") || `${a} and ${b}`;
    return make("button", { onclick: () => show(place) }, make("span", {}, name), note(percent(probability)));
  });
  byId("pairs").replaceChildren(...buttons);
  show(position);
}

/** The text, with what lies between the start and the end that it shares with the other marked. */
function marked(text, other) {
  if (text === null) return note("blank");
  const [own, theirs] = [[...text], [...(other ?? text)]];
  const most = Math.min(own.length, theirs.length);
  let [start, end] = [0, 0];
  while (start < most && own[start] === theirs[start]) start++;
  while (start + end < most && own.at(-1 - end) === theirs.at(-1 - end)) end++;
  const part = (from, to) => own.slice(from, to).join("");
  const middle = part(start, own.length - end);
  return make("span", {}, part(0, start), middle && make("mark", {}, middle), part(own.length - end));
}

function evidence(bits) {
  const bar = make("i", { className: bits < 0 ? "against" : "" });
  bar.style.width = `${100 * Math.min(Math.abs(bits) / FULL_BAR_BITS, 1)}%`;
  return make(
    "div",
    { className: "evidence" },
    bar,
    make("span", {}, `${bits > 0 ? "+" : ""}${bits.toFixed(1)}`),
  );
}

function fieldRow({ field, a, b, agreement, swapped, evidence: bits }) {
  const tone = { same: "good", different: "bad" }[agreement];
  const words = agreement.replace("_", " ") + (swapped ? ", swapped" : "");
  return [make("b", {}, field), marked(a, b), marked(b, a), badge(words, tone), evidence(bits)];
}

function show(position) {
  if (!pairs.length)
    return byId("pair").replaceChildren(empty("Nothing is in doubt", "No pair is left to review."));
  current = Math.min(Math.max(position, 0), pairs.length - 1);
  press(byId("pairs"), current);
  byId("pairs").children[current].scrollIntoView({ block: "nearest" });
  const { a, b, probability, same, prior, fields } = pairs[current];
  const button = (text, key) =>
    make("button", { onclick: KEYS[key], ariaKeyShortcuts: key }, text, make("kbd", {}, key));
  const verdicts = isFeed()
    ? [button("Same", "s"), button("Different", "d")]
    : [make("button", { onclick: guarded(startFeed) }, "Start a feed"), note("Only a feed keeps decisions.")];
  const rows = [...fields.map(fieldRow), [note("Before the fields"), "", "", "", evidence(prior)]];
  const card = make(
    "div",
    { className: "card" },
    make(
      "div",
      { className: "row" },
      make("h2", {}, `${percent(probability)} likely to be the same`),
      badge(same ? "merged now" : "apart now"),
      make("span", { className: "spacer" }),
      note(`Pair ${current + 1} of ${pairs.length}`),
    ),
    table(["field", `record ${a}`, `record ${b}`, "agreement", "evidence against and for, in bits"], rows),
    make(
      "div",
      { className: "row" },
      ...verdicts,
      make("span", { className: "spacer" }),
      button("Previous", "k"),
      button("Next", "j"),
    ),
  );
  const buttons = () => [...byId("pair").querySelectorAll("button")];
  const focused = buttons().indexOf(document.activeElement);
  byId("pair").replaceChildren(card);
  buttons()[focused]?.focus();
}

async function startFeed() {
  const name = `review-${source[1].slice(-6)}`;
  await put(["feeds", name], { model: source[1] });
  location.hash = `#duplicates/feeds/${name}`;
}

async function decide(same) {
  if (!isFeed() || isDeciding) return;
  isDeciding = true;
  try {
    await post([...source, "decisions"], { a: pairs[current].a, b: pairs[current].b, same });
    await load(current);
  } finally {
    isDeciding = false;
  }
}

const KEYS = {
  s: guarded(() => decide(true)),
  d: guarded(() => decide(false)),
  j: () => show(current + 1),
  k: () => show(current - 1),
};

addEventListener("keydown", (event) => {
  const isOurs = !byId("duplicates").hidden && pairs.length && !event.target.closest("select, dialog");
  // A key that is held down must not decide pairs that nobody saw.
  if (isOurs && !(event.ctrlKey || event.metaKey || event.altKey || event.repeat)) KEYS[event.key]?.();
});
byId("entities").onclick = guarded(() =>
  download("entities.csv", [...source, isFeed() ? "records" : "labels"], { format: "csv" }),
);
byId("source").onchange = ({ target }) => (location.hash = `#duplicates/${target.value}`);
