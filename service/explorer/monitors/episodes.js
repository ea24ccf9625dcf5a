// A key's episodes.

import { linkWith } from "../common/address.js";
import { h } from "../common/dom.js";
import { count, moment, rounded } from "../common/format.js";
import { badge, note, table } from "../common/parts.js";

const REASONS_SHOWN = 3;
const MARGIN_STEPS = 60;

export const ending = ({ end, ending: how }) =>
  moment(end) + (how === "new_normal" ? ", as the new normal" : "");

export function reasonList(reasons) {
  const lines = reasons.map(({ message }) => h("p", {}, message));
  const rest = lines.splice(REASONS_SHOWN);
  const more = rest.length > 0 && h("details", {}, h("summary", {}, count(rest.length, "more reason")), rest);
  return h("div", { class: "reasons" }, lines, more);
}

/** `drawn` is the reply of the charts, if it has come. */
export function episodesCard({ items }, footer, drawn) {
  const step = (drawn?.records > 1 && (drawn.end - drawn.start) / drawn.records) || 60_000;
  const line = (episode) => {
    const { start, end, alerted, reasons, p_value, score } = episode;
    const [first, last] = [Date.parse(start), Date.parse(end ?? start)];
    const room = Math.max(last - first, Math.ceil(MARGIN_STEPS * step));
    const href = linkWith({ last: null, from: first - room, to: end && last + room });
    const onclick = () => document.getElementById("charts")?.scrollIntoView({ block: "nearest" });
    const strength =
      p_value === null ? score !== null && `score ${rounded(score, 2)}` : `p = ${p_value.toExponential(1)}`;
    return [
      h("a", { href, onclick, title: "Show it in the chart" }, moment(start)),
      end ? ending(episode) : badge("still open", alerted ? "bad" : "warning"),
      [reasonList(reasons), note(strength, !alerted && ". Too short to alert")],
    ];
  };
  return h(
    "section",
    { id: "episodes", class: "card stack" },
    h("h2", {}, "Episodes"),
    items.length
      ? table(["Began", "Ended", "Why"], items.map(line))
      : note("Nothing unusual in this history."),
    footer,
  );
}
