import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { formatEdge } from "../../src/graph/index.ts";
import { mean } from "../../src/numeric/summary.ts";
import { analyzeWeeks } from "../../src/study/index.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";

/** Effort and results share a stable trait and a weekly swing, so they correlate across weeks whatever the effects. */
function simulateWeeks(seed, { effortToResult, resultToEffort, students = 300, weeks = 8 }) {
  const { normal } = createRandom(seed);
  return Array.from({ length: students }, (_, student) => {
    const trait = normal();
    let [effort, result] = [0, 0];
    return Array.from({ length: weeks + 20 }, (_, step) => {
      [effort, result] = [
        trait + 0.3 * effort + resultToEffort * result + normal(),
        trait + 0.2 * result + effortToResult * effort + normal(),
      ];
      return {
        student,
        week: step - 19,
        effort: 10 * effort + 5 * Math.sin(step),
        result: result + Math.sin(step + 1),
      };
    }).slice(20);
  }).flat();
}
const variables = ["effort", "result"];
const effectOf = ({ effects }, from, to) =>
  effects.find((effect) => effect.from === from && effect.to === to);

describe("analyzeWeeks", () => {
  const rows = simulateWeeks(1, { effortToResult: 0.3, resultToEffort: 0.25 });

  it("sees feedback, whatever the order of the rows", () => {
    const study = analyzeWeeks(rows, { variables });
    expectPlainData(study);
    expect(study.feedback).toEqual([["effort", "result"]]);
    expect(study.graph.edges.map(formatEdge)).toEqual(
      expect.arrayContaining(["effort (week -1) --> result", "result (week -1) --> effort"]),
    );
    const reversed = analyzeWeeks(rows.toReversed(), { variables: variables.toReversed() });
    expect(reversed.edges).toEqual(study.edges);
    expectClose(
      reversed.effects.map(({ estimate }) => estimate),
      study.effects.map(({ estimate }) => estimate),
    );
  });

  it("is not fooled by stable traits, short histories or missing weeks", () => {
    const studies = Array.from({ length: 100 }, (_, seed) => {
      const gapped = simulateWeeks(seed, {
        effortToResult: 0.3,
        resultToEffort: 0,
        students: 200,
        weeks: 7,
      }).filter((_, row) => row % 23 > 0);
      return analyzeWeeks(gapped, { variables, replicates: 20 });
    });
    const forward = studies.map((study) => effectOf(study, "effort", "result"));
    expectClose(mean(forward.map(({ estimate }) => estimate)) / 0.03, 1, 0.08);
    expect(
      forward.filter(({ interval }) => interval[0] < 0.03 && 0.03 < interval[1]).length,
    ).toBeGreaterThanOrEqual(90);
    expect(studies.filter(({ feedback }) => feedback.length > 0).length).toBeLessThanOrEqual(5);
  });

  it("names what is wrong with a panel", () => {
    expectRefusal(() => analyzeWeeks([...rows, rows[3]], { variables }), "duplicate-name", "week 4");
    expectRefusal(
      () =>
        analyzeWeeks(
          rows.filter(({ week }) => week < 4),
          { variables },
        ),
      "too-few-rows",
      "4 weeks",
    );
    expectRefusal(
      () =>
        analyzeWeeks(
          rows.map((row) => ({ ...row, age: row.student })),
          { variables: ["age", "effort"] },
        ),
      "constant-column",
      '"age"',
    );
    expectRefusal(
      () => analyzeWeeks(rows.with(5, { ...rows[5], effort: null }), { variables }),
      "missing-value",
      "row 6",
    );
  });
});
