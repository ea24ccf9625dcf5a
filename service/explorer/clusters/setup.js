// The form that says how to fit a dataset. It shows a draft, and the draft is what is sent.

import { act, isUnderWay } from "../common/actions.js";
import { link } from "../common/address.js";
import { send, toJson, withBody } from "../common/api.js";
import { h } from "../common/dom.js";
import { kept } from "../common/drawing.js";
import { titleOf } from "../common/format.js";
import { load } from "../common/loading.js";
import { optionInputs } from "../common/options.js";
import { note, section, select, submitted } from "../common/parts.js";
import { distanceEditor } from "./distance.js";
import { modelLink } from "./library.js";

const FIELD_ROLES = {
  weight_field: "Each record counts as this many copies",
  group_by: "Rows with the same value form one record",
  order_by: "Orders the rows of a group",
};
const SETTINGS = [...Object.keys(FIELD_ROLES), "neighbors", "reduce"];

/** The fits sent from this tab, by model id. Unlike a model, a fit still says what was left automatic. */
const sentFits = new Map();

/** A null `distance` is the automatic one. */
function draftOf(dataset, model = {}) {
  const start = structuredClone(sentFits.get(model.id) ?? model);
  const given = (values) => Object.fromEntries(Object.entries(values ?? {}).filter(([, it]) => it !== null));
  return {
    name: model.name ?? dataset.name ?? "",
    algorithm: start.algorithm ?? "hdbscan",
    params: given(start.params),
    distance: Array.isArray(start.distance) ? start.distance : null,
    ignore: start.ignore ?? [],
    ...Object.fromEntries(SETTINGS.map((name) => [name, start[name] ?? null])),
    align_with: "",
  };
}

/** A fit's settings, without its parameters. `dedup` takes no distance, so it has only its algorithm. */
function settingsOf(draft) {
  const { algorithm, distance, ignore } = draft;
  if (algorithm === "dedup") return { algorithm };
  const comparing = distance ? { distance } : ignore.length > 0 && { ignore };
  const set = SETTINGS.filter((name) => draft[name]).map((name) => [name, draft[name]]);
  return { algorithm, ...comparing, ...Object.fromEntries(set) };
}

/** Resolves to the new model's link. A fit that is sent again with the same `key` is made once. */
export async function startFit(fit, key) {
  const model = await send(["models"], {}, withBody("POST", fit, key && { "Idempotency-Key": key }));
  sentFits.set(model.id, fit);
  return modelLink(model);
}

async function fitDraft(dataset, draft) {
  const fit = structuredClone({
    dataset: dataset.id,
    name: draft.name.trim() || null,
    params: draft.params,
    ...settingsOf(draft),
    align_with: (draft.algorithm !== "dedup" && draft.align_with.trim()) || undefined,
  });
  // The service may have taken a fit whose reply was lost.
  if (draft.unanswered?.text !== toJson(fit)) {
    draft.unanswered = { text: toJson(fit), key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  }
  const href = await startFit(fit, draft.unanswered.key);
  draft.unanswered = null;
  return href;
}

/** The distance that the service would choose. Of the parameters, only a choice such as a linkage bears on it. */
function loadAutomatic(dataset, draft, method) {
  const isChoice = ([name, value]) =>
    (method.params[name].anyOf ?? [method.params[name]]).some((kind) => kind.enum?.includes(value));
  const body = {
    ...settingsOf(draft),
    params: Object.fromEntries(Object.entries(draft.params).filter(isChoice)),
  };
  return load(["datasets", dataset.id, "check"], {}, { body, gradual: "automatic", fixed: true });
}

const textInput = (label, draft, name, properties) =>
  h(
    "label",
    {},
    label,
    h("input", { ...properties, value: draft[name], oninput: ({ target }) => (draft[name] = target.value) }),
  );

function moreSettings(catalog, columns, draft) {
  const choice = (name, title, choices, value, choose) =>
    h("label", { title }, name, select({ ariaLabel: name }, choices, value ?? "", choose));
  const names = [["", "none"], ...columns.map(({ name }) => name)];
  const roles = Object.entries(FIELD_ROLES).map(([role, title]) =>
    choice(role, title, names, draft[role], (name) => (draft[role] = name || null)),
  );
  const { method, ...options } = catalog.reduce;
  const reduce = (name) => (draft.reduce = name ? { method: name } : null);
  const search = (name) => (draft.neighbors = name);
  const applies = ([, { description }]) => draft.reduce.method === "umap" || !description.startsWith("umap:");
  const alignment = { placeholder: "@alias", title: "Keeps the numbers and names of its clusters" };
  const inputs = () => [
    h(
      "div",
      { class: "fields" },
      roles,
      choice(
        "neighbors",
        "The search for neighbours",
        ["exact", "approximate"],
        draft.neighbors ?? "exact",
        search,
      ),
      textInput("align_with", draft, "align_with", alignment),
      choice(
        "reduce",
        "Fewer dimensions first",
        [["", "none"], ...method.enum],
        draft.reduce?.method,
        reduce,
      ),
    ),
    draft.reduce && optionInputs(Object.fromEntries(Object.entries(options).filter(applies)), draft.reduce),
  ];
  const inUse = [...SETTINGS, "align_with"].filter((name) => draft[name] && draft[name] !== "exact");
  const ontoggle = ({ target }) => (draft.showsMore = target.open);
  const summary = h("summary", {}, "More settings", inUse.length > 0 && `: ${inUse.join(", ")}`);
  return h("section", {}, h("details", { ontoggle }, summary, draft.showsMore && inputs()));
}

/** With a `model`, the form begins as that model was fitted. */
export function setupForm(catalog, dataset, model) {
  const key = model?.id ?? dataset.id;
  const draft = kept(["draft", key], () => draftOf(dataset, model));
  const method = catalog.algorithms.find(({ name }) => name === draft.algorithm);
  const columns = dataset.columns.filter(({ name }) => name !== dataset.id_field);
  const algorithms = catalog.algorithms.map(({ name }) => name);
  const choose = (algorithm) => Object.assign(draft, { algorithm, params: {} });
  const onsubmit = submitted(() => act("fit", () => fitDraft(dataset, draft)));
  const source = h("a", { href: link(["clusters", "datasets", dataset.id]) }, titleOf(dataset));
  return h(
    "form",
    { key, ariaLabel: "Fit", onsubmit },
    section(
      "Method",
      model && note("Another fit of ", source),
      select({ ariaLabel: "Algorithm" }, algorithms, draft.algorithm, choose),
      note(method.summary),
      optionInputs(method.params, draft.params),
    ),
    draft.algorithm !== "dedup" && [
      distanceEditor(
        catalog.metrics,
        columns,
        draft,
        !draft.distance && loadAutomatic(dataset, draft, method),
      ),
      moreSettings(catalog, columns, draft),
    ],
    h(
      "footer",
      { key: "footer", class: "fields" },
      textInput("Name of the new model", draft, "name", { maxLength: 200 }),
      h("button", { class: "primary", ariaDisabled: isUnderWay("fit") }, "Fit"),
    ),
  );
}
