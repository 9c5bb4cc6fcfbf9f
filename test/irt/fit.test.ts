import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { column } from "../../src/data/index.ts";
import { readItemScores } from "../../src/data/responses/scores.ts";
import { countScores, createDesign, placeScores, scoreRangeOf } from "../../src/methods/irt/design.ts";
import { finishFit } from "../../src/methods/irt/errors.ts";
import { estimateParameters } from "../../src/methods/irt/estimate.ts";
import { fitIrt, scoreIrt } from "../../src/methods/irt/index.ts";
import { posteriorPlain, posteriorWorkspace } from "../../src/numeric/kernels/posterior.ts";
import { cholesky, choleskyInverse } from "../../src/numeric/linalg/cholesky.ts";
import { invertPositiveDefinite } from "../../src/numeric/linalg/inverse.ts";
import { mean, standardDeviation } from "../../src/numeric/summary.ts";
import { deepFreeze, expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { chancesOf, simulateTest } from "./simulate.ts";

const { log } = simulateTest();
const change = (item, correct) =>
  log.map((row) => (row.item === item ? { ...row, correct: correct(row) } : row));
const codesOf = ({ items }) =>
  Object.fromEntries(items.filter(({ flags }) => flags.length).map((own) => [own.item, own.flagCodes]));

function naiveLogLikelihood(model, items, variance, rows) {
  const nodes = Array.from({ length: 61 }, (_, at) => at / 5 - 6);
  const density = nodes.map((node) => Math.exp(-(node ** 2) / (2 * variance)));
  const total = (values) => values.reduce((sum, value) => sum + value);
  const tables = new Map(items.map((item) => [item.item, nodes.map((node) => chancesOf(model, item, node))]));
  const joint = new Map();
  for (const { student, item, correct } of rows)
    joint.set(
      student,
      (joint.get(student) ?? density).map((value, at) => value * tables.get(item)[at][correct]),
    );
  return total([...joint.values()].map((values) => Math.log(total(values) / total(density))));
}

describe("against a naive likelihood", () => {
  it.each([
    ["2pl", 2],
    ["rasch", 3],
    ["graded", 3],
    ["partialCredit", 3],
  ])("%s: its maximum, and its curvature", (model, levels) => {
    const rows = simulateTest({ model, levels, items: 4, students: 200, share: 0.9, seed: 2 }).log;
    const fit = fitIrt(rows, { model, priors: "none" });
    const isRasch = model === "rasch";
    const flat = (items, last) => [
      ...items.flatMap(({ a, d }) => (isRasch ? d : [a, ...d])),
      ...(isRasch ? [last] : []),
    ];
    const start = flat(fit.items, fit.variance);
    const at = (...moves) => {
      const left = start.map((value, i) => moves.reduce((sum, [j, by]) => sum + (i === j ? by : 0), value));
      const items = fit.items.map(({ item, d }) => ({
        item,
        a: isRasch ? 1 : left.shift(),
        d: left.splice(0, d.length),
      }));
      return naiveLogLikelihood(model, items, left[0] ?? 1, rows);
    };
    expectClose(fit.logLikelihood, at(), 1e-8);
    const [size, h] = [start.length, 2e-3];
    const information = new Float64Array(size * size);
    for (let i = 0; i < size; i++) {
      expectClose((at([i, h]) - at([i, -h])) / (2 * h), 0, 5e-3, "gradient");
      for (let j = 0; j <= i; j++)
        information[i * size + j] =
          (at([i, h], [j, -h]) + at([i, -h], [j, h]) - at([i, h], [j, h]) - at([i, -h], [j, -h])) /
          (4 * h * h);
    }
    const covariance = choleskyInverse(cholesky(information, size), size);
    const errors = flat(
      fit.items.map(({ se }) => se),
      fit.varianceSe,
    );
    expectClose(
      errors.map((se, i) => se / Math.sqrt(covariance[i * size + i])),
      errors.map(() => 1),
      5e-3,
    );
    expectPlainData(fit);
  });

  it("3pl", () => {
    const rows = simulateTest({ model: "3pl", students: 600 }).log;
    const fit = fitIrt(rows, { model: "3pl", priors: { a: { logNormal: [0, 0.5] } } });
    expectClose(fit.logLikelihood, naiveLogLikelihood("3pl", fit.items, 1, rows), 1e-8);
    expect(fit.items.every(({ guess }) => guess > 0.08 && guess < 0.4)).toBe(true);
  });
});

describe("against the truth", () => {
  const rootMeanSquare = (values) =>
    Math.sqrt(values.reduce((sum, value) => sum + value ** 2, 0) / values.length);

  it.each(["2pl", "graded"])("has honest errors of slopes and difficulties on a sparse %s log", (model) => {
    const levels = model === "graded" ? 3 : 2;
    const { log: rows, truth } = simulateTest({ model, levels, students: 3000, items: 100, share: 0.2 });
    const { items } = fitIrt(rows, { model });
    const difficultyOf = ({ a, d }) => -d.reduce((x, y) => x + y) / d.length / a;
    expectClose(rootMeanSquare(items.map(({ a, se }, at) => (a - truth[at].a) / se.a)), 1, 0.2);
    expectClose(
      rootMeanSquare(
        items.map(({ difficulty, se }, at) => (difficulty - difficultyOf(truth[at])) / se.difficulty),
      ),
      1,
      0.25,
    );
    expect(codesOf({ items })).toEqual({});
  });

  it("widens the grid for a Rasch model of very unequal students", () => {
    const fit = fitIrt(simulateTest({ model: "rasch", sd: 4, students: 1500, items: 30 }).log, {
      model: "rasch",
    });
    expectClose(Math.sqrt(fit.variance), 4, 0.07);
  });

  it("refines the grid for a very long test, whose errors go item by item", () => {
    const { log: rows } = simulateTest({ students: 120, items: 800 });
    const fit = fitIrt(rows);
    expect([fit.converged, fit.errors]).toEqual([true, "byItem"]);
    // The many priors must not set the unit of the scale, nor sharp posteriors pass for misfit.
    const scores = column(scoreIrt(fit, rows), "ability");
    expectClose([mean(scores), standardDeviation(scores)], [0, 1], 0.03);
    expectClose(fit.typicalSe, 1 / Math.sqrt(800 * 0.2), 0.02);
    expect(Object.keys(codesOf(fit)).length).toBeLessThan(16);
    expect(fit.items.every(({ se }) => se.a > 0)).toBe(true);
  });

  it.each(["2pl", "rasch"])("%s errors item by item are near the whole matrix's", (model) => {
    const rows = simulateTest({ model, students: 1000, items: 60, share: 0.4 }).log;
    const read = readItemScores(rows, {}, scoreRangeOf(model));
    const scores = { ...read, ...placeScores(read.score) };
    const design = createDesign(scores, countScores(scores), model, undefined);
    const start = Float64Array.from({ length: 122 }, (_, at) => Number(at % 2 === 0 && at < 120));
    const { posteriors, parameters } = estimateParameters(design, start, {});
    const [whole, byItem] = [false, true].map(
      (forced) => finishFit(posteriors, parameters, forced).covariances,
    );
    for (let at = model === "rasch" ? 1 : 0; at < 120; at += model === "rasch" ? 2 : 1)
      expectClose(Math.sqrt(byItem[at >> 1](at, at) / whole[at >> 1](at, at)), 1, 0.03);
  });
});

describe("reading", () => {
  const fit = fitIrt(deepFreeze(log));

  it("does not depend on the order of rows, or on the table's shape", () => {
    expect(fitIrt(createRandom(1).shuffle([...log]))).toEqual(fit);
    const items = fit.items.map(({ item }) => item);
    const wide = new Map();
    for (const { student, item, correct } of log)
      wide.set(student, { ...wide.get(student), student, [item]: correct });
    expect(fitIrt([...wide.values()], { items: items.toReversed() })).toEqual(fit);
    expectRefusal(() => fitIrt([...wide.values()]), "unknown-column", "items: [...]");
    expectRefusal(() => fitIrt([...wide.values(), wide.get("s0")], { items }), "duplicate-name", "Row 301");
    expectRefusal(() => fitIrt([...wide.values()], { items, score: "q1" }), "invalid-option", "score");
  });

  it.each(["attempt", "order", "time"])("counts only first answers, by %s", (name) => {
    const retries = log.filter(({ correct }) => !correct).map((row) => ({ ...row, correct: 1, [name]: 2 }));
    const both = fitIrt([...retries, ...log.map((row) => ({ ...row, [name]: 1 }))]);
    expect(both.items).toEqual(fit.items);
    expect(both.notes.map(({ code }) => code)).toEqual(["retries-skipped"]);
  });

  it("takes copied rows once, and refuses repeats whose order is contradicted", () => {
    expect(fitIrt(log.flatMap((row, at) => (at % 3 ? [row] : [row, row]))).items).toEqual(fit.items);
    const newestFirst = log.flatMap((row) => [
      { ...row, correct: 1, submitted: "2024-03-02T10:00:00Z" },
      { ...row, submitted: "2024-03-01T10:00:00Z" },
    ]);
    expectRefusal(() => fitIrt(newestFirst), "ambiguous-data", "submitted");
  });

  it("holds no student's id", () => expect(JSON.stringify(fit)).not.toMatch(/"s\d+"/));
});

describe("bad input", () => {
  it("flags an item that everybody gets right, and refuses it without priors", () => {
    const rows = change("q3", () => 1);
    const fit = fitIrt(rows);
    expect(codesOf(fit)).toEqual({ q3: ["no-variation"] });
    expectPlainData(fit);
    expectRefusal(() => fitIrt(rows, { priors: "none" }), "not-identified", '"q3"');
  });

  it("flags a reversed item, and one that a Rasch model does not fit", () => {
    const rows = change("q3", ({ correct }) => 1 - correct);
    expect(codesOf(fitIrt(rows))).toEqual({ q3: ["wrong-key"] });
    expect(codesOf(fitIrt(rows, { model: "rasch" })).q3).toEqual(["wrong-key", "misfit"]);
  });

  it("closes up unused scores, and says so", () => {
    const fit = fitIrt(
      change("q3", ({ correct }) => 2 * correct),
      { model: "graded" },
    );
    expect(codesOf(fit)).toEqual({ q3: ["unused-scores"] });
    expect(fit.items[2].scores).toEqual([0, 2]);
    expectClose(fit.logLikelihood, fitIrt(log).logLikelihood);
  });

  it("refuses groups that no item links, and flags a stray", () => {
    const apart = log.map((row) => ({ ...row, item: `${row.item}-${row.group}` }));
    expectRefusal(() => fitIrt(apart), "not-identified", "equivalentGroups");
    expect(fitIrt(apart, { equivalentGroups: true }).items).toHaveLength(24);
    expect(codesOf(fitIrt([...log, { student: "x", item: "z", correct: 1 }])).z).toContain("unlinked");
  });

  it("refuses a slope that runs away without priors", () => {
    const twins = [
      ...log,
      ...log.filter(({ item }) => item === "q1").map((row) => ({ ...row, item: "copy" })),
    ];
    expectRefusal(() => fitIrt(twins, { priors: "none" }), "not-converged", '"copy"');
    expect(fitIrt(twins).converged).toBe(true);
  });

  it.each([
    [() => fitIrt(log.slice(0, 60)), "too-few-rows", "10 students"],
    [() => fitIrt(log.filter(({ item }) => item === "q1")), "too-few-rows", "3 items"],
    [() => fitIrt(log.map((row, student) => ({ ...row, student }))), "not-identified", "two items"],
    [() => fitIrt(change("q3", () => 2)), "invalid-value", "graded"],
    [
      () =>
        fitIrt(
          change("q3", () => 101),
          { model: "graded" },
        ),
      "invalid-value",
      "0 to 100",
    ],
    [() => fitIrt(change("q3", () => null)), "missing-value", "drop"],
    [() => fitIrt(log.map((row) => ({ ...row, correct: "AB"[row.correct] }))), "invalid-value", "key"],
    [() => fitIrt(log, { priors: { a: { normal: [1, 0] } } }), "invalid-option", "sd above 0"],
    [() => fitIrt(log, { priors: { logitG: { normal: [0, 1] } } }), "invalid-option", "logitG"],
    [() => fitIrt(log, { signal: { aborted: true } }), "aborted", "reading"],
  ])("refusal %#", (call, code, mention) => expectRefusal(call, code, mention));
});

describe("engines", () => {
  it("has a kernel whose twin gives the same bits", () => {
    const run = ({ functions, buffer }) => {
      const random = createRandom(3);
      const heap = new Float64Array(buffer, 0, 600).fill(0);
      for (let at = 20; at < 600; at++) heap[at] = random.normal();
      new Int32Array(buffer).set([0, 32, 64, 0, 0, 0, 0, 0, 32, 4, 4, 0, 64, 12, 8, 1]);
      functions.multiplyRows(0, 3, 21, 16, 200);
      functions.addToRows(0, 3, 301, 16, 200);
      functions.project(4, 3, 300, 16, 100, 500);
      functions.addTiles(4, 3, 500, 550);
      return heap.slice(20);
    };
    const buffer = new ArrayBuffer(4800);
    expect(run(posteriorWorkspace(4800))).toEqual(run({ functions: posteriorPlain(buffer), buffer }));
  });

  it("inverts in tiles as Cholesky does", () => {
    const size = 101;
    const matrix = new Float64Array(size * size).map(
      (_, at) => 0.8 ** Math.abs((at % size) - Math.floor(at / size)),
    );
    expectClose(invertPositiveDefinite(matrix, size), choleskyInverse(cholesky(matrix, size), size));
    for (const at of [0, size * size - 1])
      expect(invertPositiveDefinite(matrix.with(at, 0.1), size)).toBeNull();
  });
});
