import { createRandom } from "../../src/core/random.ts";
import { createGraph } from "../../src/graph/graph.ts";
import { sigmoid } from "../../src/numeric/distributions/logit.ts";

export const graphOf = (text, latent = []) => createGraph({ edges: text.split(", "), latent });
export const codesOf = ({ notes }) => notes.map(({ code }) => code);
export const QUESTION = { treatment: "a", outcome: "y", adjustFor: ["x", "track"] };
export const ADJUSTING_METHODS = ["regression", "standardization", "weighting", "doublyRobust", "matching"];
export const EVERY_METHOD = [
  ...ADJUSTING_METHODS.map((method) => ({ method })),
  { method: "instrument", instruments: ["z"] },
  { method: "frontDoor", mediators: ["m"] },
];

/** `row` gets `normal()`, `flip(chance)` and the row's number. */
export function simulate(rows, row, seed = 0) {
  const { normal, uniform } = createRandom(seed, "effects");
  const flip = (chance) => Number(uniform() < chance);
  return Array.from({ length: rows }, (_, index) => row({ normal, flip, index }));
}

/** `a` raises `y` by 2, all through `m`. `x` and `track` confound them, and `z` is an instrument. */
export function confounded(rows = 600, seed = 0) {
  return simulate(
    rows,
    ({ normal, flip, index }) => {
      const [x, z, level] = [normal(), normal(), index % 3];
      const a = flip(sigmoid(0.7 * x + z + 0.4 * level - 0.5));
      const m = a + normal();
      return { x, z, track: "abc"[level], a, m, y: 2 * m + 2 * x + level + normal() };
    },
    seed,
  );
}
