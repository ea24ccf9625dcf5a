// Inputs for options that the catalog declares as JSON Schemas.

import { fill, make } from "./dom.js";

function parsed(text, kinds) {
  const takes = (type) => kinds.some((kind) => kind.type === type);
  if (kinds.some((kind) => kind.enum?.includes(text))) return text;
  if (takes("array")) return text.split(",").map((name) => name.trim());
  if (takes("boolean") && /^(true|false)$/.test(text)) return text === "true";
  return (takes("number") || takes("integer")) && Number.isFinite(Number(text)) ? Number(text) : text;
}

/** Labelled inputs that write into `values`. One that is left empty keeps its default. */
export function optionInputs(schemas, values, changed) {
  return Object.entries(schemas).map(([name, schema]) => {
    const kinds = schema.anyOf ?? [schema];
    const choices = kinds.map((kind) => kind.enum ?? { boolean: ["false", "true"], null: [""] }[kind.type]);
    const chosen = String(values[name] ?? schema.default ?? "");
    const unset = "default" in schema ? [] : [""];
    const input = choices.every(Boolean)
      ? fill(make("select"), [...new Set([...unset, ...choices.flat()])], chosen)
      : make("input", { value: values[name] ?? "", placeholder: schema.default ?? "" });
    input.oninput = () => {
      if (input.value.trim()) values[name] = parsed(input.value.trim(), kinds);
      else delete values[name];
      changed?.(name);
    };
    return make("label", { title: schema.description ?? "" }, name, input);
  });
}
