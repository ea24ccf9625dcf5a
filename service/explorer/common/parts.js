// The pieces that every view is made of.

import { act, isUnderWay } from "./actions.js";
import { linkWith, place, replace } from "./address.js";
import { h } from "./dom.js";

export const note = (...text) => h("span", { class: "note" }, text);
export const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);
export const swatch = (colour) => h("span", { class: "swatch", style: { background: colour } });
export const row = (...children) => h("div", { class: "row" }, children);
export const section = (title, ...children) => h("section", {}, h("h2", {}, title), children);
export const failure = (text) => h("p", { class: "failure", role: "alert" }, text);
export const empty = (title, ...text) => h("div", { class: "empty" }, h("h2", {}, title), h("p", {}, text));

export function table(titles, rows) {
  const line = (tag, cells) =>
    h(
      "tr",
      {},
      cells.map((content) => h(tag, {}, content)),
    );
  const body = h(
    "tbody",
    {},
    rows.map((cells) => line("td", cells)),
  );
  return h("table", {}, titles && h("thead", {}, line("th", titles)), body);
}

/** Each choice is a value, or [value, text]. */
export function select(properties, choices, value, choose) {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  const options = pairs.map(([key, text]) => h("option", { value: key }, text));
  return h("select", { ...properties, value, oninput: ({ target }) => choose(target.value) }, options);
}

/** An entry of a `.list`. */
export const entry = (href, isCurrent, title, ...marks) =>
  h("a", { key: href, href, ariaCurrent: isCurrent }, h("span", {}, title), marks);

/**
 * Does `work` as the action `name`; see `act`. The second click of a double click is ignored, since by then
 * the button may stand for something else.
 */
export function actionButton(text, name, work, { onlyReads, ...properties } = {}) {
  const onclick = ({ detail }) => detail < 2 && act(name, work, { onlyReads });
  return h("button", { type: "button", ariaDisabled: isUnderWay(name), ...properties, onclick }, text);
}

/** Its text is `name` in the address. Typing also takes `resets` out of the address. */
export function searchBox(label, name, resets = []) {
  const cleared = Object.fromEntries(resets.map((each) => [each, null]));
  const oninput = ({ target }) => replace(linkWith({ ...cleared, [name]: target.value }));
  return h("input", {
    type: "search",
    ariaLabel: label,
    placeholder: label,
    value: place().query[name] ?? "",
    oninput,
  });
}

/** How many items of a list to show, which is `name` in the address, and a button for more. */
export function showMore(name, step) {
  const rows = Math.max(Math.floor(place().query[name]) || 0, step);
  const onclick = () => replace(linkWith({ [name]: 2 * rows }));
  return { rows, button: h("button", { key: name, type: "button", onclick }, "Show more") };
}

/** Draws the replies of `loads` once all are there. Until then it says why not, and any trouble since. */
export function whenLoaded(loads, draw) {
  const error = loads.find((load) => load.error)?.error;
  const trouble = error && failure(error.isPassing ? `${error.message} Trying again.` : error.message);
  if (loads.every(({ data }) => data !== undefined)) return [trouble, draw(...loads.map(({ data }) => data))];
  return trouble || h("p", { class: "note", role: "status" }, "Loading…");
}
