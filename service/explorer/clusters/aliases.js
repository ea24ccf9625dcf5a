// Publishes a model and its cut as an alias, and names its clusters, which the alias keeps.

import { link, place } from "../common/address.js";
import { erase, patch, put, send, toJson, unlessGone } from "../common/api.js";
import { confirmed, dialog } from "../common/dialogs.js";
import { h } from "../common/dom.js";
import { load } from "../common/loading.js";
import { actionButton, deleteButton, note } from "../common/parts.js";
import { nameField } from "./stored.js";

const ALIAS_FIELD = {
  name: "alias",
  required: true,
  maxLength: 64,
  pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]*",
  title: "Letters, digits, dots, hyphens and underscores",
};

export const aliasLink = (name) =>
  h(
    "a",
    { class: "badge", href: link(["clusters", `@${name}`]), ariaCurrent: place().path[1] === `@${name}` },
    `@${name}`,
  );

export const switched = (reference) => `${reference} has been switched to another model.`;
export const isOfAnother = ({ id }, { data }) => (data?.model ?? id) !== id;

/** Reads through the alias, to get its names. A reply from another model than that on screen is an error. */
export function loadNamed({ model, reference, shownCut }, what, query, options) {
  const loaded = load(["models", reference, what], { ...shownCut, ...query }, options);
  return isOfAnother(model, loaded)
    ? { error: new Error(`${switched(reference)} Reload the page.`) }
    : loaded;
}

const hasOwnCut = ({ cut }) => Object.keys(cut).length > 0;
const readAlias = (name) => unlessGone(send(["aliases", name]));

/** The alias that the result was opened by, as it is now. Its labels must still be those on screen. */
async function unchangedAlias({ model, alias, reference, view }) {
  const [stored, now] = await Promise.all([send(["aliases", alias]), send(["models", reference, "view"])]);
  if (stored.model === model.id && toJson(now.cut) === toJson(view.cut)) return stored;
  throw new Error(`Someone has changed the model or the cut of ${reference}. Nothing was saved.`);
}

/** The body of a PUT that publishes what is on screen. If an alias is open, its names are copied. */
async function settingsOf(result) {
  const { model, alias, reference, cut, view } = result;
  if (alias && !hasOwnCut(result)) return { model: reference, cut: (await unchangedAlias(result)).cut };
  const source = alias && (await readAlias(alias))?.model === model.id ? reference : model.id;
  // `auto` and the model's own cut are stored unresolved, so that the next model chooses its own.
  const isOpenEnded = !hasOwnCut(result) || toJson(cut) === toJson({ cut: "auto" });
  return { model: source, cut: isOpenEnded ? cut : view.cut };
}

/** What the callers of an alias would notice, if anything. */
function changeTo(earlier, { model, alias }, cut) {
  if (earlier.model !== model.id) return "It has another model now. Its callers will get this one at once.";
  if (alias && alias !== earlier.name) return "Its cut and names will be replaced by those on screen.";
  const names = "A cluster keeps its name only if it holds much the same records.";
  return toJson(earlier.cut) !== toJson(cut) && `Its callers will get the cut on screen at once. ${names}`;
}

/** Resolves to the alias, or to null if the person declines to change one that is in use. */
async function publish(result, name) {
  const [earlier, settings] = await Promise.all([readAlias(name), settingsOf(result)]);
  const change = earlier && changeTo(earlier, result, settings.cut);
  if (change && !(await confirmed(`Change @${name}?`, change, "Change it"))) return null;
  return put(["aliases", name], settings);
}

const aliasField = ({ alias, model }) => nameField("Alias", alias ?? model.aliases[0], ALIAS_FIELD);

function publishedLink(name) {
  const { label, node, search } = place().query;
  return link(["clusters", `@${name}`], { label, node, search });
}

export function publishButton(result) {
  const work = async () => {
    const advice = note(
      "Programs call this model, with the cut on screen, as @alias. It can be switched later.",
    );
    const form = await dialog("Publish as an alias", () => [advice, aliasField(result)], "Publish");
    const alias = form && (await publish(result, form.get("alias")));
    return alias && publishedLink(alias.name);
  };
  return actionButton("Publish", "alias", work, { disabled: !result.view || result.isStale });
}

export function nameButton(result, label, name) {
  const isPublished = result.alias && !hasOwnCut(result);
  const advice = note("Names are kept in an alias, with the cut on screen. Programs get them through it.");
  const content = () => [nameField("Name", name), !isPublished && [aliasField(result), advice]];
  const work = async () => {
    const form = await dialog("Name the cluster", content, "Save");
    const alias = form && (await (isPublished ? unchangedAlias(result) : publish(result, form.get("alias"))));
    if (!alias) return null;
    const cluster_names = { [label]: form.get("name").trim() || null };
    await patch(["aliases", alias.name], { cluster_names, if_model: alias.model, if_cut: alias.cut });
    return isPublished ? null : publishedLink(alias.name);
  };
  return actionButton("Name", "alias", work);
}

export function removeAliasButton({ model, alias, reference }) {
  const warning = "Calls to it will fail, and its names for the clusters will be lost. The model stays.";
  const asked = { question: `Remove ${reference}?`, warning, accept: "Remove" };
  const remove = () => erase(["aliases", alias]).then(() => link(["clusters", model.id]));
  return deleteButton("Remove alias", "alias", asked, remove);
}
