import { expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { parseCsv, toRows } from "../../src/data/index.ts";
import { predictOutcome, searchVariables } from "../../src/methods/variable-search/index.ts";
import { parseSearchOptions } from "../../src/methods/variable-search/options.ts";
import { readSearchSample } from "../../src/methods/variable-search/sample.ts";
import { createTraining } from "../../src/methods/variable-search/scorer.ts";
import { selectVariables } from "../../src/methods/variable-search/select.ts";
import { buildSpace } from "../../src/methods/variable-search/space/space.ts";
import { openLog } from "../../src/methods/variables/log/open.ts";
import { rSquared } from "../../src/model/metrics.ts";
import { rowNumbers } from "../../src/numeric/grouping.ts";
import { describeShared, readShared, readSharedJson } from "../support/shared.ts";

const GOALS = {
  "forum-week8": 0.525,
  "oulad-day126": 0.38,
  "programming-week11": 0.71,
  "analytics-week4": -0.07,
};
const REPEATS = ["repeat0", "repeat1", "repeat2"];

function loadCase(name) {
  const { events, students, outcome, background, params } = readSharedJson(
    "reference/variables/spec.json",
  ).cases.find((entry) => entry.name === name);
  const folds = new Map(
    toRows(parseCsv(readShared(`reference/variables/folds-${name}.csv`))).map((row) => [row.student, row]),
  );
  const roster = toRows(parseCsv(readShared(students)))
    .filter(({ student }) => folds.has(student))
    .map((row) => ({ ...row, ...folds.get(row.student) }));
  const timeUnit = typeof params.start === "number" ? "days" : undefined;
  return {
    events: parseCsv(readShared(events)),
    options: { roster, outcome, background, timeUnit, start: params.start, cutoff: params.cutoff },
  };
}

describeShared("searchVariables on the reference folds", 9, () => {
  for (const [name, goal] of Object.entries(GOALS)) {
    it(`${name} reaches an R² of ${goal} with at most 8 formulas`, () => {
      const { events, options } = loadCase(name);
      const results = REPEATS.map((folds) => searchVariables(events, { ...options, folds }));
      expect(results.reduce((total, { r2 }) => total + r2, 0) / 3).toBeGreaterThanOrEqual(goal);
      expect(Object.keys(results[0].variables).length).toBeLessThanOrEqual(8);
    });

    it(`${name} also reaches it when the search never meets the held-out students`, () => {
      const { events, options } = loadCase(name);
      const scores = REPEATS.map((repeat) => {
        const pairs = [0, 1, 2, 3, 4].flatMap((fold) => {
          const held = options.roster.filter((row) => row[repeat] === fold);
          const roster = options.roster.filter((row) => row[repeat] !== fold);
          const found = searchVariables(events, { ...options, roster, crossValidate: false });
          return predictOutcome(found, events, held).map((predicted, row) => [
            held[row][options.outcome],
            predicted,
          ]);
        });
        return rSquared(
          pairs.map(([observed]) => observed),
          pairs.map(([, predicted]) => predicted),
        );
      });
      expect(scores.reduce((a, b) => a + b) / 3).toBeGreaterThanOrEqual(goal);
    });
  }

  // Candidates use no outcome, so one set serves all the shuffles.
  it("with the outcome shuffled, at least 930 of 1,000 runs choose nothing", () => {
    const { events, options } = loadCase("programming-week11");
    const settings = parseSearchOptions(options);
    const sample = readSearchSample(settings);
    const space = buildSpace(openLog(events, sample.roster, settings), settings, () => true, []);
    const background = sample.filled;
    const isEmpty = (run) => {
      const outcome = createRandom(run, "outcome").shuffle(sample.outcome.slice());
      const training = createTraining(rowNumbers(outcome.length), background, outcome, undefined);
      return selectVariables(space, training, settings, createRandom(0, "shuffles")).length === 0;
    };
    const empty = rowNumbers(1000).filter(isEmpty).length;
    expect(empty).toBeGreaterThanOrEqual(930);
  });
});
