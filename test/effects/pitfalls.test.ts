import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import {
  checkEffect,
  effectSensitivity,
  estimateContrasts,
  estimateEffect,
  possibleEffects,
} from "../../src/methods/effects/index.ts";
import { sigmoid } from "../../src/numeric/distributions/logit.ts";
import { mean } from "../../src/numeric/summary.ts";
import { deepFreeze, expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { ADJUSTING_METHODS, codesOf, confounded, EVERY_METHOD, graphOf, QUESTION, simulate } from "./data.ts";

const rows = deepFreeze(confounded());
const AY = { treatment: "a", outcome: "y" };
const change = (edit) => rows.map((row, index) => ({ ...row, ...edit(row, index) }));
const covers = ({ interval: [low, high] }, truth) => low < truth && truth < high;

describe("effects", () => {
  it("Distinct outcomes: no adjustment, no identification, a cycle and no path all look different", () => {
    const using = (edges) => estimateEffect(rows, { ...AY, graph: graphOf(edges) });
    expect([using("a --> y").adjustedFor, codesOf(using("a --> y"))]).toEqual([[], ["no-adjustment-needed"]]);
    expectRefusal(() => using("a --> y, a <-> y"), "not-identified", "back-door");
    expectRefusal(() => using("a --> y, y --> x, x --> a"), "cyclic-graph");
    const zero = using("x --> a, x --> y");
    expect([zero.estimate, zero.interval, zero.pValue, codesOf(zero)]).toEqual([
      0,
      [0, 0],
      1,
      ["no-causal-path"],
    ]);
  });

  it("Bad controls: a mediator, a collider and an omission are each named", () => {
    const graph = graphOf("a --> m, m --> y, x --> a, x --> y, u --> a, u --> z, v --> z, v --> y", [
      "u",
      "v",
    ]);
    const adjusting = (options) => () => estimateEffect(rows, { ...AY, graph, ...options });
    expectRefusal(adjusting({ adjustFor: ["x", "m"] }), "bad-control", '"m" is a mediator');
    expectRefusal(adjusting({ adjustFor: ["x", "z"] }), "bad-control", '"z" opens a path through a collider');
    expectRefusal(adjusting({ adjustFor: [] }), "bad-control", 'without "x"');
    expectRefusal(adjusting({ by: "m" }), "bad-control", '"m" is a mediator');
    expect(adjusting({})().adjustedFor).toEqual(["x"]);
  });

  it("Uncertain direction: it is refused, and the possible effects are given", () => {
    const graph = graphOf("x --- a, a --> y, x --> y");
    expectRefusal(
      () => estimateEffect(rows, { ...AY, graph }),
      "not-identified",
      "x --- a",
      "possibleEffects",
    );
    expectRefusal(() => estimateEffect(rows, { ...AY, graph, adjustFor: ["x"] }), "not-identified");
    expectRefusal(
      () => estimateEffect(rows, { ...AY, graph: graphOf("a o-> y") }),
      "not-identified",
      "a o-> y",
    );
    const [raw, adjusted] = [[], ["x"]].map(
      (adjustFor) => estimateEffect(rows, { ...AY, adjustFor }).estimate,
    );
    expect(possibleEffects(rows, { ...AY, graph }).range).toEqual([adjusted, raw]);
    expect(possibleEffects(rows, { ...AY, graph: graphOf("a --- y") }).range).toEqual([0, raw]);
  });

  it("Intervals: with a modifier averaging 5, they surround the average effect", () => {
    const data = simulate(2000, ({ normal, flip }) => {
      const [x, a] = [5 + normal(), flip(0.5)];
      return { x, a, y: a * (1 + 2 * x) + normal() };
    });
    for (const method of ADJUSTING_METHODS) {
      const effect = estimateEffect(data, { ...AY, adjustFor: ["x"], method });
      expect(Math.abs(effect.estimate - 11), method).toBeLessThan(3 * effect.se);
      expectClose(mean(effect.interval), effect.estimate);
      expect(effect.se, method).toBeLessThan(0.15);
    }
  });

  it.each([[["none", "some", "lots"]], [[0, 1, 2]]])(
    "Multi-level treatments: %j with means 0, 5, 1 give 5 and 1",
    (levels) => {
      const data = simulate(1500, ({ normal, flip }) => {
        const x = normal();
        const level = flip(sigmoid(0.5 * x - Math.log(2))) ? 2 : flip(0.5);
        return { x, a: levels[level], y: [0, 5, 1][level] + x + 0.1 * normal() };
      });
      for (const method of ADJUSTING_METHODS) {
        const { contrasts } = estimateContrasts(data, { ...AY, adjustFor: ["x"], method, from: levels[0] });
        for (const [level, truth] of [
          [levels[1], 5],
          [levels[2], 1],
        ]) {
          const { estimate, intervalSe } = contrasts.find(({ to }) => to === level);
          expect(Math.abs(estimate - truth), method).toBeLessThan(3 * intervalSe);
          expect(intervalSe, method).toBeLessThan(0.1);
        }
      }
      const plain = () => estimateEffect(data, { ...AY, adjustFor: ["x"] });
      if (levels[0] === 0) expect(codesOf(plain())).toEqual(["not-linear"]);
      else expectRefusal(plain, "invalid-option", "from and to");
    },
  );

  it("Overlap: a cutoff or a single arm is refused, and trimming is reported", () => {
    const cutoff = change(({ x }) => ({ a: Number(x > 0) }));
    for (const method of ["weighting", "matching", "doublyRobust"]) {
      for (const overlap of ["refuse", "allow"])
        expectRefusal(() => estimateEffect(cutoff, { ...QUESTION, method, overlap }), "poor-overlap");
      expectRefusal(
        () =>
          estimateEffect(
            change(() => ({ a: 1 })),
            { ...QUESTION, method },
          ),
        "constant-column",
        '"a"',
      );
    }
    expect(codesOf(estimateEffect(cutoff, QUESTION))).toEqual(["poor-overlap"]);
    const steep = simulate(3000, ({ normal, flip }) => {
      const x = normal();
      const a = flip(sigmoid(5 * x));
      return { x, a, y: 2 * a + x + normal() };
    });
    const options = { ...AY, adjustFor: ["x"], method: "weighting" };
    expectRefusal(() => estimateEffect(steep, options), "poor-overlap", "trim: 0.1");
    const trimmed = estimateEffect(steep, { ...options, trim: 0.1 });
    expect([trimmed.rows + trimmed.overlap.trimmed, codesOf(trimmed), covers(trimmed, 2)]).toEqual([
      3000,
      ["rows-trimmed"],
      true,
    ]);
    expect(trimmed.rows).toBeLessThan(1200);
  });

  it("Ties: matching on one binary covariate averages each stratum, in any row order", () => {
    const data = change(({ x }) => ({ x: Number(x > 0) }));
    const controls = [0, 1].map((x) => mean(data.filter((row) => row.x === x && !row.a).map(({ y }) => y)));
    const expected = mean(data.filter(({ a }) => a).map(({ x, y }) => y - controls[x]));
    for (const order of [data, [...data].reverse()]) {
      expectClose(estimateEffect(order, { ...AY, adjustFor: ["x"], method: "matching" }).estimate, expected);
    }
  });

  it("Nesting: ten copies of each student leave a clustered error as it was", () => {
    const once = change((_, student) => ({ student }));
    const copied = once.flatMap((row) => Array(10).fill(row));
    for (const method of EVERY_METHOD) {
      const [single, tenfold] = [once, copied].map(
        (data) => estimateEffect(data, { ...QUESTION, ...method, cluster: "student" }).se,
      );
      expectClose(tenfold / single, 1, 0.03, method.method);
    }
  });

  it("Few clusters: four sections cover at least 93%, and three are refused", () => {
    const options = { ...AY, adjustFor: [], cluster: "section" };
    const hits = Array.from({ length: 1000 }, (_, seed) => {
      const shocks = simulate(4, ({ normal }) => normal(), `shocks ${seed}`);
      const data = simulate(
        40,
        ({ normal, index }) => ({ section: index % 4, a: index % 2, y: shocks[index % 4] + normal() }),
        seed,
      );
      return Number(covers(estimateEffect(data, options), 0));
    });
    expect(mean(hits)).toBeGreaterThanOrEqual(0.93);
    expectRefusal(() => estimateEffect(rows, { ...options, cluster: "track" }), "too-few-rows", "at least 4");
  });
});

describe("tables and input", () => {
  const everyFunction = [estimateEffect, estimateContrasts, effectSensitivity, checkEffect];

  it("Missing cells: they are named, or dropped and counted", () => {
    const data = change((_, index) => (index === 4 ? { x: null } : {}));
    for (const run of everyFunction)
      expectRefusal(() => run(data, QUESTION), "missing-value", '"x"', "row 5");
    const effect = estimateEffect(data, { ...QUESTION, missing: "drop" });
    expect([effect.rows, codesOf(effect)]).toEqual([599, ["rows-dropped"]]);
  });

  it("Malformed input: each fault has a named error", () => {
    for (const run of everyFunction) {
      expectRefusal(() => run([], QUESTION), "malformed-data");
      expectRefusal(
        () =>
          run(
            change((_, index) => (index === 3 ? { y: Infinity } : {})),
            QUESTION,
          ),
        "invalid-value",
        '"y"',
      );
      expectRefusal(() => run(rows, undefined), "invalid-option");
      expectRefusal(() => run(rows, { ...QUESTION, adjustFor: null }), "invalid-option", "adjustFor");
      expectRefusal(() => run(rows, { ...QUESTION, covariates: [] }), "unknown-option");
      expectRefusal(() => run(rows, { ...QUESTION, adjustFor: ["y"] }), "duplicate-name", '"y"');
    }
  });

  it("Constant columns: each is named, under every method", () => {
    for (const method of EVERY_METHOD) {
      for (const [name, value] of [
        ["x", 0.1],
        ["y", 0.1],
        ["track", "a"],
      ]) {
        expectRefusal(
          () =>
            estimateEffect(
              change(() => ({ [name]: value })),
              { ...QUESTION, ...method },
            ),
          "constant-column",
          `"${name}"`,
        );
      }
    }
  });

  it("Names: they are opaque, and a misspelt one is an error", () => {
    const renamed = rows.map(({ x, a, y }) =>
      Object.fromEntries([
        ["__proto__", x],
        ["time on task", a],
        ["6/4.5", y],
      ]),
    );
    const effect = estimateEffect(renamed, {
      treatment: "time on task",
      outcome: "6/4.5",
      adjustFor: ["__proto__"],
    });
    expect(effect.estimate).toBe(estimateEffect(rows, { ...AY, adjustFor: ["x"] }).estimate);
    expectRefusal(
      () => estimateEffect(rows, { ...AY, graph: graphOf("a --> y, trakc --> a, trakc --> y") }),
      "unknown-column",
      '"track"',
    );
  });

  it("Types: labels are categories, and an unseen level is named", () => {
    const labeled = change(({ a }) => ({ a: a ? "tutored" : "untutored" }));
    const effect = estimateEffect(labeled, QUESTION);
    expect([effect.from, effect.to, codesOf(effect)]).toEqual(["tutored", "untutored", ["contrast-chosen"]]);
    expectClose(estimateEffect(labeled, { ...QUESTION, to: "tutored" }).estimate, -effect.estimate);
    expectClose(
      estimateEffect(
        change(({ a }) => ({ a: a === 1 })),
        QUESTION,
      ).estimate,
      -effect.estimate,
    );
    expectRefusal(() => estimateEffect(labeled, { ...QUESTION, to: "tutord" }), "unknown-level", '"tutored"');
    expectRefusal(
      () => estimateEffect(rows, { ...AY, outcome: "track", adjustFor: [] }),
      "wrong-type",
      '"track"',
    );
  });

  it("Units: offsets and scales change no t value", () => {
    const edits = [
      ({ x, z, m, y }) => ({ x: x + 1e9, z: z * 1e6, m: m * 1e-6, y: y + 1e9 }),
      ({ x, z, m, y }) => ({ x: x * 1e-6, z: z + 1e9, m: m + 1e9, y: y * 1e6 }),
    ];
    for (const method of EVERY_METHOD) {
      const [usual, ...others] = [rows, ...edits.map(change)].map((data) =>
        estimateEffect(data, { ...QUESTION, ...method }),
      );
      for (const { estimate, se, intervalSe } of others) {
        expectClose(
          [estimate / se, estimate / intervalSe],
          [usual.estimate / usual.se, usual.estimate / usual.intervalSe],
          1e-5,
          method.method,
        );
      }
    }
  });

  it("Size: half a million rows, nearly all tied, are matched", () => {
    const { uniform } = createRandom(3);
    const x = new Float64Array(500_000).map(() => Number(uniform() < 0.5));
    const a = x.map((value) => Number(uniform() < 0.3 + 0.3 * value));
    const y = x.map((value, row) => value + 2 * a[row] + uniform());
    for (const method of ["matching", "regression"])
      expectClose(estimateEffect({ x, a, y }, { ...AY, adjustFor: ["x"], method }).estimate, 2, 0.005);
  });

  it("Purity: results are plain, repeatable, and blind to the order of rows and covariates", () => {
    const shuffled = createRandom(1).shuffle([...rows]);
    for (const method of EVERY_METHOD) {
      const options = deepFreeze({
        ...QUESTION,
        ...method,
        bootstrap: method.method === "matching" ? undefined : 40,
      });
      const effect = estimateEffect(rows, options);
      expectPlainData(effect);
      expect(estimateEffect(rows, options)).toEqual(effect);
      const reordered = estimateEffect(shuffled, { ...options, adjustFor: ["track", "x"] });
      expectClose(
        [reordered.estimate, reordered.interval],
        [effect.estimate, effect.interval],
        1e-7,
        method.method,
      );
    }
  });

  it("Seeds: 0 is the default, and 1 and 11 differ", () => {
    const [none, zero, one, eleven] = [undefined, 0, "1", "11"].map(
      (seed) => estimateEffect(rows, { ...QUESTION, method: "doublyRobust", seed }).estimate,
    );
    expect([none === zero, one === eleven]).toEqual([true, false]);
  });

  it("Linear algebra: a dependent covariate is named, under every method", () => {
    const data = change(({ x, track }) => ({ total: 1e-6 * x + (track === "b" ? 1e-6 : 0) }));
    for (const method of EVERY_METHOD) {
      expectRefusal(
        () => estimateEffect(data, { ...QUESTION, ...method, adjustFor: ["x", "track", "total"] }),
        "dependent-columns",
        '"total"',
        '"x" and "track"',
      );
    }
  });
});
