// Renames and deletes a model or a dataset. `kind` is "models" or "datasets".

import { erase, patch } from "../common/api.js";
import { confirmed, dialog } from "../common/dialogs.js";
import { h } from "../common/dom.js";
import { actionButton } from "../common/parts.js";

const LONGEST_NAME = 200;
const NOUNS = { models: "model", datasets: "dataset" };

export const titleOf = ({ name, id }) => name || id;

/** For a dialog, whose form has its text as `name`. */
export const nameField = (label, text, properties = {}) =>
  h(
    "label",
    { class: "stack" },
    label,
    h("input", { name: "name", defaultValue: text ?? "", maxLength: LONGEST_NAME, ...properties }),
  );

export function renameButton(kind, item) {
  const rename = async () => {
    const form = await dialog(`Rename the ${NOUNS[kind]}`, () => nameField("Name", item.name), "Save");
    if (form) await patch([kind, item.id], { name: form.get("name").trim() || null });
  };
  return actionButton("Rename", `rename ${item.id}`, rename);
}

/** `next` is where to go once it is gone. */
export function deleteButton(kind, item, next) {
  const remove = async () => {
    const warning = `${titleOf(item)} will be deleted for everyone. This cannot be undone.`;
    if (!(await confirmed(`Delete the ${NOUNS[kind]}?`, warning, "Delete"))) return null;
    await erase([kind, item.id]);
    return next;
  };
  return actionButton("Delete", `delete ${item.id}`, remove, { class: "danger" });
}
