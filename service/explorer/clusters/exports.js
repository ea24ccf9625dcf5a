// What can be taken away: the labels, and the calls that give them.

import { download, hasKey, send, toJson, url } from "../common/api.js";
import { dialog } from "../common/dialogs.js";
import { h } from "../common/dom.js";
import { actionButton, note } from "../common/parts.js";
import { switched } from "./aliases.js";

const OF_A_FIT = [
  ...["dataset", "algorithm", "params", "distance", "weight_field"],
  ...["group_by", "order_by", "neighbors", "reduce"],
];

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const labels = (reference, cut) => [["models", reference, "labels"], { ...cut, format: "csv" }];

async function downloadLabels({ model, alias, reference, shownCut }) {
  if (alias && (await send(["aliases", alias])).model !== model.id)
    throw new Error(`${switched(reference)} Reload the page.`);
  await download("labels.csv", ...labels(reference, shownCut));
}

/** The key itself is never copied. */
async function copyCurl(result) {
  const curl = hasKey() ? 'curl -H "Authorization: Bearer $ISOPLETH_API_KEY"' : "curl";
  const fit = Object.fromEntries(OF_A_FIT.map((name) => [name, result.model[name] ?? undefined]));
  const call = `${curl} ${quoted(url(...labels(result.reference, result.cut)))}`;
  const headers = "-H 'Content-Type: application/json' -H 'Prefer: wait=60'";
  const again = `${curl} ${quoted(url(["models"]))} ${headers} \\\n  -d ${quoted(toJson(fit))}`;
  // Browsers open the clipboard only to pages on localhost or HTTPS.
  const isCopied = await navigator.clipboard?.writeText(call).then(
    () => true,
    () => false,
  );
  await dialog("The same from a shell", () => [
    h("pre", {}, `# The labels under this cut\n${call}\n\n# The fit that made the model\n${again}`),
    note(isCopied ? "The first call is on the clipboard." : "Select a call to copy it."),
  ]);
}

export const exportButtons = (result) => [
  actionButton("Download labels", "labels", () => downloadLabels(result), { onlyReads: true }),
  actionButton("Copy curl", "curl", () => copyCurl(result), { onlyReads: true }),
];
