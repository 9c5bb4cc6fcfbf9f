import { describe, expect, it } from "vitest";
import { addToBasis, orthogonalize } from "../../src/numeric/linalg/gram-schmidt.ts";
import { findRoot } from "../../src/numeric/optimize/find-root.ts";
import { denseLikelihood, maximize, newtonStep } from "../../src/numeric/optimize/maximize.ts";
import { expectClose } from "../support/assertions.ts";

const vector = (...values) => Float64Array.from(values);

/** Poisson counts in two groups, with log rates a and a + b: the estimates and their variances have closed forms. */
const poisson = (first, second) =>
  denseLikelihood(2, ([a, b], gradient, information) => {
    const rates = [Math.exp(a), Math.exp(a + b)];
    gradient.set([first + second - rates[0] - rates[1], second - rates[1]]);
    information.set([rates[0] + rates[1], 0, rates[1], rates[1]]);
    return first * a + second * (a + b) - rates[0] - rates[1];
  });

/** One normal observation of each coefficient, with variance 1. */
const normal = (...observed) =>
  denseLikelihood(observed.length, (means, gradient, information) =>
    observed.reduce((total, value, j) => {
      gradient[j] = value - means[j];
      information[j * (observed.length + 1)] = 1;
      return total - gradient[j] ** 2 / 2;
    }, 0),
  );

describe("maximize", () => {
  it("gives the closed-form estimates and covariance, from far away", () => {
    const likelihood = poisson(20, 50);
    const fit = maximize(likelihood, [-8, 3]);
    expect(fit.status).toBe("converged");
    expectClose([...fit.coefficients], [Math.log(20), Math.log(2.5)], 1e-9);
    expectClose(fit.logLikelihood, 20 * Math.log(20) + 50 * Math.log(50) - 70, 1e-12);
    expectClose([...likelihood.covariance()], [1 / 20, -1 / 20, -1 / 20, 1 / 20 + 1 / 50], 1e-5);
  });

  it.each([
    ["an upper bound", { upper: vector(Infinity, 0.5) }, 0],
    ["a start beyond its bound", { upper: vector(Infinity, 0.5) }, 4],
    ["a pin", { pinned: Uint8Array.of(0, 1) }, 0.5],
    ["equal bounds", { lower: vector(-Infinity, 0.5), upper: vector(Infinity, 0.5) }, 0],
  ])("profiles the other coefficient under %s", (_, constraints, start) => {
    const { coefficients } = maximize(poisson(20, 50), [0, start], constraints);
    expect(coefficients[1]).toBe(0.5);
    expectClose(coefficients[0], Math.log(70 / (1 + Math.exp(0.5))), 1e-9);
  });

  it("leaves a bound that does not bind, and stops at one that does", () => {
    const { coefficients } = maximize(normal(3, -3), [1, 1], { lower: vector(1, -2) });
    expect([...coefficients]).toEqual([3, -2]);
  });

  it("gives the conjugate posterior under a ridge", () => {
    const [likelihood, prior] = [normal(10), { ridge: vector(3), center: vector(2) }];
    const fit = maximize(likelihood, [0], prior);
    expectClose([fit.coefficients[0], fit.logLikelihood, fit.objective], [4, -18, -24], 1e-12);
    expectClose(likelihood.covariance(prior)[0], 1 / 4, 1e-12);
    expect(likelihood.covariance({ pinned: Uint8Array.of(1) })[0]).toBe(0);
  });

  it("backs away from points outside the domain", () => {
    const exponential = denseLikelihood(1, ([rate], gradient, information) => {
      [gradient[0], information[0]] = [1 / rate - 4, rate ** -2];
      return Math.log(rate) - 4 * rate;
    });
    expectClose(maximize(exponential, [30]).coefficients[0], 0.25, 1e-9);
    expect(maximize(exponential, [-1]).status).toBe("stalled");
  });

  it("says why it did not converge", () => {
    expect(maximize(poisson(20, 0), [0, 0], { maxIterations: 12 })).toMatchObject({
      status: "out-of-iterations",
      iterations: 12,
    });
    const collinear = denseLikelihood(2, ([a, b], gradient, information) => {
      gradient.fill(1 - a - b);
      information.fill(1);
      return -((1 - a - b) ** 2) / 2;
    });
    expect(maximize(collinear, [0, 0]).status).toBe("singular");
    expect(collinear.covariance()).toBeNull();
  });

  it("takes a single step of limited length", () => {
    const { coefficients, objective } = newtonStep(normal(4, 2), [0, 0], { maxStep: 1 });
    expect([...coefficients, objective]).toEqual([1, 0.5, -10]);
  });
});

describe("findRoot", () => {
  it.each([
    ["a smooth function", (x) => x * x - 2, 0, 2, undefined, Math.SQRT2, 12],
    ["a line", (x) => 3 * x - 1, -50, 90, undefined, 1 / 3, 10],
    ["poles at the ends", (x) => Math.atanh(x) - 3, -1, 1, undefined, Math.tanh(3), 20],
    ["no upper end", (x) => [Math.log(x) - 5, 1 / x], 0, Infinity, 1, Math.exp(5), 16],
    ["no ends", (x) => x + 1e6, -Infinity, Infinity, 0, -1e6, 30],
    ["a Newton step that diverges", (x) => [Math.atan(x - 1), 1 / (1 + (x - 1) ** 2)], -9, 40, 20, 1, 15],
    ["a jump", (x) => (x < Math.PI ? -1 : 1), 0, 10, undefined, Math.PI, 60],
    [
      "a tail of many magnitudes",
      (x) => 1e-200 - Math.exp(-x * x),
      0,
      64,
      2,
      Math.sqrt(200 * Math.LN10),
      120,
    ],
  ])("solves %s", (_, f, low, high, start, root, mostCalls) => {
    const tried = [];
    const watched = (x) => {
      tried.push(x);
      return f(x);
    };
    expectClose(findRoot(watched, low, high, { start }), root, 1e-11);
    expect(tried.length).toBeLessThanOrEqual(mostCalls);
    expect(tried.every((x) => x > low && x < high)).toBe(true);
  });

  it("ends next to the nearer end without a root, and passes on NaN", () => {
    expectClose(
      findRoot((x) => x - 5, 0, 1),
      1,
      1e-11,
    );
    expect(findRoot(() => Number.NaN, 0, 1)).toBeNaN();
  });
});

describe("Gram-Schmidt", () => {
  it("gives the textbook's QR factors, and skips a dependent column", () => {
    const basis = [];
    const columns = [vector(12, 6, -4), vector(24, 12, -8), vector(-51, 167, 24)];
    expect(columns.map((column) => addToBasis(basis, column, 1e-10))).toEqual([true, false, true]);
    expectClose([...basis[0], ...basis[1]], [6 / 7, 3 / 7, -2 / 7, -69 / 175, 158 / 175, 6 / 35], 1e-14);
    const last = vector(4, -68, -41);
    expectClose([...orthogonalize(last, basis), Math.hypot(...last)], [-14, -70, 35], 1e-14);
  });

  it("gives the Legendre polynomials under Gauss's weights", () => {
    const nodes = vector(-Math.sqrt(0.6), 0, Math.sqrt(0.6));
    const inner = (a, b) => (5 * a[0] * b[0] + 8 * a[1] * b[1] + 5 * a[2] * b[2]) / 9;
    const basis = [];
    for (const power of [0, 1, 2])
      addToBasis(
        basis,
        nodes.map((x) => x ** power),
        0,
        inner,
      );
    expectClose([...basis[2]], [...nodes.map((x) => (Math.sqrt(2.5) * (3 * x * x - 1)) / 2)], 1e-14);
  });
});
