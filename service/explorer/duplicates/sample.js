// Generated people, some of them twice with slips. The file is the same every time.

import { generator, times } from "../common/seeded.js";

export function peopleFile() {
  const { uniform, pick } = generator();
  const word = (parts) => times(parts, () => pick([..."bdfghklmnprstv"]) + pick([..."aeiou"])).join("");
  const name = (parts) => word(parts).replace(/^./, (letter) => letter.toUpperCase());
  const [firsts, towns] = [times(40, () => name(2)), times(12, () => name(3))];
  const slip = (text) => {
    const [chance, at] = [uniform(), 1 + Math.floor(uniform() * (text.length - 1))];
    return chance < 0.3 ? null : chance < 0.65 ? text.slice(0, at) + text.slice(at + 1) : text;
  };
  const records = times(500, () => {
    const street = `${Math.ceil(90 * uniform())} ${name(2)} Road`;
    const person = { first_name: pick(firsts), surname: name(3), street, town: pick(towns) };
    const copy = () => Object.fromEntries(Object.entries(person).map(([field, text]) => [field, slip(text)]));
    return [person, ...times(pick([0, 0, 1, 2]), copy)];
  }).flat();
  return new File([JSON.stringify(records)], "People");
}
