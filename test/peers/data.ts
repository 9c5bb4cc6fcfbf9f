// The data behind answers/. It imports nothing from src, so no change there can make an answer stale.
// Run as a script, it prints every data set for answers.R and answers.py.
import { fileURLToPath } from "node:url";

/** Park and Miller's generator. Draws are rounded, so that every language reads the same numbers. */
function seeded(seed) {
  let state = (seed * 104_729 + 7_654_321) % 2_147_483_647;
  const uniform = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  return {
    uniform,
    normal,
    chance: (probability) => uniform() < probability,
    pick: (items) => items[Math.floor(uniform() * items.length)],
    exponential: () => -Math.log(uniform()),
  };
}

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const logistic = (logit) => 1 / (1 + Math.exp(-logit));
const rounded = (value) => (typeof value === "number" ? Number(value.toFixed(5)) : value);
const numbered = (prefix, values) => Object.fromEntries(values.map((value, k) => [prefix + (k + 1), value]));
const toColumns = (rows) =>
  Object.fromEntries(Object.keys(rows[0]).map((name) => [name, rows.map((row) => rounded(row[name]))]));

/** Edges among A, B, C..., whose names give no hint of the causal order. */
function randomDag({ uniform, chance }, size, density) {
  const order = times(size, (index) => [uniform(), String.fromCharCode(65 + index)])
    .sort(([a], [b]) => a - b)
    .map(([, name]) => name);
  const edges = order.flatMap((to, index) =>
    order.slice(0, index).flatMap((from) => (chance(density) ? [[from, to]] : [])),
  );
  return { order, edges };
}

/** A DAG with a treatment that causes an outcome. Every other one hides a common cause. */
function question(seed) {
  const { order, edges } = randomDag(seeded(seed), 7, 0.4);
  const [treatment, outcome] = [order[3 + (seed % 3 === 0)], order[6]];
  const reached = new Set([treatment]);
  for (const [from, to] of edges) if (reached.has(from)) reached.add(to);
  if (!reached.has(outcome)) edges.push([treatment, outcome]);
  const confounders = order.slice(0, 3).filter((name) => edges.filter(([from]) => from === name).length > 1);
  const latent = seed % 2 ? confounders.slice(-1) : [];
  return { nodes: order.toSorted(), edges, latent, treatment, outcome };
}

/** Each of 7 variables is a weighted sum of its parents and noise, passed through `measure`. */
function network(seed, noise, measure = (value) => value) {
  const random = seeded(seed);
  const { order, edges } = randomDag(random, 7, 0.33);
  const slopes = edges.map(() => random.pick([-1, 1]) * (0.5 + 0.4 * random.uniform()));
  return toColumns(
    times(1000, () => {
      const row = Object.fromEntries(order.toSorted().map((name) => [name, 0]));
      for (const name of order) {
        const terms = edges.map(([from, to], edge) => (to === name ? slopes[edge] * row[from] : 0));
        row[name] = measure(terms.reduce((sum, term) => sum + term, noise(random)));
      }
      return row;
    }),
  );
}

/** A --> B <-> C <-- D, C --> E --> F: a hidden cause of B and C, which FCI can show. */
function confounded() {
  const { normal } = seeded(40);
  return toColumns(
    times(1000, () => {
      const [A, D, hidden] = times(3, normal);
      const [B, C] = [A, D].map((cause) => 0.8 * cause + hidden + 0.7 * normal());
      const E = 0.7 * C + normal();
      return { A, B, C, D, E, F: 0.7 * E + normal() };
    }),
  );
}

/**
 * 600 students in 40 rooms. Factor f (a1 to a4, or Likert items u1 to u4) causes factor g (b1 to b3, or right and
 * wrong r1 to r3), x and z cause f, and t1 to t4 grow. `gaps` is the share missing of five columns.
 */
function survey(gaps) {
  const { normal, chance, exponential } = seeded(50);
  const error = () => 0.6 * normal() + 0.5 * (exponential() - 1);
  const rooms = times(40, (room) => ({
    room,
    school: room < 17 ? "south" : "north",
    shifts: times(2, normal),
  }));
  return toColumns(
    times(600, (index) => {
      const { room, school, shifts } = rooms[index % 40];
      const [x, z] = [2 + normal() + shifts[0] / 2, Number(chance(0.4))];
      const f = 0.4 * (x - 2) + (z + shifts[1]) / 2 + 0.8 * normal() + (school === "north" ? 0.3 : 0);
      const [g, wording] = [f / 2 + 0.8 * normal(), 0.3 * normal()];
      const a = [1, 0.8, 1.2, 0.7].map((loading, k) => 3 + loading * f + error() + (k % 2) * wording);
      const b = [1, 0.9, 0.6].map((loading) => 1 + loading * g + error());
      const likert = a.map((value) => 1 + (value > 2.4) + (value > 3.2) + (value > 4.1));
      const right = b.map((value) => Number(value > 1.3));
      const [level, slope] = [10 + f + normal(), 1 + 0.2 * z + 0.4 * normal()];
      const waves = times(4, (wave) => level + wave * slope + error());
      const row = { room, school, x, z, ...numbered("a", a), ...numbered("b", b), ...numbered("t", waves) };
      for (const name of ["a1", "a2", "a4", "b1", "x"]) if (chance(gaps)) row[name] = null;
      return { ...row, ...numbered("u", likert), ...numbered("r", right) };
    }),
  );
}

/** 400 students in 20 sections of unequal size, within 5 schools. Tutoring is confounded, and noise is uneven. */
function course() {
  const { uniform, normal, chance, pick, exponential } = seeded(60);
  const sectionEffects = times(20, normal);
  const poisson = (rate) => {
    let count = 0;
    for (let waited = exponential(); waited < rate; waited += exponential()) count++;
    return count;
  };
  return toColumns(
    times(400, () => {
      const section = Math.floor(20 * uniform() ** 1.4);
      const [prior, hours, distance] = [normal(), 1 + 3 * exponential(), normal()];
      const [track, year] = [pick(["day", "evening", "online"]), pick([1, 2, 3, 10])];
      const [invited, works] = [Number(chance(0.5)), chance(0.35)];
      const tutored = Number(
        chance(logistic(-0.6 * prior + 1.5 * invited - 0.5 * distance - 0.4 * works - 0.6)),
      );
      const practice = 2 + 1.5 * tutored + normal();
      const ability =
        prior + 0.4 * practice + 0.3 * tutored * prior + 0.1 * hours - 0.5 * (track === "online");
      const exam = 50 + 4 * ability + 2 * sectionEffects[section] + (3 + tutored) * normal();
      return {
        ...{ section, school: `school${section % 5}`, track, year, works, prior, hours, distance },
        ...{ invited, tutored, practice, exam, passed: Number(chance(logistic(ability - 1.2))) },
        ...{
          posts: poisson(Math.exp(0.2 + 0.3 * ability)),
          weight: 0.5 + 2 * uniform(),
          copies: pick([1, 2, 3]),
        },
        ...{ sleep: chance(0.1) ? null : 7 + normal(), minutes: 60 * rounded(hours) },
      };
    }),
  );
}

/** Four weeks of events, in no order and with no tied times, some of them after the cutoff of 5 February. */
function events() {
  const { uniform, normal, chance, pick } = seeded(70);
  return toColumns(
    times(900, (event) => {
      const minutes = 1440 * Math.floor(31 * uniform() ** 1.3) + 1320 + Math.floor(200 * uniform());
      return {
        student: `s${10 + Math.floor(12 * uniform() ** 2)}`,
        time: new Date(Date.UTC(2024, 0, 8, 0, minutes, 0, event)).toISOString(),
        type: pick(["view", "view", "quiz", "post"]),
        score: chance(0.2) ? null : 60 + 15 * normal(),
      };
    }),
  );
}

/** Answers from the hidden Markov model of knowledge tracing, in sequences of unequal length. */
function tracing() {
  const { chance, pick } = seeded(80);
  const skills = { add: [0.3, 0.2, 0.2, 0.1, 0], carry: [0.15, 0.25, 0.15, 0.12, 0.08] };
  return toColumns(
    Object.entries(skills).flatMap(([skill, [prior, learn, guess, slip, forget]]) =>
      times(150, (student) => {
        let known = chance(prior);
        return times(pick([4, 8, 12]), () => {
          const correct = Number(chance(known ? 1 - slip : guess));
          known = chance(known ? 1 - forget : learn);
          return { student: `s${student}`, skill, correct };
        });
      }).flat(),
    ),
  );
}

/** Answers from the additive factors model. Students get worse at one skill, which meets the bound on slopes. */
function practice() {
  const { normal, chance } = seeded(90);
  const skills = { area: [-0.8, 0.2], radius: [0, 0.1], volume: [0.6, -0.12] };
  return toColumns(
    times(40, (student) => {
      const ability = 0.7 * normal();
      return Object.entries(skills).flatMap(([skill, [intercept, slope]]) =>
        times(9, (opportunity) => ({
          student: `s${10 + student}`,
          skill,
          item: `${skill}${(opportunity + student) % 9}`,
          correct: Number(chance(logistic(ability + intercept + slope * opportunity))),
        })),
      );
    }).flat(),
  );
}

/** Three overlapping groups in three dimensions, with a noisy guess at the group and a tied, noisy forecast. */
function blobs() {
  const { normal, chance, pick } = seeded(100);
  return toColumns(
    times(240, () => {
      const group = pick([0, 0, 1, 1, 2]);
      const x = 3.5 * group + normal();
      const [y, z] = [4 * (group % 2) + 0.5 * x + (0.6 + 0.3 * group) * normal(), normal() - group];
      const pCorrect = Math.round(1 + 18 * logistic(z + 1)) / 20;
      const guess = chance(0.7) ? group : pick([0, 1, 2, 3]);
      return { x, y, z, group, guess, pCorrect, correct: Number(chance(pCorrect)) };
    }),
  );
}

const gaussian = ({ normal }) => normal();
const skewed = ({ exponential }) => exponential() - 1;
const inThirds = (value) => (value > 0.5) - (value < -0.5);
const asLabels = (columns) =>
  Object.fromEntries(
    Object.entries(columns).map(([name, values]) => [name, values.map((value) => `L${value + 1}`)]),
  );

export const questions = times(24, (seed) => question(seed + 1));

export const tables = {
  ...numbered(
    "gaussian",
    times(4, (k) => network(11 + k, gaussian)),
  ),
  ...numbered(
    "skewed",
    times(3, (k) => network(21 + k, skewed)),
  ),
  ...numbered(
    "categories",
    times(2, (k) => asLabels(network(31 + k, gaussian, inThirds))),
  ),
  confounded: confounded(),
  survey: survey(0),
  surveyWithGaps: survey(0.12),
  course: course(),
  events: events(),
  tracing: tracing(),
  practice: practice(),
  blobs: blobs(),
};

if (process.argv[1] === fileURLToPath(import.meta.url)) console.log(JSON.stringify({ questions, tables }));
