// The address is the page's state: #VIEW/SEGMENT/…?name=value. Views are drawn from it, and change it.

import { redraw } from "./drawing.js";

// Rewriting the address slows a drag, and browsers limit how often it is done. So it waits for a rest this long.
const REWRITE_MILLISECONDS = 350;

let current = parsed(location.hash);
let pause = null;

function parsed(hash) {
  const [path, ...query] = hash.slice(1).split("?");
  // Unlike decodeURIComponent, this does not throw on a stray percent sign.
  const decoded = (text) => new URLSearchParams(`_=${text.replace(/[+&]/g, encodeURIComponent)}`).get("_");
  return {
    path: path.split("/").map(decoded),
    query: Object.fromEntries(new URLSearchParams(query.join("?"))),
  };
}

/** A query string, without the names that have no value. */
export const queryText = (query) =>
  String(new URLSearchParams(Object.entries(query).filter(([, value]) => (value ?? "") !== "")));

/** `{path, query}`, all of it text. */
export const place = () => current;

export function link(path, query = {}) {
  const text = queryText(query);
  return `#${path.map(encodeURIComponent).join("/")}${text && `?${text}`}`;
}

/** A link to this place, with some of its query changed. Null takes a name out. */
export const linkWith = (changes) => link(current.path, { ...current.query, ...changes });

/** Goes to a link, as a click on it would. */
export function go(href) {
  rewrite();
  history.pushState(null, "", href);
  arrive();
}

/** Goes to a link in place of this one, so that Back skips it: for a drag, or for typing. */
export function replace(href) {
  current = parsed(href);
  redraw();
  if (!pause) return rewrite();
  clearTimeout(pause);
  pause = setTimeout(rewrite, REWRITE_MILLISECONDS);
}

/** Loads the page anew at what is on screen, which the address may not hold yet. */
export function reloadPage() {
  rewrite();
  location.reload();
}

function rewrite() {
  clearTimeout(pause);
  pause = null;
  if (linkWith({}) === written()) return;
  history.replaceState(null, "", linkWith({}));
  pause = setTimeout(rewrite, REWRITE_MILLISECONDS);
}

function written() {
  const { path, query } = parsed(location.hash);
  return link(path, query);
}

function arrive() {
  clearTimeout(pause);
  [current, pause] = [parsed(location.hash), null];
  redraw();
}

// This comes at once for a link, Back or a typed address; `hashchange` may come after a rewrite.
addEventListener("popstate", arrive);
// So that Back from a link returns to what was on screen.
addEventListener("click", ({ target }) => target.closest("a") && rewrite(), { capture: true });
