// What can be taken away: the labels, and the calls that give them.

import { address, hasKey, send } from "./api.js";
import { byId, make } from "./dom.js";

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const labels = (model, cut) => [["models", model.id, "labels"], { ...cut, format: "csv" }];

export const downloadLabels = (model, cut) => download("labels.csv", ...labels(model, cut));

/** Through a call of our own, since a link could not carry the key. */
export async function download(name, path, query) {
  const href = URL.createObjectURL(await (await send(path, query)).blob());
  make("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** The key itself is never copied. */
export async function copyCurl(model, cut) {
  const curl = hasKey() ? 'curl -H "Authorization: Bearer $ISOPLETH_API_KEY"' : "curl";
  const { dataset, algorithm, params, distance, group_by, order_by, neighbors, reduce } = model;
  const fit = { dataset, algorithm, params, distance, group_by, order_by, neighbors, reduce };
  const body = JSON.stringify(fit, (_, value) => value ?? undefined);
  const call = `${curl} ${quoted(address(...labels(model, cut)))}`;
  const headers = "-H 'Content-Type: application/json' -H 'Prefer: wait=60'";
  const again = `${curl} ${quoted(address(["models"]))} ${headers} \\\n  -d ${quoted(body)}`;
  byId("curl").textContent =
    `# The labels under this cut\n${call}\n\n# The fit that made the model\n${again}`;
  byId("curl-dialog").showModal();
  // Browsers open the clipboard only to pages on localhost or HTTPS.
  const copied = await navigator.clipboard?.writeText(call).then(
    () => true,
    () => false,
  );
  byId("copied").textContent = copied ? "The first call is on the clipboard." : "Select a call to copy it.";
}
