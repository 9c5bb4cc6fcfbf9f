import { describe, expect, it } from "vitest";
import { column, toRows } from "../../src/data/index.ts";
import { moments } from "../../src/data/moments.ts";
import { createGraph } from "../../src/graph/index.ts";
import {
  abduct,
  counterfactual,
  counterfactualCohort,
  counterfactualDistribution,
  createScm,
  explainShortfall,
  fitScm,
  simulateIntervention,
} from "../../src/methods/counterfactual/index.ts";
import { mean } from "../../src/numeric/summary.ts";
import { deepFreeze, expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { DISCRETE_EDGES, drawDiscrete, drawLinear, LINEAR_EDGES, simulateRows } from "./support.ts";

const rows = deepFreeze(simulateRows(3000, 1, drawLinear));
const dag = createGraph({ edges: LINEAR_EDGES });
const scm = deepFreeze(fitScm(rows, dag));
const chain = createScm({
  equations: {
    m: { intercept: 1, coefficients: { x: 2 } },
    y: { intercept: 0, coefficients: { m: 3, x: 1 } },
  },
  variables: { x: { mean: 5, sd: 1 }, m: { noiseSd: 1 }, y: { noiseSd: 2 } },
});

describe("linear models", () => {
  it("recover the coefficients, from rows or from moments", () => {
    const { prior, minutes, quizzes } = scm.equations.exam.coefficients;
    expectClose([prior / 0.4, minutes / 0.1, quizzes / 2, scm.variables.exam.noiseSd / 6], [1, 1, 1, 1], 0.1);
    expectClose(fitScm(moments(rows), dag).equations.exam.intercept, scm.equations.exam.intercept);
    expectPlainData(scm);
  });

  it("Individuals: the observed value reproduces the student; only descendants move", () => {
    const [student] = rows;
    expect(counterfactual(scm, student, { set: { minutes: student.minutes } })).toEqual(student);
    const after = counterfactual(JSON.parse(JSON.stringify(scm)), student, { shift: { quizzes: 1 } });
    expect(after).toMatchObject({
      prior: student.prior,
      minutes: student.minutes,
      quizzes: student.quizzes + 1,
    });
    expectClose(after.exam - student.exam, scm.equations.exam.coefficients.quizzes);
  });

  it("cut a set variable off from its causes, but not a shifted one", () => {
    const row = { x: 1, m: 4, y: 10 };
    expect(abduct(chain, row)).toEqual({ m: 1, y: -3 });
    expect(counterfactual(chain, row, { set: { m: 4 }, shift: { x: 1 } })).toEqual({ x: 2, m: 4, y: 11 });
    expect(counterfactual(chain, row, { shift: { x: 1, m: 1 } })).toEqual({ x: 2, m: 7, y: 20 });
  });

  it("Impossible values: can be held to the observed range, and 0/1 variables always are", () => {
    const after = counterfactualCohort(scm, rows, { shift: { minutes: -80 }, keepInRange: true });
    expect([Math.min(...column(after, "minutes")), Math.min(...column(after, "quizzes"))]).toEqual([0, 0]);
    const binary = fitScm(simulateRows(200, 1, drawDiscrete), createGraph({ edges: DISCRETE_EDGES }));
    const student = { effort: 0, tutoring: 0, track: "core", exam: 50 };
    expect(counterfactual(binary, student, { shift: { tutoring: -1 } }).tutoring).toBe(0);
    expectRefusal(
      () => counterfactual(binary, student, { set: { tutoring: -1 } }),
      "invalid-value",
      "tutoring",
    );
  });

  it("Names are opaque", () => {
    const odd = createScm({
      equations: JSON.parse('{"6/4.5":{"intercept":0,"coefficients":{"__proto__":2}}}'),
    });
    const after = counterfactual(odd, JSON.parse('{"__proto__":1,"6/4.5":5}'), {
      shift: JSON.parse('{"__proto__":1}'),
    });
    expect(Object.entries(after)).toEqual([
      ["__proto__", 2],
      ["6/4.5", 7],
    ]);
  });

  it("split a shortfall into each noise times its total effect", () => {
    const { contributions, typical } = explainShortfall(chain, { x: 4, m: 10, y: 31 }, { outcome: "y" });
    expectClose(typical, 38);
    expect(contributions.map(({ variable }) => variable)).toEqual(["x", "y", "m"]);
    expectClose(
      contributions.map(({ amount }) => amount),
      [-7, -3, 3],
    );
  });
});

describe("unknown values", () => {
  it("follow the Gaussian posterior", () => {
    // Given x = 5, m has prior N(11, 1), and y = 44 says m = 13 with variance 4/9.
    const { before, changes, notes } = counterfactualDistribution(
      chain,
      { x: 5, m: null, y: 44 },
      { set: { m: 15 }, draws: 20_000 },
    );
    const [center, sd] = [(11 + (13 * 9) / 4) / (1 + 9 / 4), Math.sqrt(4 / 13)];
    expectClose(
      [before.numbers.m.mean - center, before.numbers.m.sd, changes.y.mean / 3 - (15 - center)],
      [0, sd, 0],
      0.02,
    );
    expect(notes[0].message).toMatch('"m"');
  });

  it("give the population when all are unknown", () => {
    const { after } = simulateIntervention(chain, { set: { m: 0 } });
    expectClose([after.numbers.y.mean, after.numbers.y.sd], [5, Math.sqrt(5)], 0.02);
  });
});

describe("binary, categorical and nonlinear equations", () => {
  it("give the expected change that the simulator gives to students alike", () => {
    const [before, after] = [0, 1].map((lift) =>
      simulateRows(20_000, 2, (random) => drawDiscrete(random, lift)),
    );
    const fitted = fitScm(before, createGraph({ edges: DISCRETE_EDGES }));
    expectPlainData(fitted);
    const alike = [...before.keys()].filter(
      (i) =>
        before[i].tutoring === 0 && before[i].track === "slow" && Math.abs(before[i].effort + 0.5) < 0.25,
    );
    const student = { effort: -0.5, tutoring: 0, track: "slow", exam: 45 };
    const found = counterfactualDistribution(fitted, student, { shift: { effort: 1 } });
    expectClose(found.after.numbers.tutoring.mean, mean(alike.map((i) => after[i].tutoring)), 0.04);
    expectClose(
      found.after.categories.track.fast,
      mean(alike.map((i) => Number(after[i].track === "fast"))),
      0.04,
    );
    expectClose(found.changes.exam.mean, mean(alike.map((i) => after[i].exam - before[i].exam)), 0.06);
    expect(found.before.categories.track.slow).toBe(1);
    expect(toRows(counterfactualCohort(fitted, [student], { shift: { effort: 1 } }))).toEqual([
      counterfactual(fitted, student, { shift: { effort: 1 } }),
    ]);
    expect(counterfactual(fitted, student, { set: { effort: -0.5 } })).toEqual(student);
    const { contributions, observed, typical } = explainShortfall(fitted, student, { outcome: "exam" });
    expectClose(
      contributions.reduce((sum, { amount }) => sum + amount, 0),
      observed - typical,
    );
  });

  it("bend where the data does, and only there", () => {
    const curved = simulateRows(3000, 3, ({ normal, uniform }) => {
      const [hours, prior] = [10 * uniform(), normal()];
      return { hours, prior, exam: 20 * Math.log1p(hours) + prior * hours + normal() };
    });
    const fitted = fitScm(curved, createGraph({ edges: ["hours --> exam", "prior --> exam"] }), {
      nonlinear: true,
    });
    const { exam } = counterfactual(fitted, { hours: 1, prior: 1, exam: 10 }, { set: { hours: 7 } });
    expectClose(exam, 10 + 20 * Math.log(4) + 6, 0.02);
    expect(Object.keys(fitted.equations.exam.curves)).toEqual(["hours"]);
    expect(fitScm(rows, dag, { nonlinear: ["exam"] }).equations.exam).toEqual(scm.equations.exam);
  });
});

describe("bad input", () => {
  it("is refused by name", () => {
    const [student] = rows;
    expectRefusal(() => counterfactual(scm, student, { set: { minuts: 1 } }), "unknown-name", '"minutes"');
    expectRefusal(() => counterfactual(scm, { ...student, prior: null }, {}), "missing-value", '"prior"');
    expectRefusal(
      () => fitScm(rows, createGraph({ edges: ["prior --> exam", "exam --> prior"] })),
      "cyclic-graph",
    );
    expectRefusal(
      () =>
        fitScm(
          rows.map((row) => ({ ...row, quizzes: 0.1 })),
          dag,
        ),
      "constant-column",
      '"quizzes"',
    );
    expectRefusal(
      () =>
        fitScm(
          rows.map((row) => ({ ...row, quizzes: row.prior + 1 })),
          dag,
        ),
      "dependent-columns",
      '"quizzes" follows exactly from "prior"',
    );
    expectRefusal(
      () => createScm({ equations: { y: { intercept: 0, coefficients: { x: "2" } } } }),
      "invalid-option",
      "equations.y.coefficients.x",
    );
    expectRefusal(
      () => createScm({ equations: { y: { intercept: 0, coefficients: {}, curve: {} } } }),
      "unknown-option",
      "curve",
    );
    expectRefusal(
      () => simulateIntervention(createScm({ equations: chain.equations }), {}),
      "missing-value",
      '"x"',
    );
    expectRefusal(() => abduct({ ...scm, version: 2 }, student), "invalid-model", "version 2");
    expectRefusal(
      () => abduct({ ...scm, covariances: { exam: [[1]] } }, student),
      "invalid-model",
      "covariances.exam",
    );
  });
});
