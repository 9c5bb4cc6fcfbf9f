import fc from "fast-check";
import { expect, it } from "vitest";
import { scorePredictions } from "../../src/model/index.ts";
import { areaUnderCurve, meanAbsoluteError, rSquared } from "../../src/model/metrics.ts";
import { expectClose, expectRefusal } from "../support/assertions.ts";

it("AUC is the share of pairs in the right order, ties counting half", () => {
  const agrees = (pairs) => {
    const scoresOf = (outcome) => pairs.filter(([y]) => y === outcome).map(([, score]) => score);
    const wins = scoresOf(1).flatMap((one) => scoresOf(0).map((zero) => (Math.sign(one - zero) + 1) / 2));
    const expected = wins.length > 0 ? wins.reduce((sum, win) => sum + win) / wins.length : null;
    expectClose(
      areaUnderCurve(
        pairs.map(([y]) => y),
        pairs.map(([, score]) => score),
      ),
      expected,
    );
  };
  fc.assert(fc.property(fc.array(fc.tuple(fc.constantFrom(0, 1), fc.integer({ min: 0, max: 11 }))), agrees), {
    seed: 1,
  });
});

it("R² and absolute error", () => {
  expectClose([rSquared([1, 2, 3], [1, 2, 4]), meanAbsoluteError([1, 2, 3], [0, 2, 5])], [0.5, 1]);
  expect(rSquared([0.1, 0.1, 0.1], [1, 2, 3])).toBeNull();
});

it("scorePredictions skips rows without a prediction, and refuses other values", () => {
  const scores = scorePredictions({ correct: [1, 0, 1, null], pCorrect: [1, 0.5, 0.25, null] }, { bins: 2 });
  expectClose(
    [scores.rows, scores.auc, scores.rmse, scores.logLoss],
    [3, 0.5, Math.sqrt(0.8125 / 3), Math.log(8) / 3],
  );
  expect(scores.calibration).toEqual([
    { from: 0, to: 0.5, rows: 1, predicted: 0.25, observed: 1 },
    { from: 0.5, to: 1, rows: 2, predicted: 0.75, observed: 0.5 },
  ]);
  expectRefusal(() => scorePredictions({ correct: [2], pCorrect: [0.5] }), "invalid-value", '"correct"');
  expectRefusal(() => scorePredictions({ correct: [1], pCorrect: [1.5] }), "invalid-value", '"pCorrect"');
});

it("scorePredictions reads outcomes by answerCodes, and asks for them", () => {
  const pCorrect = [0.9, 0.6, 0.4, 0.2, null];
  const plain = scorePredictions({ correct: [1, 0, 1, 0, null], pCorrect });
  const words = { correct: ["ok", "hint", "ok", "no", "study"], pCorrect };
  expect(scorePredictions(words, { answerCodes: { right: ["ok"], wrong: ["no", "hint"] } })).toEqual(plain);
  expect(
    scorePredictions({ correct: [2, 1, 2, 1, 9], pCorrect }, { answerCodes: { right: [2], wrong: [1] } }),
  ).toEqual(plain);
  expectRefusal(() => scorePredictions(words), "invalid-value", "answerCodes");
  expect(() => scorePredictions({ correct: [1, null], pCorrect: [0.5, 0.5] })).toThrow('"correct"');
});
