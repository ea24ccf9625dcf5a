// Takes a file that is chosen or dropped, and the options that say how to read it.

import { byId, guarded } from "./dom.js";
import { optionInputs } from "./options.js";

const NOT_FOR_READING = ["name", "expire_after"];
let declared;

/** The upload's own parameters, which its refusals name. */
async function readingSchemas() {
  const { paths } = await (await fetch("openapi.json")).json();
  const entries = paths["/v1/datasets"].post.parameters
    .filter((parameter) => parameter.in === "query" && !NOT_FOR_READING.includes(parameter.name))
    .map(({ name, schema, description }) => [name, { ...schema, description }]);
  return Object.fromEntries(entries);
}

/** `upload` gets each file, with its options. */
export function watchFiles(upload) {
  const take = guarded(async (file) => {
    if (!file) return;
    const [panel, options] = [byId("reading"), {}];
    const read = () =>
      upload(file, options).catch((error) => {
        panel.open = true;
        throw error;
      });
    declared ??= await readingSchemas();
    panel.querySelector(".fields").replaceChildren(...optionInputs(declared, options));
    panel.hidden = panel.open = false;
    panel.onsubmit = (event) => {
      event.preventDefault();
      guarded(read)();
    };
    await read();
  });

  byId("file").onchange = ({ target }) => {
    take(target.files[0]);
    target.value = "";
  };
  const hasFile = (event) => event.dataTransfer.types.includes("Files");
  document.ondragover = (event) => {
    if (!hasFile(event)) return;
    event.preventDefault();
    document.body.classList.add("dragging");
  };
  document.ondragleave = () => document.body.classList.remove("dragging");
  document.ondrop = (event) => {
    if (!hasFile(event)) return;
    event.preventDefault();
    document.ondragleave();
    if (byId("clusters").hidden) location.hash = "#clusters";
    take(event.dataTransfer.files[0]);
  };
}
