// What a model's address holds after the `?`: a cut, as the API takes it, and what is chosen under that cut.

import { go, link, linkWith, place } from "../common/address.js";

const NOT_OF_THE_CUT = ["label", "node", "search", "clusters", "members"];

/** Empty for the model's own cut, or the alias's. */
export const askedCut = () =>
  Object.fromEntries(Object.entries(place().query).filter(([name]) => !NOT_OF_THE_CUT.includes(name)));

/** Labels and nodes are those of one cut, so another begins with nothing chosen. */
export const cutLink = (cut) => link(place().path, { ...cut, search: place().query.search });

/** `{label}` for a cluster, `{node}` for a branch, or null. */
export function chosen() {
  const name = ["label", "node"].find((each) => place().query[each]);
  return name ? { [name]: Number(place().query[name]) } : null;
}

export const choiceLink = (choice) => linkWith({ label: null, node: null, members: null, ...choice });

export function choose(choice) {
  if (choiceLink(choice) !== linkWith({})) go(choiceLink(choice));
}
