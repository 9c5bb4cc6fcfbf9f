import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { formatEdge } from "../../src/graph/index.ts";
import { simulateCourse } from "../../src/io/simulate/index.ts";
import { fitSem } from "../../src/methods/sem/index.ts";
import { sigmoid } from "../../src/numeric/distributions/logit.ts";
import { mean } from "../../src/numeric/summary.ts";
import { analyze } from "../../src/study/index.ts";
import { deepFreeze, expectClose, expectPlainData } from "../support/assertions.ts";
import {
  claimsOf,
  covers,
  drawRoster,
  effectOf,
  noteOf,
  ROSTER_OPTIONS,
  TRUE_EFFECTS,
  up,
} from "./support.ts";

describe("the simulated course", () => {
  it("gives the true causes, and no claim for what only correlates, on at least 90 of 100 seeds", () => {
    const right = Array.from({ length: 100 }, (_, seed) => {
      const { students, options } = simulateCourse({ seed });
      const study = analyze(students, { ...options, goal: undefined, actions: undefined });
      return (
        claimsOf(study).join() === "activeDays,wordsPerPost" && effectOf(study, "views").unadjusted > 0.2
      );
    });
    expect(right.filter(Boolean).length).toBeGreaterThanOrEqual(90);
  }, 600_000);

  it("gives its graph, with stability, and words advice in the student's terms", () => {
    const { students, options, truth } = simulateCourse({ seed: 5 });
    const study = analyze(students, options);
    expectPlainData(study);
    const stable = study.edges.filter(({ stability }) => stability > 0.9);
    expect(stable.map(formatEdge).sort()).toEqual(truth.graph.edges.map(formatEdge).sort());
    expect(study.advice.flatMap(({ steps }) => steps)).toContain(
      "be active on about 2 more days a week by day 56",
    );
    expect(study.advice.some(({ changes }) => "views" in changes)).toBe(false);
  });

  it("builds standard variables when given none", () => {
    const { students, events } = simulateCourse({ seed: 6 });
    const study = analyze(students, { events, outcome: "exam", background: ["gpa", "age", "program"] });
    expect(claimsOf(study)).toEqual(expect.arrayContaining(["activeDays", "meanWords"]));
  });

  it("chooses searched variables on half of the students, and estimates on the others", () => {
    const { students, options } = simulateCourse({ seed: 7, students: 1200 });
    const study = analyze(students, {
      ...options,
      variables: "search",
      actions: undefined,
      eventActions: { "*": up },
    });
    expect([study.rows, study.fit.rows]).toEqual([600, 600]);
    const formulaOf = (name) => study.variables.find((variable) => variable.name === name).formula;
    expect(claimsOf(study).map(formulaOf).join()).toMatch(/distinct\(date\(\)/);
    const advised = new Set(study.advice.flatMap(({ changes }) => Object.keys(changes)));
    expect(advised.size).toBeGreaterThan(0);
    for (const name of advised) expect(formulaOf(name)).not.toMatch('"post"');
  });
});

describe("effects", () => {
  const roster = deepFreeze(drawRoster(1));
  const study = analyze(roster, deepFreeze({ ...ROSTER_OPTIONS }));

  it("are total effects, beside the unadjusted slope, and the graph is fitted as a path model", () => {
    expect(claimsOf(study)).toEqual(["hours", "quizzes"]);
    for (const [name, truth] of Object.entries(TRUE_EFFECTS))
      expect(covers(effectOf(study, name), truth), name).toBe(true);
    expect(effectOf(study, "hours").through).toEqual(["quizzes"]);
    expect(effectOf(study, "clicks").unadjusted).toBeGreaterThan(0.2);
    expectClose(study.fit.fit.chiSquare, fitSem(roster, study.dag).fit.chiSquare);
  });

  it("Order: depend on the order of neither rows nor columns, with or without ids", () => {
    const gapped = drawRoster(2, 300, (row, { uniform }) => ({
      ...row,
      prior: uniform() < 0.1 ? null : row.prior,
    }));
    for (const rows of [gapped, gapped.map(({ student: _student, ...row }) => row)]) {
      const shuffled = createRandom(1).shuffle([...rows]);
      const reordered = analyze(shuffled, {
        ...ROSTER_OPTIONS,
        behavior: ROSTER_OPTIONS.behavior.toReversed(),
      });
      const { effects, edges } = analyze(rows, ROSTER_OPTIONS);
      expect({ effects: reordered.effects.toReversed(), edges: reordered.edges }).toEqual({ effects, edges });
    }
  });

  it("Units: are the same in any units", () => {
    const rescaled = analyze(
      roster.map((row) => ({
        ...row,
        hours: row.hours * 1e-6,
        prior: row.prior + 1e6,
        exam: row.exam * 1e6,
      })),
      ROSTER_OPTIONS,
    );
    expect(rescaled.graph).toEqual(study.graph);
    expectClose(
      rescaled.effects.map(({ standardized }) => standardized),
      study.effects.map(({ standardized }) => standardized),
      1e-6,
    );
  });

  it("Uncertain direction: shows the range, and claims only what holds either way", () => {
    const { normal } = createRandom(3);
    const rows = Array.from({ length: 800 }, () => {
      const reading = normal();
      const practice = 0.7 * reading + normal();
      return { reading, practice, exam: practice + normal() };
    });
    const open = analyze(rows, { outcome: "exam", behavior: ["reading", "practice"] });
    expect(claimsOf(open)).toEqual(["practice"]);
    expectClose(effectOf(open, "reading").range, [0, 0.7], 0.12);
    const knowledge = { tiers: [["reading"], ["practice"]] };
    expect(
      claimsOf(analyze(rows, { outcome: "exam", behavior: ["reading", "practice"], knowledge })),
    ).toEqual(["reading", "practice"]);
  });

  it("adjust for marks, and not for later marks", () => {
    const withRole = (role) =>
      analyze(roster, { ...ROSTER_OPTIONS, behavior: ["hours"], [role]: ["quizzes"] });
    expect(claimsOf(withRole("marks"))).toEqual([]);
    expect(covers(effectOf(withRole("laterMarks"), "hours"), 1.2)).toBe(true);
  });

  it("keep students with missing cells, without letting a confounder leak through", () => {
    const gapped = drawRoster(4, 1500, (row, { uniform }) => ({
      ...row,
      prior: uniform() < 0.4 ? null : row.prior,
    }));
    const kept = analyze(gapped, ROSTER_OPTIONS);
    expect([kept.rows, kept.fit.rows]).toEqual([1500, 1500]);
    expect(covers(effectOf(kept, "clicks"), 0)).toBe(true);
    expect(noteOf(kept, "cells-imputed")).toMatch('"prior"');
  });

  it("make no claim for a behavior that only tracks the bend in a confounder", () => {
    const rows = drawRoster(5, 1500, ({ student }, { normal }) => {
      const ability = normal();
      return { student, income: Math.exp(ability), clicks: ability + normal(), exam: 2 * ability + normal() };
    });
    expect(
      claimsOf(analyze(rows, { outcome: "exam", background: ["income"], behavior: ["clicks"] })),
    ).toEqual([]);
  });

  it("Multi-level treatments: give a contrast per level", () => {
    const rows = drawRoster(6, 900, (row) => ({ ...row, exam: row.exam + { a: 0, b: 5, c: 1 }[row.track] }));
    const { effects } = analyze(rows, {
      outcome: "exam",
      background: ["prior", "quizzes"],
      behavior: ["track"],
    });
    expect(effects.map((effect) => [effect.level, covers(effect, { b: 5, c: 1 }[effect.level])])).toEqual([
      ["b", true],
      ["c", true],
    ]);
  });

  it("Nesting: repeating each student does not shrink a clustered interval", () => {
    const few = roster.slice(0, 150);
    const widthOf = (rows, options) => {
      const { interval } = effectOf(
        analyze(rows, { outcome: "exam", background: ["prior"], behavior: ["quizzes"], ...options }),
        "quizzes",
      );
      return interval[1] - interval[0];
    };
    expectClose(
      widthOf(
        few.flatMap((row) => Array(10).fill(row)),
        { cluster: "student" },
      ) / widthOf(few),
      1,
      0.1,
    );
  });
});

describe("advice", () => {
  const options = { ...ROSTER_OPTIONS, goal: 55, actions: { hours: up, quizzes: up, clicks: up } };
  const roster = drawRoster(7);

  it("Recommendations: has an entry per student below the goal, within the limits and from supported effects", () => {
    const { advice } = analyze(roster, { ...options, bounds: { quizzes: [0, 8] }, maxActions: 1 });
    expect(advice.map(({ student }) => student)).toEqual(
      roster.filter(({ exam }) => exam < 55).map(({ student }) => student),
    );
    expect(new Set(advice.map(({ feasible }) => feasible))).toEqual(new Set([true, false]));
    for (const { changes, after, probability } of advice.filter(({ feasible }) => feasible)) {
      expect([
        Object.keys(changes).length,
        "clicks" in changes,
        Number.isInteger(changes.quizzes ?? 0),
      ]).toEqual([1, false, true]);
      expect([after.exam >= 55, after.quizzes <= 8, probability >= 0.8]).toEqual([true, true, true]);
    }
  });

  it("says that an impossible goal is unreachable, and lists what lies upstream of a cause", () => {
    const { advice, upstream } = analyze(roster.slice(0, 300), {
      ...options,
      goal: 150,
      actions: { hours: up },
    });
    expect(advice.filter(({ feasible, reason }) => !feasible && reason.includes("unreachable"))).toHaveLength(
      300,
    );
    expect(upstream).toEqual([{ cause: "quizzes", actions: ["hours"] }]);
  });

  it("gives students who failed about the stated chance of having passed", () => {
    const logOddsOf = ({ prior, hours }) => -5 + 0.8 * prior + 0.5 * hours;
    const outcomes = Array.from({ length: 12 }, (_, seed) => {
      const rows = drawRoster(seed, 1000, (row, { uniform }) => {
        const luck = uniform();
        return { ...row, luck, result: luck < sigmoid(logOddsOf(row)) ? "Pass" : "Fail" };
      });
      const { advice } = analyze(rows, {
        outcome: 'result == "Pass"',
        background: ["prior"],
        behavior: ["hours"],
        goal: 1,
        actions: { hours: up },
      });
      return advice
        .filter(({ feasible }) => feasible)
        .map(({ student, changes, probability }) => {
          const row = rows[Number(student.slice(1))];
          return (
            Number(row.luck < sigmoid(logOddsOf({ ...row, hours: row.hours + changes.hours }))) - probability
          );
        });
    });
    expect(outcomes.flat().length).toBeGreaterThan(3000);
    expectClose(mean(outcomes.flat()), 0, 0.03);
  });
});
