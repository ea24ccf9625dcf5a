// Inputs for options that the service declares as JSON Schemas.

import { h } from "./dom.js";
import { select } from "./parts.js";

function parsed(text, kinds) {
  const takes = (type) => kinds.some((kind) => kind.type === type);
  if (kinds.some((kind) => kind.enum?.includes(text))) return text;
  if (takes("array")) return text.split(",").map((name) => name.trim());
  if (takes("boolean") && /^(true|false)$/.test(text)) return text === "true";
  return (takes("number") || takes("integer")) && Number.isFinite(Number(text)) ? Number(text) : text;
}

/** For each object of values, the text that was typed for each option. `1.50` must not turn into `1.5`. */
const typed = new WeakMap();

/** Labelled inputs that write into `values`. One that is left empty keeps its default. */
export function optionInputs(schemas, values, changed) {
  if (!typed.has(values)) typed.set(values, {});
  const texts = typed.get(values);
  const inputs = Object.entries(schemas).map(([name, schema]) => {
    const kinds = schema.anyOf ?? [schema];
    const choices = kinds.map((kind) => kind.enum ?? { boolean: ["false", "true"], null: [""] }[kind.type]);
    const take = (text) => {
      texts[name] = text;
      if (text.trim()) values[name] = parsed(text.trim(), kinds);
      else delete values[name];
      changed?.(name);
    };
    const isAsTyped =
      name in texts && String(parsed(texts[name].trim(), kinds)) === String(values[name] ?? "");
    const text = isAsTyped ? texts[name] : String(values[name] ?? "");
    const unset = "default" in schema ? [] : [""];
    const input = choices.every(Boolean)
      ? select({}, [...new Set([...unset, ...choices.flat()])], text || String(schema.default ?? ""), take)
      : h("input", {
          value: text,
          placeholder: schema.default ?? "",
          oninput: ({ target }) => take(target.value),
        });
    return h("label", { key: name, title: schema.description ?? "" }, name, input);
  });
  return h("div", { class: "fields" }, inputs);
}
