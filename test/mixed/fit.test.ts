import { Matrix } from "ml-matrix";
import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { fitMixed, groupEffects, toRows } from "../../src/index.ts";
import { deepFreeze, expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { denseLaplace, denseLinear, differentiate, movesOf, simulateSchools } from "./support.ts";

const rows = deepFreeze(simulateSchools(6, { size: 3, room: 0.9, school: 1.2, slope: 0.8 }));
const many = deepFreeze(simulateSchools(2, { schools: 20 }));
const codes = ({ notes }) => notes.map(({ code }) => code);
const pick = (items, key) => items.map((item) => item[key]);

describe("a linear mixed model, against dense algebra", () => {
  it.each([
    ["y ~ x + funding + (1 | school)", "reml"],
    ["y ~ x + track + (1 | school / room)", "ml"],
    ["y ~ x + (x | school) + (1 | tutor)", "reml"],
    ["y ~ 0 + track + x + (x || school)", "reml"],
  ])("%s by %s", (formula, method) => {
    const fit = fitMixed(rows, formula, { method });
    expectPlainData(fit);
    expect(fit.singular).toBe(false);
    const dense = denseLinear(rows, fit);
    expectClose(fit.logLikelihood, dense.logLikelihood);
    expectClose(pick(fit.coefficients, "estimate"), dense.estimates);
    expectClose(pick(fit.coefficients, "se"), dense.covariance.diag().map(Math.sqrt));

    const { own } = dense.errors();
    for (const [at, { bracket, level, term }] of dense.effects.entries()) {
      const found = toRows(groupEffects(fit, { group: bracket.group, term })).find(
        (row) => row.level === level,
      );
      expectClose([found.estimate, found.se], [dense.modes[at], Math.sqrt(own.get(at, at))]);
    }

    const { gain, covariance } = differentiate((moved) => denseLinear(rows, moved).logLikelihood, fit);
    expect(gain).toBeLessThan(1e-7);
    const changes = movesOf(fit).map((move) =>
      Matrix.sub(...[1e-4, -1e-4].map((by) => denseLinear(rows, move(fit, by)).covariance)).div(2e-4),
    );
    for (const [j, { se, df }] of fit.coefficients.entries()) {
      const gradient = Matrix.columnVector(changes.map((change) => change.get(j, j)));
      expectClose(df, (2 * se ** 4) / gradient.transpose().mmul(covariance).mmul(gradient).get(0, 0), 2e-3);
    }
  });

  it("reports the coefficients at the variances that it reports, however the search ends", () => {
    for (let seed = 0; seed < 30; seed++) {
      const data = simulateSchools(seed, { size: 2, room: 0.9, school: 1.2 });
      const fit = fitMixed(data, "y ~ x + funding + (1 | school)");
      expectClose(pick(fit.coefficients, "estimate"), denseLinear(data, fit).estimates);
    }
  });

  it("gives the analysis of variance of a balanced design", () => {
    const random = createRandom(3);
    const groups = Array.from({ length: 12 }, (_, g) => {
      const level = random.normal();
      return Array.from({ length: 6 }, () => ({ g, track: "abc"[g % 3], y: level + random.normal() }));
    });
    const mean = (some) => some.reduce((total, { y }) => total + y, 0) / some.length;
    const squares = (center, of) =>
      groups.flat().reduce((total, row) => total + (of(row) - center(row)) ** 2, 0);
    const ofGroup = ({ g }) => mean(groups[g]);
    const ofTrack = ({ track }) => mean(groups.flat().filter((row) => row.track === track));
    const within = squares(ofGroup, ({ y }) => y) / 60;
    const between = squares(ofTrack, ofGroup) / 9;
    const fit = fitMixed(groups.flat(), "y ~ track + (1 | g)", { joint: ["track"] });
    expectClose(
      [fit.residualVariance, fit.random[0].covariance[0][0]],
      [within, (between - within) / 6],
      1e-5,
    );
    expectClose(fit.icc, (between - within) / (between + 5 * within), 1e-5);
    const { statistic, df1, df2 } = fit.jointTest;
    expectClose(
      [statistic, df1, df2],
      [squares(() => mean(groups.flat()), ofTrack) / 2 / between, 2, 9],
      1e-3,
    );
  });
});

describe("Laplace's approximation, against dense algebra", () => {
  const some = simulateSchools(6, { schools: 10, size: 8, slope: 1 });
  it.each([
    ["passed ~ x + (1 | school) + (1 | tutor)", "binomial"],
    ["count ~ x + (x | school)", "poisson"],
  ])("%s", (formula, family) => {
    const fit = fitMixed(some, formula, { family });
    expectPlainData(fit);
    expectClose(fit.logLikelihood, denseLaplace(some, fit));
    const { gain, covariance } = differentiate((moved) => denseLaplace(some, moved), fit, 2e-4);
    expect(gain).toBeLessThan(1e-7);
    expectClose(pick(fit.coefficients, "se"), covariance.diag().slice(-2).map(Math.sqrt), 1e-4);
  });

  it("takes an offset, and tells overdispersed counts from those with an effect for each row", () => {
    const wild = many.map((row, at) => ({ ...row, days: 2, count: row.count * (at % 4) ** 2 }));
    const [plain, exposed, mended] = ["", "+ offset(log(days))", "+ (1 | id)"].map((more) =>
      fitMixed(wild, `count ~ x + (1 | school) ${more}`, { family: "poisson" }),
    );
    expectClose(exposed.coefficients[0].estimate, plain.coefficients[0].estimate - Math.log(2), 1e-5);
    expect(codes(plain)).toContain("overdispersion");
    expect(codes(mended)).not.toContain("overdispersion");
    expect(mended.icc).toBe(mended.groups[0].icc);
  });
});

describe("simulated truth", () => {
  it("lies in 95% of the intervals for a coefficient, the intraclass correlation and the groups", () => {
    const runs = 300;
    const covered = { funding: 0, icc: 0, group: 0 };
    for (let seed = 0; seed < runs; seed++) {
      const data = simulateSchools(seed, { schools: 15, room: 0, slope: 0, tutor: 0, school: 0.6 });
      const fit = fitMixed(data, "y ~ x + funding + (1 | school)");
      const holds = ([low, high], truth) => Number(low <= truth && truth <= high) / runs;
      covered.funding += holds(fit.coefficients[2].interval, 0.2);
      covered.icc += holds(fit.groups[0].iccInterval ?? [0, 0], 0.36 / 1.36);
      const { lower, upper } = toRows(groupEffects(fit))[0];
      covered.group += holds([lower, upper], data[0].level);
    }
    for (const share of Object.values(covered)) expectClose(share, 0.95, 0.04);
  });

  it.each([
    ["y", "gaussian", 1],
    ["passed", "binomial", 1],
    ["count", "poisson", 0.5],
  ])("is recovered for %s", (outcome, family, scale) => {
    const data = simulateSchools(4, { schools: 150, size: 12, tutor: 0 });
    const fit = fitMixed(data, `${outcome} ~ x + funding + (x | school) + (1 | school:room)`, { family });
    for (const [j, truth] of [0.3, 0.5, 0.2].entries())
      expect(Math.abs(fit.coefficients[j].estimate - scale * truth)).toBeLessThan(3 * fit.coefficients[j].se);
    const deviations = fit.random.flatMap(({ covariance }) =>
      covariance.map((row, j) => Math.sqrt(row[j]) / scale),
    );
    expectClose(deviations, [0.8, 0.5, 0.5], 0.15);
  });
});

describe.each([
  ["y", "gaussian"],
  ["passed", "binomial"],
])("a fit of %s", (outcome, family) => {
  const formula = `${outcome} ~ x * funding + (x | school) + (1 | tutor)`;
  const fit = fitMixed(many, formula, { family });

  it("is the same in any order of rows and of random terms", () => {
    const shuffled = createRandom(1).shuffle([...many]);
    const other = fitMixed(shuffled, `${outcome} ~ (1 | tutor) + x * funding + (1 + x | school)`, { family });
    expectClose(pick(other.coefficients, "interval"), pick(fit.coefficients, "interval"), 1e-7);
    expectClose(other.groups[1].effects[1].estimates, fit.groups[0].effects[1].estimates, 1e-7);
  });

  it.each([
    [1e9, 0],
    [1e-9, 0],
    [1, 2020],
    [86_400_000, 1.7e12],
  ])("is the same with x times %d plus %d", (unit, origin) => {
    const moved = fitMixed(
      many.map((row) => ({ ...row, x: origin + unit * row.x })),
      formula,
      { family },
    );
    const [before, after] = [fit, moved].map(({ coefficients }) => coefficients[3]);
    expectClose(
      [after.estimate * unit, after.pValue, moved.icc],
      [before.estimate, before.pValue, fit.icc],
      1e-6,
    );
    expectClose(moved.random[0].covariance[1][1] * unit ** 2, fit.random[0].covariance[1][1], 1e-6);
    expect(moved.singular).toBe(fit.singular);
  });
});

describe("a singular fit", () => {
  it("has a variance of exactly 0, and is least squares", () => {
    const data = Array.from({ length: 60 }, (_, row) => ({
      g: row % 6,
      y: Math.floor(row / 6) + 0.01 * (row % 6),
    }));
    const fit = fitMixed(data, "y ~ 1 + (1 | g)");
    expect(fit).toMatchObject({
      singular: true,
      icc: 0,
      random: [{ covariance: [[0]] }],
      groupTest: { pValue: 1 },
    });
    expectClose(fit.coefficients[0].df, 59);
    expect(fit.notes).toEqual([{ code: "singular-fit", message: expect.stringContaining('"g"') }]);
    expectPlainData(fit);
  });

  it("is a maximum within the covariances that are possible", () => {
    const fits = Array.from({ length: 12 }, (_, seed) => {
      const data = simulateSchools(seed, { size: 2, slope: 0, school: 0.3, room: 0, tutor: 0 });
      return { data, fit: fitMixed(data, "y ~ x + (x | school)") };
    }).filter(({ fit }) => fit.singular);
    expect(fits.length).toBeGreaterThan(5);
    for (const { data, fit } of fits) {
      expectClose(fit.logLikelihood, denseLinear(data, fit).logLikelihood);
      for (let angle = 0; angle < Math.PI; angle += 0.4) {
        const along = [Math.cos(angle), Math.sin(angle)];
        const covariance = fit.random[0].covariance.map((row, i) =>
          row.map((value, j) => value + 1e-3 * along[i] * along[j]),
        );
        const beside = denseLinear(data, { ...fit, random: [{ ...fit.random[0], covariance }] });
        expect(beside.logLikelihood).toBeLessThan(fit.logLikelihood + 1e-7);
      }
    }
  });
});

describe("fitMixed", () => {
  it("drops incomplete rows when asked, and names a term that others determine", () => {
    const gapped = rows.map((row, at) => ({
      ...row,
      twice: 2 * row.x,
      school: at === 0 ? null : row.school,
    }));
    expectRefusal(() => fitMixed(gapped, "y ~ x + (1 | school)"), "missing-value", "school");
    const fit = fitMixed(gapped, "y ~ x + twice + (1 | school)", { missing: "drop" });
    expect([fit.aliased, codes(fit)]).toEqual([["twice"], ["rows-dropped", "aliased-terms"]]);
    expectClose(fit.logLikelihood, fitMixed(rows.slice(1), "y ~ x + (1 | school)").logLikelihood);
  });

  it("reports its progress, and stops when aborted", () => {
    const steps = [];
    fitMixed(rows, "y ~ x + (1 | school)", { onProgress: (step) => steps.push(step) });
    expect(steps.at(-1).done).toBe(steps.at(-1).total);
    expectRefusal(() => fitMixed(rows, "y ~ x + (1 | school)", { signal: { aborted: true } }), "aborted");
  });

  const odd = many.map((row) => ({
    ...row,
    one: "all",
    copy: `the ${row.school}`,
    positive: Number(row.x > 0),
    rich: Number(row.funding > 0),
    exact: 2 * row.x + row.level,
    above: Number(row.x + 3 * row.level > 0),
  }));
  const binomial = { family: "binomial" };
  it.each([
    ["y ~ x", {}, "invalid-formula", "fitRegression"],
    ["y ~ x + (1 | one)", {}, "too-few-rows", "one group"],
    ["y ~ x + (1 | id)", {}, "too-few-rows", "one row per group"],
    ["passed ~ x + (1 | id)", binomial, "too-few-rows", "one row per group"],
    ["positive ~ x + (1 | school)", binomial, "not-converged", "predicted perfectly"],
    ["above ~ x + (1 | school)", binomial, "not-converged", "almost perfectly"],
    ["rich ~ x + (1 | school)", binomial, "not-identified", "never varies within"],
    ["exact ~ x + (1 | school)", {}, "not-converged", "exactly"],
    ["exact ~ x + level + (1 | school)", {}, "dependent-columns", "follows exactly"],
    ["y ~ x + (1 | school) + (1 | copy)", {}, "not-identified", "alike"],
    ["y ~ x + (1 | school) + (x | school)", {}, "not-identified", "given twice"],
    ["y ~ x + (rich | school)", {}, "not-identified", "rich"],
    ["y ~ school + (1 | school)", {}, "not-identified", "already"],
    ["y ~ x + (tutor * track | school)", {}, "limit-exceeded", "100"],
    ["y ~ x + (1 | schol)", {}, "unknown-column", "school"],
    ["y ~ x + 1 | school", {}, "syntax", "(1 | school)"],
    ["y ~ x * (1 | school)", {}, "syntax", "only add"],
    ["y ~ x + (0 | school)", {}, "syntax", "no term"],
    ["y ~ x + (1 | log(x))", {}, "syntax", "needs columns"],
    ["y ~ x + (y | school)", {}, "syntax", "outcome"],
    ["I(count / 2) ~ x + (1 | school)", { family: "poisson" }, "invalid-value", "whole counts"],
    ["passed ~ x + (1 | school)", { ...binomial, method: "reml" }, "invalid-option", "REML"],
    ["y ~ x + (1 | school)", { joint: ["z"] }, "unknown-name", "z"],
    ["y ~ x + (1 | school)", { reml: true }, "unknown-option", "reml"],
  ])("refuses %s with %j", (formula, options, code, mention) =>
    expectRefusal(() => fitMixed(odd, formula, options), code, mention),
  );
});

it("names a wrong count by its row in the data, whatever rows were dropped", () => {
  const counts = Array.from({ length: 40 }, (_, row) => ({
    school: row % 5,
    x: row < 3 ? null : row % 7,
    y: row === 9 ? 1.5 : row % 4,
  }));
  const fit = () => fitMixed(counts, "y ~ x + (1 | school)", { family: "poisson", missing: "drop" });
  expectRefusal(fit, "invalid-value", "row 10");
});
