// One table being cleaned. It begins as a `dedup` model. The first answer or setting starts a feed from that
// model, since only a feed can change.

import { link, place } from "../common/address.js";
import { erase, put, send } from "../common/api.js";

/** While a feed is regrouping. */
export const POLL_MILLISECONDS = 1000;
const DEFAULT_THRESHOLD = 0.5;
const LONGEST_TITLE = 100;

// It ends a feed's name, so that two files of one name never share a feed.
const markOf = (modelId) => ` ${modelId.slice(-8)}`;

export const isStartedHere = ({ name, model }) => Boolean(model) && name.endsWith(markOf(model));
export const feedTitle = (feed) =>
  isStartedHere(feed) ? feed.name.slice(0, -markOf(feed.model).length) : feed.name;

/** Resolves to null if the service refuses with one of these statuses. */
const unless = (call, ...statuses) =>
  call.catch((error) => (statuses.includes(error.status) ? null : Promise.reject(error)));

class Work {
  link(tab, query) {
    return link(["duplicates", ...this.path, ...(tab ? [tab] : [])], query);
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
    const { id, name, params, summary } = model;
    Object.assign(this, { path: ["models", id], title: name ?? id, model: id, settings: params });
    Object.assign(this, { records: summary.rows, entities: summary.clusters, idField: dataset.id_field });
    this.columns = dataset.columns.map((column) => column.name).filter((each) => each !== this.idField);
    this.successor = feed && new FeedWork(feed);
  }

  static searchForFeed(id) {
    return { search: markOf(id) };
  }

  async #startFeed() {
    const name = [...this.title.replaceAll("/", "-")].slice(0, LONGEST_TITLE).join("") + markOf(this.model);
    // A column `id` with repeats does not name the records, and must not clash with what does.
    let spare = "id";
    while (this.columns.some((column) => column.toLowerCase() === spare)) spare = `row_${spare}`;
    // A second PUT would set the threshold back.
    const started = await unless(send(["feeds", name]), 404);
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
  if (feed) await unless(erase(["feeds", feed.name]), 404);
  if (!model) return;
  const found = await unless(send(["models", model]), 404);
  if (found) await erase(["models", model]);
  if (found && withFile) await unless(erase(["datasets", found.dataset]), 404);
}
