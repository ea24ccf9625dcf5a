// What views read from the service. A reply is held under the call that asked for it, and only while the page
// still makes that call. So a late reply cannot be drawn under another name.

import { send, url, withBody } from "./api.js";
import { kept, redraw } from "./drawing.js";

const [FIRST_RETRY_MILLISECONDS, LAST_RETRY_MILLISECONDS] = [500, 8000];
const MAX_PAGE = 5000;

const loads = new Set();

class Load {
  /** The reply, or undefined before there is one. */
  data;
  /** Why the last call failed. If that may pass, `data` stays and the call is made again. */
  error = null;
  /** When `data` came, in milliseconds. */
  loadedAt = null;
  #wanted;
  #answered = null;
  #running = null;
  #timer;
  #failures = 0;

  /** Whether `data` is that of an earlier query, with `gradual`. */
  get isStale() {
    return this.data !== undefined && this.#answered !== this.#wanted.name;
  }

  get isFixed() {
    return this.#wanted.fixed;
  }

  want(call) {
    const isNew = call.name !== this.#wanted?.name;
    this.#wanted = call;
    if (isNew && !this.#running) this.run();
    return this;
  }

  async run() {
    this.stop();
    const [{ name, read }, running] = [this.#wanted, (this.#running = new AbortController())];
    const { data, error = null } = await read(running.signal).then(
      (reply) => ({ data: reply }),
      (failure) => ({ error: failure }),
    );
    if (running.signal.aborted) return;
    [this.#running, this.error] = [null, error];
    this.#failures = error ? this.#failures + 1 : 0;
    if (!error?.isPassing) [this.data, this.loadedAt, this.#answered] = [data, Date.now(), name];
    redraw();
    if (name !== this.#wanted.name) this.run();
    else if (this.#delay) this.#timer = setTimeout(() => this.run(), this.#delay);
  }

  get #delay() {
    if (!this.error) return this.#wanted.every?.(this.data);
    const backoff = FIRST_RETRY_MILLISECONDS * 2 ** (this.#failures - 1);
    return this.error.isPassing && Math.min(backoff, LAST_RETRY_MILLISECONDS);
  }

  stop() {
    clearTimeout(this.#timer);
    this.#running?.abort();
  }

  remove() {
    this.stop();
    loads.delete(this);
  }
}

/** The last page, with the items of all of them. */
async function pages(path, query, rows, signal) {
  let page = { items: [] };
  do {
    const { items, next: cursor } = page;
    page = await send(path, { ...query, limit: Math.min(rows - items.length, MAX_PAGE), cursor }, { signal });
    page.items = items.concat(page.items);
  } while (page.next && page.items.length < rows);
  return page;
}

/**
 * Reads from the API while the page is drawn, and has it drawn again when the reply comes.
 *
 * - `rows`: follows a list's pages for this many items, which may be Infinity. `next` tells if there are more.
 * - `every`: gets the reply, and returns the milliseconds until it is read again, or 0.
 * - `gradual`: a name for a call whose query changes with a drag or with typing. The earlier reply stays until
 *   the next, and one call is made at a time. Calls share this only with the same name and path.
 * - `fixed`: no write changes the reply, so `reload` leaves it.
 * - `body`: makes it a POST, for a call that stores nothing.
 */
export function load(path, query = {}, { rows, every, gradual, fixed, body } = {}) {
  const posted = body && withBody("POST", body);
  const name = [url(path, query), rows, posted?.body].join(" ");
  const read = (signal) =>
    rows ? pages(path, query, rows, signal) : send(path, query, { ...posted, signal });
  const held = kept(gradual ? ["load", url(path), gradual] : ["load", name], () => new Load());
  loads.add(held);
  return held.want({ name, read, every, fixed });
}

/** Reads again all that is on screen. Calls under way are dropped, as they may be from before a write. */
export const reload = () => Promise.all([...loads].filter((each) => !each.isFixed).map((each) => each.run()));
