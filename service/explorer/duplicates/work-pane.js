// A feed or a model: what it holds, and its tabs.

import { link } from "../common/address.js";
import { h } from "../common/dom.js";
import { kept } from "../common/drawing.js";
import { count, titleOf, whole } from "../common/format.js";
import { fitPane, isRunning, loadModel } from "../common/jobs.js";
import { load, reload } from "../common/loading.js";
import { deleteButton, empty, row, whenLoaded } from "../common/parts.js";
import { answersPane } from "./answers.js";
import { latestChange } from "./changes.js";
import { downloadPane } from "./download.js";
import { groupsPane } from "./groups.js";
import { questionsPane } from "./questions.js";
import { recordPane } from "./record.js";
import { keptForm, settingsPane } from "./settings.js";
import { deleteWork, FeedWork, isStartedHere, ModelWork } from "./work.js";

const POLL_MILLISECONDS = 1000;
const TABS = new Map([
  ["", { title: "Groups", draw: groupsPane }],
  ["record", { draw: recordPane }],
  ["questions", { title: "Questions", draw: questionsPane }],
  ["answers", { title: "Answers", draw: answersPane }],
  ["settings", { title: "Rules", draw: settingsPane }],
  ["download", { title: "Download", draw: downloadPane }],
]);

function deleteWorkButton(work) {
  const loss = work.feed ? "Its groups, answers and rules" : "This result";
  const box = h("input", { type: "checkbox", name: "file", defaultChecked: true });
  const warning = [
    h("p", {}, `${loss} will be lost for everyone.`),
    work.feed && h("p", {}, "So will its records. A program that sends records to it will fail."),
    work.model && h("label", {}, box, " Delete the uploaded file too"),
  ];
  const remove = (form) => deleteWork(work, form.has("file")).then(() => link(["duplicates"]));
  return deleteButton("Delete", "delete", { question: `Delete ${work.title}?`, warning }, remove);
}

const heading = (work, ...facts) =>
  h("div", { class: "heading" }, h("div", {}, h("h2", {}, work.title), facts), deleteWorkButton(work));

/** A large feed regroups in a job. A question is not swapped under someone who is reading it. */
function regrouping({ feed }, tab) {
  const seen = kept(["regrouping", feed.name], () => ({}));
  if (seen.rebuild && !feed.rebuild && tab === "") queueMicrotask(reload);
  seen.rebuild = feed.rebuild;
  return feed.rebuild && h("p", { class: "note", role: "status" }, "Regrouping all records. You can go on.");
}

function opened(work, asked, query) {
  const { records, entities, successor } = work;
  // Unsaved rules outlast a look at another tab.
  keptForm(work);
  const tab = TABS.has(asked) ? asked : "";
  const current = TABS.get(tab).title ? tab : "";
  const tabLink = ([name, { title }]) =>
    title && h("a", { href: work.link(name), ariaCurrent: name === current && "page" }, title);
  const totals = [
    `${count(records, "record")}: `,
    h("b", {}, `${whole(entities)} distinct`),
    `, ${count(records - entities, "duplicate")}`,
  ];
  return [
    heading(work, h("p", { id: "totals" }, totals), work.feed && regrouping(work, tab)),
    h("nav", { ariaLabel: "Steps" }, [...TABS].map(tabLink)),
    successor &&
      h(
        "div",
        { class: "notice" },
        "This is the first result, without the answers and rules given since.",
        h("a", { href: successor.link(tab, query) }, "Open the latest"),
      ),
    TABS.get(tab).draw(work, query),
    latestChange(work),
  ];
}

function modelPane(model, tab, query) {
  const { id, algorithm, status, dataset } = model;
  if (algorithm !== "dedup") {
    const there = h("a", { href: link(["clusters", id]) }, "Open it in Clusters.");
    return empty(titleOf(model), "This model does not look for duplicates. ", there);
  }
  if (status !== "succeeded")
    return [fitPane(model), !isRunning(model) && row(deleteWorkButton({ title: titleOf(model), model: id }))];
  const feeds = load(["feeds"], ModelWork.searchForFeed(id));
  return whenLoaded([load(["datasets", dataset], {}, { fixed: true }), feeds], (file, { items }) => {
    const feed = items.find((each) => each.model === id && isStartedHere(each));
    return opened(new ModelWork(model, file, feed), tab, query);
  });
}

export function workPane(kind, id, tab, query) {
  const every = (feed) => (feed.rebuild ? POLL_MILLISECONDS : 0);
  const about = kind === "feeds" ? load([kind, id], {}, { every }) : loadModel(id);
  if (about.error?.status === 404)
    return empty("This work is gone", `There is no “${id}”. It may have been deleted.`);
  return whenLoaded([about], (found) =>
    kind === "feeds" ? opened(new FeedWork(found), tab, query) : modelPane(found, tab, query),
  );
}
