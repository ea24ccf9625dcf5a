// The first view: from a file to a fit, and from a model's id to its result.

import { all, get, post, send } from "./api.js";
import { byId, fill, guarded, make, turns } from "./dom.js";
import { watchFiles } from "./files.js";
import { Result } from "./result.js";
import { SAMPLES } from "./samples.js";
import { Setup } from "./setup.js";

const POLL_MILLISECONDS = 150;
const MODELS_LISTED = 50;
const UNDER_WAY = ["queued", "running"];

const beginWork = turns();
let catalog, setup, result, fitted;

const addressOf = ({ algorithm, status, id }) =>
  algorithm === "dedup" && status === "succeeded" ? `#duplicates/models/${id}` : `#clusters/${id}`;

function showWork(text, share) {
  const [label, bar] = byId("working").children;
  byId("working").hidden = !text;
  byId("fit").disabled = Boolean(text);
  byId("cancel").hidden = true;
  label.textContent = text;
  if (share) bar.value = share;
  else bar.removeAttribute("value");
}

/** Shows that `action` is under way. It gets `isCurrent`, which is false once newer work has begun. */
async function working(text, action) {
  const isCurrent = beginWork();
  showWork(text);
  try {
    return await action(isCurrent);
  } finally {
    if (isCurrent()) showWork("");
  }
}

function replaceResult(next) {
  result?.remove();
  result = next;
  byId("welcome").hidden = true;
  byId("preview").hidden = Boolean(next);
  byId("preview").replaceChildren();
  byId("result").hidden = !next;
}

const upload = (name, body, start = {}, reading = {}) =>
  working("Reading the data", async (isCurrent) => {
    // With no type, the service goes by the content. A browser's guess goes by the file's name.
    const options = { method: "POST", body: new Blob([body]) };
    const query = { ...reading, name: name.slice(0, 100) };
    const dataset = await (await send(["datasets"], query, options)).json();
    catalog ??= await get(["catalog"]);
    if (!isCurrent()) return false;
    replaceResult(null);
    location.hash = "#clusters";
    setup = new Setup(catalog, dataset, start);
    const [preview] = await Promise.all([setup.preview(), listModels()]);
    if (!isCurrent()) return false;
    byId("preview").replaceChildren(preview);
    if (!start.distance && start.algorithm !== "dedup") await setup.suggest();
    return isCurrent();
  });

/** Follows a job, with a button to cancel it. Null if newer work has begun, which leaves the job running. */
async function finished(model, isCurrent) {
  while (isCurrent() && UNDER_WAY.includes(model.status)) {
    showWork(model.status === "queued" ? "Queued" : "Fitting", model.progress);
    byId("cancel").onclick = guarded(() => post(["models", model.id, "cancel"]));
    byId("cancel").hidden = false;
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    model = await get(["models", model.id]);
  }
  if (!isCurrent()) return null;
  if (model.status === "succeeded") return model;
  await listModels();
  throw new Error(model.error?.detail ?? "The fit was cancelled.");
}

const fit = () =>
  working("Queued", async (isCurrent) => {
    const model = await finished(await post(["models"], setup.request), isCurrent);
    if (!model) return;
    fitted = model.id;
    location.hash = addressOf(model);
  });

const open = (id) =>
  working("Drawing", async (isCurrent) => {
    const model = await finished(await get(["models", id]), isCurrent);
    if (!model) return;
    if (model.algorithm === "dedup") return location.replace(addressOf(model));
    showWork("Drawing");
    catalog ??= await get(["catalog"]);
    const [dataset, next] = await Promise.all([get(["datasets", model.dataset]), Result.load(model)]);
    if (!isCurrent()) return;
    if (id === fitted && setup.dataset.id === dataset.id) setup.follow(model);
    else setup = new Setup(catalog, dataset, model);
    replaceResult(next);
    await next.show();
  });

async function listModels(chosen) {
  const models = (await all(["models"])).filter(({ status }) => ["succeeded", ...UNDER_WAY].includes(status));
  const choices = models
    .slice(-MODELS_LISTED)
    .reverse()
    .map((model) => {
      const time = new Date(model.created_at).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
      const state = UNDER_WAY.includes(model.status) ? model.status : time;
      return [addressOf(model), `${model.name ?? model.id.slice(-6)}, ${model.algorithm}, ${state}`];
    });
  fill(byId("models"), [["#clusters", "Open an earlier model"], ...choices], `#clusters/${chosen}`);
  byId("models").hidden = !models.length;
}

export async function showClusters(id) {
  await Promise.all([listModels(id), id && id !== result?.model.id && open(id)]);
}

watchFiles((file, reading) => upload(file.name, file, {}, reading));
for (const [name, sample] of Object.entries(SAMPLES)) {
  const onclick = guarded(async () => {
    byId("reading").hidden = true;
    if (await upload(name, JSON.stringify(sample.records()), sample.fit)) await fit();
  });
  byId("samples").append(make("button", { onclick }, name));
}
byId("models").onchange = ({ target }) => (location.hash = target.value);
byId("setup").onsubmit = (event) => {
  event.preventDefault();
  guarded(fit)();
};
