import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import {
  analyzeTrial,
  assignTrial,
  differenceInDifferences,
  matchRows,
  regressionDiscontinuity,
  renderReport,
  summary,
} from "../../src/index.ts";
import { wordEffect, wordRange } from "../../src/methods/designs/conclusion.ts";

const read = (result) => summary(result).replace(/\s+/g, " ");
function simulate(length, rowOf) {
  const { normal } = createRandom(1, "words");
  return Array.from({ length }, (_, i) => rowOf(i, normal));
}

describe("an effect in words", () => {
  const scale = { label: "exam", passFail: false, sd: 10 };

  it("keeps its sign in standard deviations", () => {
    expect(wordEffect({ estimate: -2, interval: [-5, 1] }, scale)).toBe(
      "-2 (95% interval -5 to 1), or -0.2 standard deviations",
    );
    expect(wordEffect({ estimate: 0.02, interval: [-3, 3] }, scale)).toContain("or under 0.01 standard");
  });

  it("shows no residue of rounding", () => {
    expect(wordRange([-7.1, 9e-15], scale)).toBe("-7.1 to 0");
  });
});

describe("a trial in words", () => {
  const question = { outcome: "y", treatment: "arm" };

  it("gives no share, and no total, that counts a few lost students", () => {
    const isLost = (i) => (i % 2 ? i < 4 : i < 20);
    const trial = analyzeTrial(
      simulate(100, (i, normal) => ({ arm: i % 2, y: isLost(i) ? null : normal() })),
      question,
    );
    const text = read(trial);
    expect(text).toContain("lost 20% of the control and fewer than 5 of those assigned");
    expect(text).toContain("50 students assigned to arm with 50 in the control, less those who were lost");
    expect(text).not.toMatch(/ (4%|12%|88|48) /);
    expect(renderReport(trial, { individuals: true })).toContain(">4%<");
  });

  it("gives pass rates as percentages, unless one counts a few students", () => {
    const failing = (fails) =>
      analyzeTrial(
        simulate(100, (i) => ({ arm: i % 2, y: Number(i >= (i % 2 ? 2 * fails : 40)) })),
        question,
      );
    expect(read(failing(10))).toMatch(/ 60% .* 80% /);
    expect(renderReport(failing(10))).toContain("(control)");
    expect(read(failing(2))).not.toMatch(/60%|96%/);
    expect(renderReport(failing(2))).toContain("Each arm against the control");
    expect(renderReport(failing(2), { individuals: true })).toContain(">96%<");
  });

  it("does not say that a direction stands where nothing can be concluded", () => {
    const rows = simulate(400, (i, normal) => ({
      arm: i % 2,
      y: i < (i % 2 ? 220 : 260) ? null : 9 * (i % 2) + normal(),
    }));
    const trial = analyzeTrial(rows, question);
    expect(trial.verdict).toBe("untrusted");
    expect(read(trial)).toContain("such a gap can bias");
    expect(read(trial)).not.toContain("direction stands");
  });

  it("does not count the few who lack a covariate", () => {
    const rows = simulate(60, (i, normal) => ({ arm: i % 2, x: i < 2 ? null : normal(), y: normal() }));
    expect(read(analyzeTrial(rows, { ...question, covariates: ["x"] }))).toContain(
      "fewer than 5 students with an outcome",
    );
  });

  it("names a covariate by its label", () => {
    const rows = simulate(60, (i, normal) => ({ arm: i % 2, x: normal(), y: normal() }));
    expect(
      read(analyzeTrial(rows, { ...question, covariates: ["x"], labels: { x: "the pretest" } })),
    ).toContain("deviations in the pretest");
  });
});

describe("a cutoff in words", () => {
  const question = { outcome: "y", running: "x", cutoff: 0 };
  const placed = (trend) =>
    simulate(1000, (i, normal) => {
      const x = (i - 499.5) / 500;
      return { x, coin: i % 2, y: trend(x) + normal() };
    });
  const rows = placed((x) => (x < 0 ? 3 : 0));

  it("gives the whole answer for a program below, if nobody said where it was", () => {
    const told = regressionDiscontinuity(rows, { ...question, treated: "below" }).conclusion[0];
    expect(regressionDiscontinuity(rows, question).conclusion[1]).toContain(
      told.slice(told.indexOf("raised y")),
    );
  });

  it("warns that it may be the effect of the rule alone", () => {
    expect(read(regressionDiscontinuity(rows, question))).toContain(
      "the effect of the rule, and not of taking part",
    );
  });

  it("speaks of no effect where the cutoff moved nobody", () => {
    const text = read(regressionDiscontinuity(rows, { ...question, treatment: "coin" }));
    expect(text).toContain("See that the cutoff is the one");
    expect(text).not.toContain("The effect is");
  });

  it("explains an estimate that lies far from its interval's middle", () => {
    const bent = placed((x) => (x > 0 ? 20 * x * x : 0));
    expect(read(regressionDiscontinuity(bent, { ...question, bandwidth: 1 }))).toContain("the trend bends");
    expect(read(regressionDiscontinuity(rows, question))).not.toContain("the trend bends");
  });
});

describe("a rollout in words", () => {
  it("tabulates a pass rate in points, and says that the two sides overlap", () => {
    const rows = simulate(240, (i) => {
      const [unit, time] = [i % 60, 1 + Math.floor(i / 60)];
      const cohort = [0, 3, 4][unit % 3];
      return { unit, time, cohort, y: Number(cohort > 0 && time >= cohort && unit < 30) };
    });
    const text = read(
      differenceInDifferences(rows, { outcome: "y", unit: "unit", time: "time", cohort: "cohort" }),
    );
    expect(text).toMatch(/Percentage points .* 0 40 50 /);
    expect(text).toContain("can count on both sides");
  });
});

describe("a matching in words", () => {
  const groups = { treatment: "took", covariates: ["x"] };
  const question = { ...groups, outcome: "y" };
  const rows = simulate(400, (i, normal) => ({
    took: Number(i % 4 === 0),
    x: normal(),
    y: Number(i % 4 === 0) + normal(),
  }));

  it("says how much hidden bias would undo a clear result", () => {
    const matched = matchRows(rows, question);
    const [, margin] = /as much as (\S+) of/.exec(read(matched)) ?? [];
    expect(Number(margin)).toBeCloseTo(matched.adjusted?.interval[0] ?? 0, 1);
  });

  it("narrows the conclusion if many students lack data", () => {
    const patchy = rows.map((row, i) => ({ ...row, y: i < 120 ? null : row.y }));
    expect(matchRows(patchy, question).conclusion[1]).toContain("30% were left out");
  });

  it("says when there are no controls to spare", () => {
    const most = rows.map(({ took, x, y }) => ({ took: 1 - took, x: x - took, y }));
    expect(read(matchRows(most, question))).toContain("no controls to spare");
  });

  it("says without an outcome whether the groups will do", () => {
    expect(matchRows(rows, groups).conclusion[1]).toContain("alike enough");
  });
});

describe("balance", () => {
  const rows = simulate(400, (i, normal) => ({
    arm: i % 2,
    pre: normal() + 3 * (i % 2),
    prog: "ab"[(i >> 1) % 2],
    y: normal(),
  }));
  const options = {
    outcome: "y",
    covariates: ["pre", "prog"],
    labels: { pre: "the pretest", prog: "Program" },
  };

  it("goes by the labels, in figures and in checks", () => {
    for (const design of [analyzeTrial, matchRows]) {
      const page = renderReport(design(rows, { ...options, treatment: "arm" }));
      expect(page).toContain("Program=b");
      expect(page).not.toMatch(/prog=b|>pre</);
    }
    const scored = rows.map((row, i) => ({ ...row, score: (row.arm ? 1 : -1) * (i + 1) }));
    expect(read(regressionDiscontinuity(scored, { ...options, running: "score", cutoff: 0 }))).toContain(
      "the pretest jumps too",
    );
  });

  it("opens the summary of an assignment", () => {
    expect(read(assignTrial(rows, { into: "drawn" }))).toMatch(
      /^The arms of a trial =+ - Assigned 200 students/,
    );
  });
});
