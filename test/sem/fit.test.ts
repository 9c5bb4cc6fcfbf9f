import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { createMoments, moments } from "../../src/data/moments.ts";
import { column } from "../../src/data/table/table.ts";
import { createGraph } from "../../src/graph/graph.ts";
import { bootstrapSemPart, compareSem, factorScores, fitSem } from "../../src/methods/sem/index.ts";
import { bivariateNormalExcess } from "../../src/numeric/distributions/bivariate-normal.ts";
import {
  noncentralChiSquareTail,
  noncentralityFor,
  normalUpperTail,
} from "../../src/numeric/distributions/tails.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { mapColumns, noteCodes, parameterOf, simulate, simulateSurvey, withGaps } from "./support.ts";

const survey = simulateSurvey(300);
const estimatesOf = ({ parameters }) =>
  parameters.filter(({ op }) => op !== ":=").map(({ estimate, se }) => [estimate, se]);

/** A random DAG's data: v0 and v6 are categories, every third variable is a skewed count, and units vary widely. */
function simulateDag(size, rows, seed) {
  const { below } = createRandom(seed);
  const parents = Array.from({ length: size }, (_, i) => (i < 4 ? [] : [...new Set([below(i), below(i)])]));
  const data = simulate(rows, seed, ({ normal }) => {
    const values = [];
    for (const own of parents) values.push(own.reduce((sum, j) => sum + 0.4 * values[j], normal()));
    const show = (value, i) =>
      i === 0 || i === 6
        ? value < -0.5
          ? "low"
          : value < 0.5
            ? "mid"
            : "high"
        : i % 3
          ? value * 10 ** ((i % 13) - 6)
          : Math.floor(Math.exp(value));
    return Object.fromEntries(values.map((value, i) => [`v${i}`, show(value, i)]));
  });
  const edges = parents.flatMap((own, i) => own.map((j) => [`v${j}`, `v${i}`]));
  return { data, graph: createGraph({ nodes: Object.keys(data), edges }) };
}

describe("graphs", () => {
  it("solves any recursive model in closed form, as the general search would", () => {
    const property = fc.property(fc.nat(), fc.boolean(), (seed, meanStructure) => {
      const { data, graph } = simulateDag(10, 120, seed);
      const closed = fitSem(data, graph, { meanStructure });
      const written = closed.parameters.filter(
        ({ lhs, op, rhs, free }) => free && (op === "~" || (op === "~~" && lhs !== rhs)),
      );
      const spell = ({ lhs, op, rhs }, k) => `\`${lhs}\` ${op} p${k}*\`${rhs}\``;
      const dummies = closed.observed
        .filter((name) => name.includes("="))
        .map((name) => [name, data[name.slice(0, 2)].map((level) => Number(level === name.slice(3)))]);
      const outcomes = Object.keys(closed.r2);
      const absent = outcomes.flatMap((a) =>
        outcomes.filter((b) => a < b && a.slice(0, 2) !== b.slice(0, 2)).map((b) => `\`${a}\` ~~ 0*\`${b}\``),
      );
      // A constraint that always holds rules the closed form out.
      const text = [...written.map(spell), ...absent, "p0 == p0"].join("\n");
      const searched = fitSem({ ...data, ...Object.fromEntries(dummies) }, text, { meanStructure });
      expect(closed.iterations).toBe(0);
      for (const { lhs, op, rhs, z } of searched.parameters.filter(({ free }) => free)) {
        expectClose(parameterOf(closed, lhs + op + rhs).z, z, 1e-5, lhs + op + rhs);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 20 });
  });

  it("keeps every student of a large graph with categories and gaps, roots included", () => {
    const { data, graph } = simulateDag(40, 500, 3);
    const whole = fitSem(data, graph);
    const fit = fitSem(withGaps(data, ["v0", "v1", "v6", "v9", "v20", "v39"], 0.15), graph, {
      missing: "ml",
    });
    expect([fit.rows, fit.fit.df, fit.improper]).toEqual([500, whole.fit.df, false]);
    expect(parameterOf(fit, "v6=low~~v6=mid").free).toBe(true);
    for (const { lhs, op, rhs, estimate, se } of whole.parameters.filter(({ op }) => op === "~")) {
      expect(Math.abs(parameterOf(fit, lhs + op + rhs).estimate - estimate)).toBeLessThan(2.5 * se);
    }
    expectPlainData(fit);
  });

  it("removes the bias of cells missing at random", () => {
    const data = simulate(20_000, 2, ({ normal }) => {
      const x = normal();
      const y = x + normal();
      return { x: y > 0.5 ? null : x, y };
    });
    const slopeWith = (missing) => parameterOf(fitSem(data, "y ~ x", { missing }), "y~x").estimate;
    expectClose(slopeWith("ml"), 1, 0.03);
    expect(slopeWith("drop")).toBeLessThan(0.7);
  });

  it("reads latent nodes and <-> edges as the matching text", () => {
    const edges = [
      "f --> a1",
      "f --> a2",
      "f --> a3",
      "g --> b1",
      "g --> b2",
      "g --> b3",
      "f --> g",
      "x --> f",
      "a2 <-> b2",
    ];
    const graph = fitSem(survey, createGraph({ edges, latent: ["f", "g"] }));
    const text = fitSem(survey, "f =~ a1 + a2 + a3; g =~ b1 + b2 + b3; g ~ f; f ~ x; a2 ~~ b2");
    expectClose(estimatesOf(graph), estimatesOf(text), 1e-6);
  });

  it("gives the instrumental estimate for a root that shares a cause with its outcome", () => {
    const fit = fitSem(survey, createGraph({ edges: ["x --> a1", "a1 --> b1", "a1 <-> b1"] }));
    const slope = (name) => parameterOf(fitSem(survey, `${name} ~ x`), `${name}~x`).estimate;
    expectClose(parameterOf(fit, "b1~a1").estimate, slope("b1") / slope("a1"), 1e-6);
  });

  it("fits a graph with no edges, and refuses an undirected one", () => {
    expect(fitSem(survey, createGraph({ nodes: ["x", "z"], edges: [] }), { estimator: "mlr" }).fit.df).toBe(
      0,
    );
    expectRefusal(() => fitSem(survey, createGraph({ edges: ["x --- a1"] })), "invalid-graph", "toDag");
  });

  it("counts no degree of freedom for a pair that no row has, and refuses a parameter that needs it", () => {
    const halve = (name, side) => survey[name].map((value, row) => (row % 2 === side ? value : null));
    const data = { ...survey, a1: halve("a1", 0), a2: halve("a2", 1) };
    const fit = fitSem(data, "f =~ a3 + a4 + a1 + a2", { missing: "ml" });
    expect([fit.fit.df, ...noteCodes(fit)]).toEqual([1, "never-observed-together"]);
    expectRefusal(() => fitSem(data, "a1 + a2 ~ x", { missing: "ml" }), "not-identified", "a1 ~~ a2");
  });
});

describe("gaps that hide a parameter", () => {
  const hidden = { ...survey, x: survey.x.map((value, row) => (survey.z[row] ? null : value)) };

  it("still gives the paths when only the predictors' moments are lost", () => {
    const graph = createGraph({ nodes: ["x", "z", "a1", "b1"], edges: ["z --> a1", "a1 --> b1"] });
    const fit = fitSem(hidden, graph, { missing: "ml" });
    expect(fit.notes.find(({ code }) => code === "undetermined-moments").message).toContain("x ~~ z");
    expect(parameterOf(fit, "x~~z").se).toBeGreaterThan(5);
    expectClose(parameterOf(fit, "a1~z").z, parameterOf(fitSem(survey, graph), "a1~z").z, 1e-5);
  });

  it("names a column with too few values", () => {
    const data = { ...survey, b1: survey.b1.map((value, row) => (row < 4 ? value : null)) };
    expectRefusal(
      () => fitSem(data, "b1 ~ a1; a1 ~ a2 + a3 + x", { missing: "ml" }),
      "too-few-rows",
      '"b1"',
      "4 rows",
    );
  });

  it("refuses a path that is lost", () => {
    for (const model of ["x ~ z + a1", "a1 ~ x + z"]) {
      expectRefusal(() => fitSem(hidden, model, { missing: "ml" }), "not-identified", "~ z", "missing");
    }
  });
});

describe("effects", () => {
  const model = "a1 ~ a*x + z; b1 ~ b*a1 + c*x; b2 ~ d*b1; viaA1 := a*b; onB1 := c + a*b; onB2 := d*onB1";

  it.each([{}, { bootstrap: 50 }])("equal the products of paths (%o)", (options) => {
    const fit = fitSem(survey, model, { ...options, effects: true });
    const effect = (from, to) => fit.effects.find((one) => one.from === from && one.to === to);
    const numbers = ({ estimate, se, interval, standardized }) => [estimate, se, interval, standardized];
    expectClose(numbers(effect("x", "b1").indirect), numbers(parameterOf(fit, "viaA1")));
    expectClose(numbers(effect("x", "b1").direct), numbers(parameterOf(fit, "b1~x")));
    expectClose(numbers(effect("x", "b2").total), numbers(parameterOf(fit, "onB2")));
    expect([effect("x", "z"), effect("x", "b2").direct.estimate]).toEqual([undefined, 0]);
  });

  it("sum the rounds of a feedback loop", () => {
    const fit = fitSem(survey, "a1 ~ p*b1 + r*x; b1 ~ q*a1 + b2; whole := r*q/(1 - p*q)", { effects: true });
    const { total } = fit.effects.find(({ from, to }) => from === "x" && to === "b1");
    expectClose(
      [total.estimate, total.se],
      [parameterOf(fit, "whole").estimate, parameterOf(fit, "whole").se],
    );
  });
});

it("fits moments alike under any policy for missing cells", () => {
  const covariance = [
    [1, 0.3],
    [0.3, 1],
  ];
  const sample = createMoments({ names: ["y", "x"], covariance, rows: 50 });
  expect(fitSem(sample, "y ~ x", { missing: "ml" })).toEqual(fitSem(sample, "y ~ x"));
});

it("does not count missing cells as information when given their moments", () => {
  const data = withGaps({ a1: survey.a1, x: survey.x }, ["a1"], 0.6);
  const [fromMoments, fromRows] = [moments(data, { missing: "ml" }), data].map((input) =>
    fitSem(input, "a1 ~ x", { missing: "ml" }),
  );
  expectClose(parameterOf(fromMoments, "a1~x").se / parameterOf(fromRows, "a1~x").se, 1, 0.1);
  expect(noteCodes(fromMoments)).toContain("shared-rows");
});

it.each([
  [0.35, -0.15, 0.43],
  [-0.2, 0.3, 0.25],
  [0.1, 0.4, -0.3],
])("finds the improper exact fit of three indicators that correlate %d, %d and %d", (ab, ac, bc) => {
  const covariance = [
    [1, ab, ac],
    [ab, 1, bc],
    [ac, bc, 1],
  ];
  const fit = fitSem(createMoments({ names: ["a", "b", "c"], covariance, rows: 100 }), "f =~ a + b + c");
  expect(fit.improper).toBe(true);
  expectClose(
    ["f=~b", "f=~c", "f~~f"].map((name) => parameterOf(fit, name).estimate),
    [bc / ac, bc / ab, (0.99 * ab * ac) / bc],
    1e-6,
  );
});

describe("bootstrap", () => {
  const model = "f =~ u1 + u2 + u3; f ~ k*x; twice := 2*k";

  it.each([{}, { group: "school" }, { cluster: "room" }, { ordered: true }, { missing: "ml" }])(
    "merges parts into the serial result (%o)",
    (more) => {
      const data = more.missing ? withGaps(survey, ["u1", "x"], 0.1) : survey;
      const options = { ...more, bootstrap: 11, seed: "s" };
      const parts = [2, 0, 1].map((part) =>
        JSON.parse(JSON.stringify(bootstrapSemPart(data, model, { ...options, part, parts: 3 }))),
      );
      expect(fitSem(data, model, { ...options, bootstrapParts: parts })).toEqual(
        fitSem(data, model, options),
      );
    },
  );

  it("refuses parts that do not belong together", () => {
    const options = { bootstrap: 10 };
    const parts = [0, 1].map((part) => bootstrapSemPart(survey, model, { ...options, part, parts: 2 }));
    const merge =
      (bootstrapParts, data = survey, seed = 0) =>
      () =>
        fitSem(data, model, { ...options, seed, bootstrapParts });
    expectRefusal(merge([parts[1]]), "invalid-option", "missing");
    expectRefusal(merge([parts[0]]), "invalid-option", "5 replicates");
    expectRefusal(merge(parts, survey, 1), "invalid-option", "seed");
    expectRefusal(merge(parts, simulateSurvey(200)), "invalid-option", "data");
    expectRefusal(merge([{ ...parts[0], draws: "x" }]), "invalid-model");
  });

  it.each([{}, { cluster: "room" }])("agrees with the sandwich, whatever the order of rows (%o)", (more) => {
    const errorOf = (data, options) =>
      parameterOf(fitSem(data, "a1 ~ x + 1; b1 ~ a1", { ...more, ...options }), "a1~x").se;
    const bootstrapped = errorOf(survey, { bootstrap: 1000 });
    expectClose(bootstrapped / errorOf(survey, { estimator: "mlr" }), 1, 0.08);
    expectClose(
      errorOf(
        mapColumns(survey, (values) => values.toReversed()),
        { bootstrap: 1000 },
      ),
      bootstrapped,
    );
  });

  it("stops when aborted", () => {
    const signal = { aborted: false };
    const onProgress = ({ done }) => Object.assign(signal, { aborted: done === 3 });
    expectRefusal(() => fitSem(survey, "a1 ~ x", { bootstrap: 50, signal, onProgress }), "aborted");
  });
});

describe("groups, clusters and constraints", () => {
  it("orders groups by appearance, or as told", () => {
    const labelsOf = (options) =>
      fitSem(survey, "a1 ~ x", { group: "school", ...options }).groups.map(({ label }) => label);
    expect([labelsOf({}), labelsOf({ groupLabels: ["north", "south"] })]).toEqual([
      ["south", "north"],
      ["north", "south"],
    ]);
    expectRefusal(() => labelsOf({ groupLabels: ["nort"] }), "unknown-level", "north");
    expectRefusal(
      () => labelsOf({ groupEqual: ["regressions"], groupPartial: ["a1 ~ z"] }),
      "unknown-name",
      "a1 ~ z",
    );
  });

  it("Nesting: repeating each student does not shrink a clustered error", () => {
    const data = { ...survey, student: survey.x.map((_, row) => row) };
    const repeated = mapColumns(data, (values) => values.flatMap((value) => Array(10).fill(value)));
    const errorOf = (rows) => parameterOf(fitSem(rows, "a1 ~ x", { cluster: "student" }), "a1~x").se;
    expectClose(errorOf(repeated), errorOf(data));
  });

  it("Few clusters: intervals use t and the jackknife, and too few clusters are refused", () => {
    const room = (count) => survey.room.map((value) => value % count);
    const within = (count, more) =>
      fitSem({ ...survey, room: room(count) }, "a1 ~ k*x; twice := 2*k", { cluster: "room", ...more });
    const fit = within(10);
    const { estimate, se, interval, z } = parameterOf(fit, "a1~x");
    const squares = Array.from({ length: 10 }, (_, left) => {
      const rest = mapColumns(survey, (values) => values.filter((_, row) => survey.room[row] % 10 !== left));
      return (parameterOf(fitSem(rest, "a1 ~ x"), "a1~x").estimate - estimate) ** 2;
    });
    const error = Math.sqrt(squares.reduce((a, b) => a + b));
    expect(error).toBeGreaterThan(se);
    expectClose([(interval[1] - estimate) / error, z], [2.262157, estimate / error], 1e-6);
    expectClose(parameterOf(fit, "twice").interval, [2 * interval[0], 2 * interval[1]]);
    expectRefusal(() => within(10, { bootstrap: 100 }), "too-few-rows", "30 clusters");
    expectRefusal(() => within(3), "too-few-rows", '"room"');
  });

  it("Few clusters: four sections, two of them treated, still cover 93%", () => {
    const covers = (seed) => {
      const { quirk } = simulate(4, `sections ${seed}`, ({ normal }) => ({ quirk: normal() }));
      const data = simulate(40, seed, ({ normal }, row) => ({
        section: row % 4,
        treated: row % 2,
        y: quirk[row % 4] + normal(),
      }));
      const { interval } = parameterOf(fitSem(data, "y ~ treated", { cluster: "section" }), "y~treated");
      return interval[0] <= 0 && 0 <= interval[1];
    };
    expect(Array.from({ length: 2000 }, (_, seed) => seed).filter(covers).length / 2000).toBeGreaterThan(
      0.93,
    );
  });

  it("refuses an effect that rests on one cluster, or a group with too few", () => {
    const room = survey.room.map((value) => `room ${value % 6}`);
    const data = { ...survey, room, pilot: room.map((name) => name === "room 2") };
    expectRefusal(() => fitSem(data, "a1 ~ x + pilot", { cluster: "room" }), "too-few-rows", '"pilot"');
    expectRefusal(
      () => fitSem(data, "a1 ~ x", { cluster: "room", group: "pilot" }),
      "too-few-rows",
      "1 cluster",
    );
  });

  it("treats == like a shared label, ignores a repeated constraint, and refuses a contradiction", () => {
    const text = "f =~ a1 + p*a2 + q*a3 + a4; p == q";
    const shared = fitSem(survey, "f =~ a1 + p*a2 + p*a3 + a4");
    const fit = fitSem(survey, `${text}; 2*q == 2*p`);
    expectClose([fit.fit.df, estimatesOf(fit)], [shared.fit.df, estimatesOf(shared)], 1e-6);
    expect(parameterOf(fitSem(survey, `${text}; p == 0.9`), "f=~a3")).toMatchObject({ se: 0, pValue: null });
    expectRefusal(() => fitSem(survey, `${text}; p == q + 1`), "not-converged", "p==q+1");
  });

  it("refuses to compare fits that are not of the same rows or not nested", () => {
    const fitted = (model, data = survey) => fitSem(data, model);
    const chain = "a1 ~ x; b1 ~ a1";
    expectRefusal(
      () => compareSem(fitted(chain), fitted(`${chain} + x`, simulateSurvey(300, "other"))),
      "invalid-option",
      "same variables, rows",
    );
    expectRefusal(
      () => compareSem(fitted(chain), fitted("b1 ~ x; a1 ~ b1")),
      "invalid-option",
      "same degrees",
    );
    expectRefusal(() => compareSem(fitted(chain), {}), "invalid-model");
    expectClose(compareSem(fitted(chain), fitted(`${chain} + x`)).chiSquare, fitted(chain).fit.chiSquare);
  });
});

describe("ordered variables and scores", () => {
  it("recovers a chain of probit responses", () => {
    const data = simulate(6000, 4, ({ normal }) => {
      const x = normal();
      const error = normal();
      const middle = 0.7 * x + error;
      return {
        x,
        middle: [-0.5, 0.6].filter((cut) => middle > cut).length,
        pass: 0.6 * middle + 0.8 * normal() > 0.2,
      };
    });
    const fit = fitSem(data, "middle ~ x; pass ~ middle", { ordered: true });
    const names = ["middle~x", "pass~middle", "pass|t1", "pass~~pass"];
    expectClose(
      names.map((name) => parameterOf(fit, name).estimate),
      [0.7, 0.6, 0.2, 0.64],
      0.05,
    );
  });

  it("names an empty category, a copied item, and what it cannot do", () => {
    const model = "f =~ u1 + u2 + u3";
    const u1 = survey.u1.map((value, row) => (survey.school[row] === "north" ? Math.min(value, 3) : value));
    expectRefusal(
      () => fitSem({ ...survey, u1 }, model, { ordered: true, group: "school" }),
      "too-few-rows",
      '"u1" = 4',
      '"north"',
    );
    expectRefusal(
      () => fitSem({ ...survey, u2: survey.u1.map((value) => value ** 2) }, model, { ordered: true }),
      "dependent-columns",
      '"u2"',
    );
    expectRefusal(() => fitSem(survey, "f =~ a1 + a2 + a3", { ordered: true }), "limit-exceeded", '"a1"');
    expectRefusal(() => fitSem(survey, model, { ordered: true, missing: "ml" }), "unsupported");
    expectRefusal(() => fitSem(survey, model, { estimator: "GLS" }), "unsupported", "GLS");
    expectRefusal(
      () => fitSem({ ...survey, r1: survey.x.map((x) => x > 2) }, "r1 ~ x", { ordered: true }),
      "not-converged",
      '"r1"',
    );
  });

  it("scores new rows from the cells that they have", () => {
    const fit = fitSem(survey, "f =~ a1 + a2 + a3", { meanStructure: true });
    const rows = { a1: [5, null], a2: [null, null], a3: [null, null] };
    const [variance, error, mean] = ["f~~f", "a1~~a1", "a1~1"].map((name) => parameterOf(fit, name).estimate);
    expectClose(column(factorScores(fit, rows, { missing: "ml" }), "f"), [
      (variance / (variance + error)) * (5 - mean),
      null,
    ]);
    expectRefusal(() => factorScores(fit, rows), "missing-value", '"a1"');
    expectRefusal(() => factorScores({ ...fit, latent: ["g"] }, survey), "invalid-model");
  });
});

describe("distributions", () => {
  it("gives the bivariate normal's orthant, and its limit at a correlation of 1", () => {
    for (const rho of [-0.999, -0.3, 0.8])
      expectClose(bivariateNormalExcess(0, 0, rho), Math.asin(rho) / (2 * Math.PI), 1e-14);
    const [low, high] = [normalUpperTail(0.4), normalUpperTail(-1)];
    expectClose(bivariateNormalExcess(-0.4, 1, 0.999), low - low * high, 1e-12);
  });

  it("gives the noncentral chi-square's tail, which for one degree of freedom is a shifted normal's", () => {
    for (const [statistic, shift] of [
      [3, 1],
      [50, 6],
      [250_000, 499],
    ]) {
      const tail =
        normalUpperTail(Math.sqrt(statistic) - shift) + normalUpperTail(Math.sqrt(statistic) + shift);
      expectClose(noncentralChiSquareTail(statistic, 1, shift ** 2), tail, 1e-8);
      expectClose(noncentralityFor(statistic, 1, tail), shift ** 2, 1e-7);
    }
  });
});
