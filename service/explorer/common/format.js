// Numbers, times and values as text.

import { toJson } from "./api.js";

/** Of a model or a dataset. */
export const titleOf = ({ name, id }) => name || id;

export const whole = (number) => number.toLocaleString("en");
export const count = (number, noun, nouns = `${noun}s`) => `${whole(number)} ${number === 1 ? noun : nouns}`;

/** Never 0% or 100% unless it is. */
export function percent(share) {
  const rounded = Math.round(100 * share);
  return rounded === 0 && share > 0 ? "<1%" : rounded === 100 && share < 1 ? ">99%" : `${rounded}%`;
}

/** A number that was worked out, to a few digits. */
export const rounded = (number, digits = Math.abs(number) < 1000 ? 4 : 7) =>
  String(Number.isInteger(number) ? number : Number(number.toPrecision(digits)));

/** Numbers that stand side by side, with enough digits to tell them apart and to show their gap. */
export function roundedApart(...numbers) {
  const sorted = [...new Set(numbers)].sort((a, b) => a - b);
  const gap = Math.min(...sorted.slice(1).map((number, at) => number - sorted[at]));
  const needed = Math.ceil(Math.log10(Math.max(...numbers.map(Math.abs)) / gap)) + 2;
  return numbers.map((number) => (needed > 4 ? rounded(number, Math.min(needed, 17)) : rounded(number)));
}

/** A record's own value, exact and whole. */
export const cell = (value) =>
  typeof value === "object" && value !== null ? toJson(value) : String(value ?? "");

/** In the reader's time zone, which it names. */
export const moment = (time) =>
  new Date(time).toLocaleString([], {
    year: "numeric",
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    timeZoneName: "short",
  });

export function duration(milliseconds) {
  const seconds = Math.max(milliseconds / 1000, 0);
  const units = { day: 86_400, hour: 3600, minute: 60 };
  const [unit, length] = Object.entries(units).find(([, each]) => seconds >= 2 * each) ?? ["second", 1];
  return count(Math.floor(seconds / length), unit);
}
