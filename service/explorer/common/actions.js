// What a person asks to have done: a write, or a download.

import { go, place } from "./address.js";
import { redraw } from "./drawing.js";
import { reload } from "./loading.js";

const underWay = new Set();
let failure = null;

const path = () => JSON.stringify(place().path);

export const isUnderWay = (name) => underWay.has(name);
export const dismissProblem = () => (failure = null);

/** It stays where it was first shown: elsewhere it would seem to be about something else. */
export function problem() {
  if (failure?.shownAt !== path()) dismissProblem();
  return failure?.message;
}

/**
 * Runs `work`, unless work of that name is under way, and shows its failure. It may return a link, which is
 * followed if the person is still where they asked. Unless it `onlyReads`, it is under way until all that is
 * on screen has been read again.
 */
export async function act(name, work, { onlyReads = false } = {}) {
  if (underWay.has(name)) return;
  const askedAt = path();
  underWay.add(name);
  failure = null;
  redraw();
  try {
    const href = await work();
    if (typeof href === "string" && path() === askedAt) go(href);
  } catch (error) {
    failure = { message: error.message, shownAt: path() };
  }
  redraw();
  // After the drawing, so that what a new address no longer shows is not read.
  await null;
  if (!onlyReads) await reload();
  underWay.delete(name);
  redraw();
}
