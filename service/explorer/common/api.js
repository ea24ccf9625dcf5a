// Calls the service, and asks for a key when it wants one.

import { queryText } from "./address.js";
import { dialog } from "./dialogs.js";
import { h } from "./dom.js";

const KEY = "isopleth-key";
let asking = null;

/** A refusal by the service. `status` is 0 if there was no reply. */
export class Refusal extends Error {
  constructor(status, { detail, code } = {}) {
    super(detail ?? (status ? `The service answered ${status}.` : "The service cannot be reached."));
    Object.assign(this, { status, code });
  }

  get isPassing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

export const hasKey = () => Boolean(sessionStorage.getItem(KEY));

/** Resolves to whether a key was given. Calls that are refused together share one dialog. */
export function askForKey(title) {
  const field = { type: "password", name: "key", ariaLabel: "Key", autocomplete: "off", pattern: "[ -~]*" };
  const advice = h("p", { class: "note" }, "It is kept in this tab until the tab is closed.");
  asking ??= dialog(title, () => [advice, h("input", field)], "Use this key").then((form) => {
    if (form) sessionStorage.setItem(KEY, form.get("key").trim());
    asking = null;
    return Boolean(form);
  });
  return asking;
}

/** `path` is a list of the segments after /v1. */
export function url(path, query = {}) {
  const address = new URL(["v1", ...path.map(encodeURIComponent)].join("/"), document.baseURI);
  address.search = queryText(query);
  return address.href;
}

// A whole number past 2^53, such as an id, is a BigInt: as a Number it would be rounded.
const exact = (_, value, { source } = {}) =>
  Math.abs(value) > Number.MAX_SAFE_INTEGER && /^-?\d+$/.test(source) ? BigInt(source) : value;
export const fromJson = (text) =>
  JSON.parse(text, /\b\d{16}/.test(text.replace(/\.\d+/g, "")) ? exact : null);
export const toJson = (value) =>
  JSON.stringify(value, (_, part) => (typeof part === "bigint" ? JSON.rawJSON(part) : part));

/** `options` are those of `fetch`. The body is read once, `as` "text" or "blob": each reading can take a frame. */
async function call(path, query, options, as) {
  const key = sessionStorage.getItem(KEY);
  const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
  const [reply, body] = await fetch(url(path, query), { ...options, headers })
    .then(async (answer) => [answer, await answer[answer.ok ? as : "text"]()])
    .catch(() => Promise.reject(new Refusal(0)));
  if (reply.ok) return body;
  if (reply.status === 401) {
    const title = key ? "That key was not accepted" : "This service needs an API key";
    if (key !== sessionStorage.getItem(KEY) || (await askForKey(title)))
      return call(path, query, options, as);
  }
  const problem = Promise.resolve(body).then(JSON.parse);
  throw new Refusal(reply.status, await problem.catch(() => ({})));
}

export async function send(path, query, options = {}) {
  const text = await call(path, query, options, "text");
  return text ? fromJson(text) : null;
}

/** The options of `send` for a JSON body. */
export const withBody = (method, body, headers) => ({
  method,
  headers: { "Content-Type": "application/json", ...headers },
  body: toJson(body),
});

/** Resolves to null if what the call names is not there. */
export const unlessGone = (reply) =>
  reply.catch((error) => (error.status === 404 ? null : Promise.reject(error)));

const writing = (method) => (path, body, query) => send(path, query, withBody(method, body));
export const post = writing("POST");
export const put = writing("PUT");
export const patch = writing("PATCH");
export const erase = (path, query) => send(path, query, { method: "DELETE" });

/** Through a call of our own, since a link could not carry the key. */
export async function download(name, path, query) {
  const href = URL.createObjectURL(await call(path, query, {}, "blob"));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
