// Modal dialogs.

import { h } from "./dom.js";
import { redraw } from "./drawing.js";

const open = new Set();
let opened = 0;

/** Shows what `content` describes. Resolves to its form's data if `accept` is pressed, or else to null. */
export function dialog(title, content, accept) {
  const { promise, resolve } = Promise.withResolvers();
  const id = `dialog-${++opened}`;
  const onclose = ({ target }) => {
    open.delete(draw);
    resolve(target.returnValue ? new FormData(target.firstChild) : null);
  };
  const close = ({ target }) => target.closest("dialog").close();
  const buttons = [
    accept && h("button", { class: "primary", value: "accepted" }, accept),
    h("button", { type: "button", onclick: close }, accept ? "Cancel" : "Close"),
  ];
  const draw = () =>
    h(
      "dialog",
      { key: id, id, ariaLabel: title, onclose },
      h("form", { method: "dialog" }, h("h2", {}, title), content(), h("div", { class: "row" }, buttons)),
    );
  open.add(draw);
  redraw();
  queueMicrotask(() => document.getElementById(id).showModal());
  return promise;
}

export const confirmed = async (title, text, accept) =>
  Boolean(await dialog(title, () => h("p", {}, text), accept));

export const openDialogs = () => [...open].map((draw) => draw());
