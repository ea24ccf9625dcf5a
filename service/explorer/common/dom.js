// Describes elements, and changes the page to match. What is still described stays the same element, so it
// keeps its focus and its scroll position. Text goes in as text nodes, and is never read as markup.

const isShown = (child) => child || child === 0 || child === 0n;
const flat = (children) => children.flat(Infinity).map((child) => (isShown(child) ? child : ""));
// By element: the properties that it was last given.
const given = new WeakMap();

/**
 * `properties` are the element's own, such as `ariaLabel` or `onclick`, and also `class`, `style` (an object)
 * and `key`. A child is a description, a text, a real element, a list of those, or false.
 *
 * Children are matched with the page's by `key`, or else by position. So a child that may be absent is
 * written `condition && child`, and lists that change have keys.
 */
export const h = (tag, properties = {}, ...children) => ({ tag, properties, children: flat(children) });

/** Makes `parent` hold `children`. `listen` wraps each handler. */
export function reconcile(parent, children, listen) {
  const keyOf = (node) => given.get(node)?.key;
  const present = [...parent.childNodes];
  const keyed = new Map(present.map((node) => [keyOf(node), node]));
  const unkeyed = present.filter((node) => keyOf(node) === undefined).values();
  const nodes = flat([children]).map((child) => {
    const key = child.properties?.key;
    const earlier = key === undefined ? unkeyed.next().value : keyed.get(key);
    keyed.delete(key);
    return updated(earlier, child, listen);
  });
  const wanted = new Set(nodes);
  for (const node of present) if (!wanted.has(node)) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function updated(node, child, listen) {
  if (child instanceof Node) return child;
  if (!child.tag) {
    if (!(node instanceof Text)) return new Text(child);
    if (node.data !== String(child)) node.data = child;
    return node;
  }
  const { tag, properties, children } = child;
  const element = given.has(node) && node.localName === tag ? node : document.createElement(tag);
  const before = given.get(element) ?? {};
  const { value, checked } = properties;
  for (const name of Object.keys({ ...before, ...properties })) {
    if (properties[name] !== before[name]) assign(element, name, properties[name], listen);
  }
  given.set(element, properties);
  reconcile(element, children, listen);
  // A control shows the state, whatever was done to it, except while someone is typing or dragging in it.
  const isInUse = element.matches("input:focus, textarea:focus") && value === before.value;
  if (value !== undefined && !isInUse && element.value !== String(value)) element.value = value;
  if (checked !== undefined) element.checked = checked;
  return element;
}

function assign(element, name, value, listen) {
  if (name === "key" || (name === "value" && value !== undefined)) return;
  if (name.startsWith("on")) element[name] = value ? listen(value) : null;
  else if (name === "class") element.className = value || "";
  else if (name === "style") Object.assign(element.style, { cssText: "" }, value);
  else if (name.startsWith("aria") || name === "role") element[name] = value ?? null;
  else if (value === undefined || value === null) element.removeAttribute(name);
  else element[name] = value;
}
