import { expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { minimize } from "../../src/numeric/optimize/minimize.ts";
import { expectClose } from "../support/assertions.ts";

const rosenbrock = ([x, y], gradient) => {
  gradient.set([-400 * x * (y - x * x) - 2 * (1 - x), 200 * (y - x * x)]);
  return 100 * (y - x * x) ** 2 + (1 - x) ** 2;
};

it("follows Rosenbrock's valley to its end, or to a bound", () => {
  expectClose(minimize(rosenbrock, [-1.2, 1]).point, [1, 1], 1e-5);
  expectClose(minimize(rosenbrock, [-1.2, 1], { upper: [0.5, 9] }).point, [0.5, 0.25], 1e-6);
  expectClose(minimize(rosenbrock, [0, 0], { lower: [2, -9], upper: [2, 9] }).point, [2, 4], 1e-6);
});

it("meets the optimality conditions on random quadratics in a box", () => {
  const random = createRandom(1);
  for (let trial = 0; trial < 30; trial++) {
    const draw = (length) => Array.from({ length }, random.normal);
    const equations = Array.from({ length: 12 }, () => ({ slopes: draw(8), target: 3 * random.normal() }));
    const objective = (point, gradient) => {
      gradient.fill(0);
      return equations.reduce((sum, { slopes, target }) => {
        const residual = slopes.reduce((total, slope, i) => total + slope * point[i], -target);
        for (const [i, slope] of slopes.entries()) gradient[i] += residual * slope;
        return sum + residual ** 2 / 2;
      }, 0);
    };
    const { point, converged } = minimize(objective, draw(8), {
      lower: new Array(8).fill(0),
      upper: new Array(8).fill(1),
    });
    const gradient = new Float64Array(8);
    objective(point, gradient);
    expect(converged).toBe(true);
    expectClose(
      point.map((value, i) => Math.min(Math.max(value - gradient[i], 0), 1)),
      point,
      1e-4,
    );
  }
});

it("backs away from where the objective is undefined, and says when it did not converge", () => {
  const barrier = ([x], gradient) => {
    gradient[0] = 100 - 1 / x;
    return 100 * x - Math.log(x);
  };
  expectClose(minimize(barrier, [5]).point, [0.01], 1e-7);
  expect(minimize(barrier, [-1]).converged).toBe(false);
  expect(minimize(rosenbrock, [-1.2, 1], { maxIterations: 3 }).converged).toBe(false);
});
