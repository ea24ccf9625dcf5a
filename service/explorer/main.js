// Shows the view that the address names: #clusters/MODEL, #duplicates/feeds/NAME or #monitors/NAME/KEY.

import { askForKey } from "./api.js";
import { showClusters } from "./clusters.js";
import { byId, guarded, report } from "./dom.js";
import { showMonitors } from "./monitors.js";
import { showDuplicates } from "./review.js";

const VIEWS = new Map([
  ["clusters", showClusters],
  ["duplicates", showDuplicates],
  ["monitors", showMonitors],
]);

const route = guarded(async () => {
  const [asked, ...rest] = location.hash.slice(1).split("/").map(decodeURIComponent);
  const name = VIEWS.has(asked) ? asked : "clusters";
  for (const view of VIEWS.keys()) byId(view).hidden = view !== name;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash.startsWith(`#${name}`) ? "page" : null;
    if (link.ariaCurrent && asked === name) link.hash = location.hash;
  }
  await VIEWS.get(name)(...rest);
});

byId("set-key").onclick = async () => {
  byId("key-title").textContent = "API key";
  if (await askForKey()) location.reload();
};
byId("problem").lastChild.onclick = () => report(null);
addEventListener("hashchange", route);
route();
