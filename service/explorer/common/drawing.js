// Draws the page again after every event and reply, and holds what must outlast one drawing.

import { reconcile } from "./dom.js";

const held = new Map();
let asked = new Set();
let draw,
  isDue = false;

export function start(root, page) {
  const listen = (handler) => (event) => {
    redraw();
    handler(event);
  };
  draw = () => {
    [isDue, asked] = [false, new Set()];
    reconcile(root, page(), listen);
    for (const [key, thing] of held) {
      if (asked.has(key)) continue;
      held.delete(key);
      thing.remove?.();
    }
  };
  redraw();
}

export function redraw() {
  if (!isDue) queueMicrotask(draw);
  isDue = true;
}

/**
 * An object, such as a chart or a form that is being filled in, that lasts while each drawing asks for it.
 * Then its `remove` is called. `key` is a list that names all that it belongs to.
 */
export function kept(key, create) {
  const name = JSON.stringify(key.map(String));
  asked.add(name);
  if (!held.has(name)) held.set(name, create());
  return held.get(name);
}

/** Calls `handler` for an event of the window, while each drawing asks for it. */
export function onWindow(type, handler) {
  kept(["window", type], () => {
    const listener = {
      handleEvent(event) {
        redraw();
        listener.handler(event);
      },
      remove: () => removeEventListener(type, listener),
    };
    addEventListener(type, listener);
    return listener;
  }).handler = handler;
}

/** The time now. The page is drawn each second while it asks for this. */
export function clock() {
  kept(["clock"], () => {
    const timer = setInterval(redraw, 1000);
    return { remove: () => clearInterval(timer) };
  });
  return Date.now();
}
