// Generated data to try the explorer on. Each sample is the same every time.

import { h } from "../common/dom.js";
import { uploadFile } from "../common/files.js";
import { generator, times } from "../common/seeded.js";
import { startFit } from "./setup.js";

function shapes({ uniform, normal }) {
  const blob = (count, x, y, spread) =>
    times(count, () => ({ x: x + spread * normal(), y: y + spread * normal() }));
  const arc = (count, x, y, radius, from, to) =>
    times(count, () => {
      const [angle, reach] = [
        from + ((to - from) * (uniform() + uniform() / 2)) / 1.5,
        radius + 0.12 * normal(),
      ];
      return { x: x + reach * Math.cos(angle), y: y + reach * Math.sin(angle) };
    });
  return [
    ...arc(1300, 2.4, 5.6, 1.7, -0.3, 3.4),
    ...arc(1100, 4.1, 6.1, 1.7, 2.9, 6.6),
    ...arc(1300, 8.3, 2.3, 1.7, -1.2, 7.4),
    ...blob(450, 8.3, 2.3, 0.33),
    ...blob(800, 1.6, 1.7, 0.45),
    ...blob(500, 3.7, 1.3, 0.36),
    ...blob(420, 8, 6.9, 0.3),
    ...blob(260, 9.4, 6, 0.24),
    ...times(600, () => ({ x: 10.6 * uniform(), y: 8.2 * uniform() })),
  ];
}

function places({ uniform, normal }) {
  const towns = [
    [48.9, 2.4],
    [51.5, -0.1],
    [52.4, 4.9],
    [52.5, 13.4],
    [45.5, 9.2],
    [40.4, -3.7],
    [41.4, 2.2],
    [48.2, 16.4],
  ];
  const visits = towns.flatMap(([lat, lon], place) =>
    times(900 - 80 * place, () => ({
      lat: lat + 0.9 * uniform() * normal(),
      lon: lon + 1.3 * uniform() * normal(),
    })),
  );
  return [...visits, ...times(500, () => ({ lat: 38 + 17 * uniform(), lon: -7 + 27 * uniform() }))];
}

function customers({ normal, uniform, pick }) {
  const kinds = [
    ["free", 24, 8, 22],
    ["family", 41, 55, 12],
    ["business", 47, 140, 30],
    ["family", 68, 35, 4],
  ];
  return times(1600, () => {
    const [plan, age, spend, visits] = pick(kinds);
    return {
      plan: uniform() < 0.97 ? plan : pick(kinds)[0],
      age: Math.round(age + 4 * normal()),
      spend: Math.round(100 * spend * Math.exp(0.18 * normal())) / 100,
      visits: Math.max(Math.round(visits + 2.5 * normal()), 0),
    };
  });
}

function series({ uniform, normal }) {
  const bump = (step, at, width) => Math.exp(-(((step - at) / width) ** 2));
  const days = [
    (t) => bump(t, 14, 3) + bump(t, 36, 4),
    (t) => 1.6 * bump(t, 25, 8),
    (t) => 0.9 - 0.8 * bump(t, 24, 11),
  ];
  return times(240, (place) => {
    const [shift, height] = [1.5 * normal(), 0.9 + 0.2 * uniform()];
    return { load: times(48, (step) => height * days[place % 3](step + shift) + 0.025 * normal()) };
  });
}

function tracks({ normal }) {
  const routes = [
    [-45, 0.9, 0],
    [-38, 0.2, 26],
    [-20, 0.6, 52],
  ];
  return times(210, (storm) => {
    const [west, north, turn] = routes[storm % 3].map(
      (value, place) => value + [3, 0.05, 3][place] * normal(),
    );
    const [lat, lon] = [13 + 1.2 * normal(), -35 + 2.5 * normal()];
    return times(25, (step) => {
      const way = step / 24;
      return {
        storm,
        step,
        lat: lat + 8 * north * way + 0.6 * turn * way ** 2,
        lon: lon + 1.3 * west * way + turn * way ** 4,
      };
    });
  }).flat();
}

const sample = (make, fit = {}) => ({ records: () => make(generator()), fit });

const SAMPLES = {
  Shapes: sample(shapes, { params: { min_samples: 15, min_cluster_size: 60 } }),
  Places: sample(places),
  Customers: sample(customers),
  Series: sample(series, { distance: [{ fields: ["load"], metric: "dtw", window: 6 }] }),
  Tracks: sample(tracks, {
    algorithm: "level_set_tree",
    group_by: "storm",
    order_by: "step",
    distance: [{ fields: ["lat", "lon"], metric: "chamfer", ground: "haversine", scale: 1000 }],
  }),
};

export function sampleButtons() {
  const button = ([name, { records, fit }]) => {
    const next = ({ id }) => startFit({ ...fit, dataset: id, name });
    const onclick = ({ detail }) =>
      detail < 2 && uploadFile("clusters", new File([JSON.stringify(records())], name), {}, next);
    return h("button", { onclick }, name);
  };
  return h(
    "div",
    { class: "chips", role: "group", ariaLabel: "Samples" },
    Object.entries(SAMPLES).map(button),
  );
}
