// The whole page, as a function of its address.

import { clustersView } from "./clusters/view.js";
import { dismissProblem, problem } from "./common/actions.js";
import { link, place, reloadPage } from "./common/address.js";
import { askForKey } from "./common/api.js";
import { openDialogs } from "./common/dialogs.js";
import { h } from "./common/dom.js";
import { start } from "./common/drawing.js";
import { watchDrops } from "./common/files.js";
import { duplicatesView } from "./duplicates/view.js";
import { monitorsView } from "./monitors/view.js";

const VIEWS = new Map([
  ["clusters", { title: "Clusters", draw: clustersView }],
  ["duplicates", { title: "Duplicates", draw: duplicatesView }],
  ["monitors", { title: "Monitors", draw: monitorsView }],
]);
// A view's tab leads back to where it was left.
const leftAt = new Map();

const currentView = () => (VIEWS.has(place().path[0]) ? place().path[0] : "clusters");

function header(current) {
  const tab = ([name, { title }]) =>
    h(
      "a",
      {
        href: (name !== current && leftAt.get(name)) || link([name]),
        ariaCurrent: name === current && "page",
      },
      title,
    );
  const changeKey = async () => (await askForKey("API key")) && reloadPage();
  return h(
    "header",
    {},
    h("h1", {}, h("img", { src: "explorer/icon.svg", alt: "", width: 24, height: 24 }), "Isopleth"),
    h("nav", { ariaLabel: "Views" }, [...VIEWS].map(tab)),
    h("a", { class: "quiet", href: "docs" }, "API"),
    h("button", { class: "quiet", onclick: changeKey }, "API key"),
  );
}

function page() {
  const [name, { path, query }] = [currentView(), place()];
  const within = path[0] === name ? path.slice(1) : [];
  leftAt.set(name, link([name, ...within], query));
  const dismiss = h("button", { class: "quiet", onclick: dismissProblem }, "Dismiss");
  return [
    header(name),
    h("main", { key: name, id: name }, VIEWS.get(name).draw(within, query)),
    problem() && h("div", { id: "problem", role: "alert" }, h("span", {}, problem()), dismiss),
    openDialogs(),
  ];
}

watchDrops(() => (currentView() === "duplicates" ? "duplicates" : "clusters"));
start(document.getElementById("page"), page);
