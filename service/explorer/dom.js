// Builds elements. Text goes in as text nodes, so nothing in a record is ever read as markup.

export const byId = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

export function table(titles, rows) {
  const row = (tag, cells) => make("tr", {}, ...cells.map((content) => make(tag, {}, content)));
  const body = make("tbody", {}, ...rows.map((cells) => row("td", cells)));
  return make("table", {}, titles && make("thead", {}, row("th", titles)), body);
}

/** Each choice is a value, or [value, text]. */
export function fill(select, choices, value) {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  select.replaceChildren(...pairs.map(([key, text]) => new Option(text, key, false, key === value)));
  return select;
}

export function swatch(colour) {
  const element = make("span", { className: "swatch" });
  element.style.background = colour;
  return element;
}

export const note = (text) => make("span", { className: "note" }, text);
export const badge = (text, tone = "") => make("span", { className: `badge ${tone}` }, text);
export const empty = (title, text) =>
  make("div", { className: "empty" }, make("h2", {}, title), make("p", {}, text));

export function press(group, position) {
  [...group.children].forEach((button, place) => (button.ariaPressed = place === position));
}

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);

/** Any value, short enough for a cell. */
export function shown(value, digits = Math.abs(value) < 1000 ? 4 : 7) {
  if (value === null || value === undefined) return "";
  if (typeof value !== "number")
    return (typeof value === "string" ? value : JSON.stringify(value)).slice(0, 300);
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(digits)));
}

/** A record's own value, with the digits that a file usually has. */
export const cell = (value) => shown(value, 9);

export function report(error) {
  byId("problem").hidden = !error;
  byId("problem").firstChild.textContent = error?.message ?? "";
}

/** A handler whose failure is shown on the page. */
export const guarded =
  (action) =>
  async (...given) => {
    report(null);
    try {
      await action(...given);
    } catch (error) {
      report(error);
    }
  };

/** `const isCurrent = begin()` stays true until the next `begin()`, so a late reply can be dropped. */
export function turns() {
  let latest = 0;
  return () => {
    const own = ++latest;
    return () => own === latest;
  };
}
