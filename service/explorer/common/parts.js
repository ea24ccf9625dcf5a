// The pieces that every view is made of.

import { act, isUnderWay } from "./actions.js";
import { linkWith, place, replace } from "./address.js";
import { dialog } from "./dialogs.js";
import { h } from "./dom.js";
import { whole } from "./format.js";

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

/** Asks `question` first, and then does `remove`, which may give a link to go on to. */
export function deleteButton(text, name, { question, warning, accept = "Delete" }, remove) {
  const work = async () => {
    const form = await dialog(
      question,
      () => (typeof warning === "string" ? h("p", {}, warning) : warning),
      accept,
    );
    return form && remove(form);
  };
  return actionButton(text, name, work, { class: "danger" });
}

/** A form's `onsubmit`. */
export const submitted = (work) => (event) => {
  event.preventDefault();
  work();
};

/** What is typed in a `searchBox`, without the spaces around it. */
export const searched = (name) => place().query[name]?.trim();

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

/**
 * How many `rows` of a list to show, which is `name` in the address, and a `button` for more. `footer` takes
 * the list's reply, and has that button if there are more.
 */
export function showMore(name, step) {
  const rows = Math.max(Math.floor(place().query[name]) || 0, step);
  const onclick = () => replace(linkWith({ [name]: 2 * rows }));
  const button = h("button", { key: name, type: "button", onclick }, "Show more");
  const footer = ({ items, next, total = 0 }) =>
    (next || total > items.length) &&
    row(button, total > 0 && note(`${whole(items.length)} of ${whole(total)}`));
  return { rows, button, footer };
}

/** Draws the replies of `loads` once all are there. Until then it says why not, and any trouble since. */
export function whenLoaded(loads, draw) {
  const error = loads.find((load) => load.error)?.error;
  const trouble = error && failure(error.isPassing ? `${error.message} Trying again.` : error.message);
  if (loads.every(({ data }) => data !== undefined)) return [trouble, draw(...loads.map(({ data }) => data))];
  return trouble || h("p", { class: "note", role: "status" }, "Loading…");
}
