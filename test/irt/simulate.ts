// Tests with known item parameters, written without the library's curves.
import { createRandom } from "../../src/core/random.ts";

const logistic = (x) => 1 / (1 + Math.exp(-x));

/** The chance of each level of an item. */
export function chancesOf(model, { a, d, logitG }, ability) {
  if (model === "rasch" || model === "partialCredit") {
    const odds = [0, ...d].map((intercept, level) => Math.exp(level * a * ability + intercept));
    const total = odds.reduce((sum, value) => sum + value);
    return odds.map((value) => value / total);
  }
  const guess = model === "3pl" ? logistic(logitG) : 0;
  const above = [1, ...d.map((intercept) => guess + (1 - guess) * logistic(a * ability + intercept)), 0];
  return above.slice(1).map((next, level) => above[level] - next);
}

/** `shift(item, group)` moves an item's intercepts for a group, and `impact` the ability of group 1. */
export function simulateTest(options = {}) {
  const { model = "2pl", students = 300, items = 12, levels = 2, share = 1, sd = 1, seed = 0 } = options;
  const { impact = 0, shift = () => 0 } = options;
  const random = createRandom(seed, "test");
  const truth = Array.from({ length: items }, (_, index) => {
    const center = random.normal();
    const steps = Array.from({ length: levels - 1 }, (_, step) => center + levels / 2 - 1 - step);
    const d =
      model === "graded" ? steps : steps.map((_, at) => steps.slice(0, at + 1).reduce((x, y) => x + y));
    const a = model === "rasch" ? 1 : Math.exp(0.1 + 0.3 * random.normal());
    return { item: `q${index + 1}`, a, d, logitG: -1.4 };
  });
  const abilities = Array.from({ length: students }, (_, at) => sd * random.normal() + impact * (at % 2));
  const log = abilities.flatMap((ability, at) =>
    truth
      .filter(() => random.uniform() < share)
      .map((item) => {
        const d = item.d.map((intercept) => intercept + shift(item.item, at % 2));
        let left = random.uniform();
        const correct = chancesOf(model, { ...item, d }, ability).findIndex((chance) => {
          left -= chance;
          return left < 0;
        });
        return { student: `s${at}`, item: item.item, correct, group: at % 2 };
      }),
  );
  return { truth, abilities, log };
}
