// Random numbers that are the same every time, for the samples.

export function generator() {
  let state = 20_240_229;
  const uniform = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  return { uniform, normal, pick: (choices) => choices[Math.floor(uniform() * choices.length)] };
}

export const times = (count, make) => Array.from({ length: count }, (_, place) => make(place));
