// Renames and deletes a model or a dataset. `kind` is "models" or "datasets".

import { erase, patch } from "../common/api.js";
import { dialog } from "../common/dialogs.js";
import { h } from "../common/dom.js";
import { titleOf } from "../common/format.js";
import { actionButton, deleteButton } from "../common/parts.js";

const MAX_NAME_LENGTH = 200;
const NOUNS = { models: "model", datasets: "dataset" };

/** For a dialog, whose form has its text as `name`. */
export const nameField = (label, text, properties = {}) =>
  h(
    "label",
    { class: "stack" },
    label,
    h("input", { name: "name", defaultValue: text ?? "", maxLength: MAX_NAME_LENGTH, ...properties }),
  );

export function renameButton(kind, item) {
  const rename = async () => {
    const form = await dialog(`Rename the ${NOUNS[kind]}`, () => nameField("Name", item.name), "Save");
    if (form) await patch([kind, item.id], { name: form.get("name").trim() || null });
  };
  return actionButton("Rename", `rename ${item.id}`, rename);
}

/** `next` is where to go once it is gone. */
export function discardButton(kind, item, next) {
  const question = `Delete the ${NOUNS[kind]}?`;
  const warning = `${titleOf(item)} will be deleted for everyone. This cannot be undone.`;
  const remove = () => erase([kind, item.id]).then(() => next);
  return deleteButton("Delete", `delete ${item.id}`, { question, warning }, remove);
}
