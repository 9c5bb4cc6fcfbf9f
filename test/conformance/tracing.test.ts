import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { column, parseCsv, toRows } from "../../src/data/index.ts";
import { fitLogisticTracing, predictLogisticTracing } from "../../src/methods/afm/index.ts";
import { areaUnderCurve } from "../../src/model/metrics.ts";
import { mean } from "../../src/numeric/summary.ts";
import { describeShared } from "../support/shared.ts";

function readLog(name) {
  const bytes = readFileSync(new URL(`../../../shared/data/tutoring/${name}.csv.gz`, import.meta.url));
  return parseCsv(gunzipSync(bytes).toString());
}

describeShared("logistic tracing on real logs", 3, () => {
  it.each([
    ["assistments-2017", 0.78],
    ["statics", 0.831],
  ])(
    "predicts new students of %s with an AUC of %d",
    (name, least) => {
      const test = predictLogisticTracing(
        fitLogisticTracing(readLog(`${name}-train`)),
        readLog(`${name}-test`),
      );
      expect(areaUnderCurve(column(test, "correct"), column(test, "pCorrect"))).toBeGreaterThanOrEqual(least);
    },
    120_000,
  );

  it("is within 3 points of the truth after a week without a skill", () => {
    const rows = toRows(readLog("algebra-2005"));
    const [train, test] = [0, 1].map((half) => rows.filter(({ student }) => Number(student) % 2 === half));
    const lastTimes = new Map();
    const predicted = toRows(predictLogisticTracing(fitLogisticTracing(train, { time: "seconds" }), test));
    const late = predicted.filter(({ student, skill, seconds }) => {
      const gap = seconds - lastTimes.get(`${student} ${skill}`);
      lastTimes.set(`${student} ${skill}`, seconds);
      return gap >= 7 * 86_400;
    });
    expect(late.length).toBeGreaterThan(3000);
    expect(Math.abs(mean(late.map(({ pCorrect, correct }) => pCorrect - correct)))).toBeLessThan(0.03);
  }, 60_000);
});
