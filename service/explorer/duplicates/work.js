// One table being cleaned. It begins as a `dedup` model. The first answer or setting starts a feed from that
// model, since only a feed can change.

import { link, place } from "../common/address.js";
import { erase, put, send, unlessGone } from "../common/api.js";
import { h } from "../common/dom.js";
import { titleOf } from "../common/format.js";

const DEFAULT_THRESHOLD = 0.5;
const MAX_TITLE_LENGTH = 100;

// The end of a feed's name. It comes from the model's id, so two files of one name never share a feed.
const markOf = (modelId) => ` ${modelId.slice(-8)}`;

export const isStartedHere = ({ name, model }) => Boolean(model) && name.endsWith(markOf(model));
export const feedTitle = (feed) =>
  isStartedHere(feed) ? feed.name.slice(0, -markOf(feed.model).length) : feed.name;

class Work {
  link(tab, query) {
    return link(["duplicates", ...this.path, ...(tab ? [tab] : [])], query);
  }

  recordLink(id, text = id) {
    return h("a", { href: this.link("record", { id }) }, text);
  }

  get threshold() {
    return this.settings.threshold ?? DEFAULT_THRESHOLD;
  }
}

export class FeedWork extends Work {
  constructor(feed) {
    super();
    const { name, columns, records, entities } = feed;
    Object.assign(this, { feed, path: ["feeds", name], title: feedTitle(feed), columns, records, entities });
    this.settings = { ...feed, fields: feed.fields ?? feed.compared };
    this.model = isStartedHere(feed) && feed.model;
  }

  /** Calls `write` with the feed's path. Resolves to a link to this place in the feed, with `query`. */
  async change(write, query) {
    const here = place();
    await write(this.path, this.feed);
    // Someone who has moved on meanwhile stays there.
    return query && place() === here ? this.link(here.path[3], query) : null;
  }
}

export class ModelWork extends Work {
  /** `feed` is the one that was started from it, if there is one. */
  constructor(model, dataset, feed) {
    super();
    const { id, params, summary } = model;
    Object.assign(this, { path: ["models", id], title: titleOf(model), model: id, settings: params });
    Object.assign(this, { records: summary.rows, entities: summary.clusters, idField: dataset.id_field });
    this.columns = dataset.columns.map((column) => column.name).filter((each) => each !== this.idField);
    this.successor = feed && new FeedWork(feed);
  }

  static searchForFeed(id) {
    return { search: markOf(id) };
  }

  async #startFeed() {
    const title = [...this.title.replaceAll("/", "-")].slice(0, MAX_TITLE_LENGTH).join("");
    const name = title + markOf(this.model);
    // A column `id` with repeats does not name the records, and must not clash with what does.
    let spare = "id";
    while (this.columns.some((column) => column.toLowerCase() === spare)) spare = `row_${spare}`;
    // A second PUT would set the threshold back.
    const started = await unlessGone(send(["feeds", name]));
    return started ?? put(["feeds", name], { model: this.model, id_field: this.idField ?? spare });
  }

  async change(write, query) {
    const here = place();
    const next = this.successor ?? new FeedWork(await this.#startFeed());
    await write(next.path, next.feed);
    return next.link(here.path[3], (place() === here && query) || place().query);
  }
}

/** Its feed, the model that it began as and, `withFile`, the dataset. */
export async function deleteWork({ feed, model }, withFile) {
  if (feed) await unlessGone(erase(["feeds", feed.name]));
  if (!model) return;
  const found = await unlessGone(send(["models", model]));
  if (found) await erase(["models", model]);
  if (!found || !withFile) return;
  await unlessGone(erase(["datasets", found.dataset])).catch((error) => {
    throw new Error(`The work is deleted, but its file is kept. ${error.message}`);
  });
}
