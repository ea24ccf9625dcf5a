// Calls the service, and asks for a key when it wants one.

import { byId } from "./dom.js";

const KEY = "isopleth-key";
let asking = null;

export const hasKey = () => Boolean(sessionStorage.getItem(KEY));

/** Resolves to whether a key was given. Calls that are refused together share one dialog. */
export function askForKey() {
  asking ??= new Promise((resolve) => {
    const dialog = byId("key-dialog");
    dialog.returnValue = "";
    dialog.onclose = () => {
      if (dialog.returnValue) sessionStorage.setItem(KEY, byId("key").value.trim());
      byId("key").value = "";
      asking = null;
      resolve(Boolean(dialog.returnValue));
    };
    dialog.showModal();
  });
  return asking;
}

/** `path` is a list of the segments after /v1. */
export function address(path, query = {}) {
  const url = new URL(["v1", ...path.map(encodeURIComponent)].join("/"), document.baseURI);
  url.search = new URLSearchParams(Object.entries(query).filter(([, value]) => (value ?? "") !== ""));
  return url.href;
}

export async function send(path, query, options = {}) {
  const key = sessionStorage.getItem(KEY);
  const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
  const reply = await fetch(address(path, query), { ...options, headers }).catch(() => {
    throw new Error("The service cannot be reached.");
  });
  if (reply.ok) return reply;
  if (reply.status === 401) {
    byId("key-title").textContent = key ? "That key was not accepted" : "This service needs an API key";
    if (key !== sessionStorage.getItem(KEY) || (await askForKey())) return send(path, query, options);
  }
  const problem = await reply.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The service answered ${reply.status}.`);
}

export const get = async (path, query) => (await send(path, query)).json();

const writing = (method) => async (path, body) => {
  const options = { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await send(path, {}, options)).json();
};
export const post = writing("POST");
export const put = writing("PUT");

/** The items of every page. */
export async function all(path, query = {}) {
  const items = [];
  let cursor = null;
  do {
    const page = await get(path, { limit: 5000, ...query, cursor });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}
