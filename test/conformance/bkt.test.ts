import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { column, parseCsv, toRows } from "../../src/data/index.ts";
import {
  crossValidateBkt,
  fitBkt,
  labelGuessAndSlip,
  masteryBkt,
  predictBkt,
  startBkt,
  traceBkt,
  updateBkt,
} from "../../src/methods/bkt/index.ts";
import { scorePredictions } from "../../src/model/index.ts";
import { expectClose } from "../support/assertions.ts";
import { describeShared, readShared, readSharedJson } from "../support/shared.ts";

const readTable = (path, columns?) => parseCsv(readShared(path), { columns });

function readPacked(name) {
  const packed = readFileSync(new URL(`../../../shared/data/tutoring/${name}.csv.gz`, import.meta.url));
  return parseCsv(gunzipSync(packed).toString());
}

function readLog(path, skill) {
  if (path.endsWith(".csv")) return readTable(path);
  const table = readTable(path, ["Anon Student Id", skill, "First Attempt"]);
  return {
    student: column(table, "Anon Student Id"),
    skill: column(table, skill),
    correct: column(table, "First Attempt").map((outcome) => outcome === "correct"),
  };
}

describeShared("bkt-trace.json", 13, () => {
  for (const { name, params, answers, items, expected } of readSharedJson("reference/tutoring/bkt-trace.json")
    .cases) {
    it(name, () => {
      const perAnswer = (rates) => (items ? items.map((item) => rates[item]) : rates);
      const trace = traceBkt(
        { ...params, guess: perAnswer(params.guess), slip: perAnswer(params.slip) },
        answers,
      );
      const { firstStepAt95, ...values } = expected;
      for (const field of Object.keys(values)) expectClose(trace[field], values[field], 1e-10, field);
      expect(trace.knownAfter.findIndex((known) => known >= 0.95) + 1 || null).toBe(firstStepAt95);
    });
  }
});

describeShared("bkt-fit.json", 14, () => {
  for (const { name, train, skillColumn, skills, trainRows } of readSharedJson(
    "reference/tutoring/bkt-fit.json",
  ).cases) {
    const log = readLog(train, skillColumn);
    const regimes = {
      cap03: { maxGuess: 0.3, maxSlip: 0.3 },
      cap05: {},
      uncapped: { maxGuess: 1, maxSlip: 1 },
      forgetting: { maxGuess: 1, maxSlip: 1, forget: true },
    };
    for (const [regime, options] of Object.entries(regimes)) {
      it(`${name}, ${regime}: every skill is within 0.01 of the best peer, or above it`, () => {
        const model = fitBkt(log, { ...options, shrinkage: 0 });
        expect(model.rows).toBe(trainRows);
        expect(model.skills.map(({ skill }) => skill).sort()).toEqual(Object.keys(skills).sort());
        for (const { skill, answers, logLikelihood } of model.skills) {
          expect(answers).toBe(skills[skill].rows);
          expect(logLikelihood, skill).toBeGreaterThan(skills[skill][regime].bestPeerLogLikelihood - 0.01);
        }
      }, 30_000);
      if (regime === "forgetting") continue;
      it(`${name}, ${regime}: the likelihood at the reference parameters`, () => {
        const fixedBySkill = Object.fromEntries(
          Object.keys(skills).map((skill) => [skill, skills[skill][regime].params]),
        );
        for (const { skill, logLikelihood } of fitBkt(log, {
          fixedBySkill,
          maxGuess: 1,
          maxSlip: 1,
          starts: 1,
        }).skills) {
          expect(Math.abs(logLikelihood - skills[skill][regime].logLikelihood), skill).toBeLessThan(1e-6);
        }
      });
    }
  }
});

describeShared("the ASSISTments split", 3, () => {
  const [train, test] = ["train", "test"].map((part) =>
    readTable(`data/tutoring/assistments-2009-${part}.csv`),
  );
  const testAuc = (model) => scorePredictions(predictBkt(model, test)).auc;

  it("the unshrunk fit beats unbounded pyBKT, and no skill is degenerate", () => {
    const model = fitBkt(train, { shrinkage: 0 });
    expect(model.logLikelihood).toBeGreaterThan(-123_760);
    expect(testAuc(model)).toBeGreaterThan(0.715);
    expect(model.skills.filter(({ guess, slip }) => guess + slip >= 1)).toEqual([]);
  });

  it("one start beats hmm-scalable", () => {
    expect(fitBkt(train, { starts: 1, shrinkage: 0 }).logLikelihood).toBeGreaterThan(-124_321);
  });

  it("guess and slip per item reach an AUC of 0.74", () => {
    expect(testAuc(fitBkt(train, { guessSlipBy: "item" }))).toBeGreaterThan(0.74);
  }, 30_000);
});

describeShared("a tutor's decisions on real logs", 2, () => {
  it("Statics: wrong answers master nothing, and shrinkage costs at most 0.002 of AUC", () => {
    const [train, test] = ["statics-train", "statics-test"].map(readPacked);
    const models = [fitBkt(train), fitBkt(train, { shrinkage: 0 })];
    const [shrunk, plain] = models.map((model) => scorePredictions(predictBkt(model, test)).auc);
    expect(shrunk).toBeGreaterThan(plain - 0.002);
    for (const model of models) {
      const skill = model.skills.map((fit) => fit.skill);
      let state = startBkt(model);
      for (let answers = 0; answers < 20; answers++) {
        expect(masteryBkt(model, state).filter(({ mastered }) => mastered)).toEqual([]);
        state = updateBkt(model, state, { skill, correct: false });
      }
    }
  }, 30_000);

  it("Algebra: held-out answers a week after the last on their skill are predicted to within 3 points", () => {
    const rows = toRows(readPacked("algebra-2005"));
    const [train, test] = [0, 1].map((half) => rows.filter(({ student }) => student % 2 === half));
    const last = new Map();
    const late = toRows(predictBkt(fitBkt(train, { time: "seconds" }), test)).filter(
      ({ student, skill, seconds }) => {
        const gap = seconds - last.get(`${student} ${skill}`);
        last.set(`${student} ${skill}`, seconds);
        return gap >= 7 * 86_400;
      },
    );
    const error = late.reduce((sum, { pCorrect, correct }) => sum + pCorrect - correct, 0) / late.length;
    expect(Math.abs(error)).toBeLessThan(0.03);
  }, 30_000);
});

describeShared("contextual.json", 4, () => {
  for (const { name, params, answers, expected } of readSharedJson("reference/tutoring/contextual.json")
    .labels) {
    it(`labels: ${name}`, () => {
      const labels = labelGuessAndSlip(params, answers);
      for (const field of Object.keys(expected)) expectClose(labels[field], expected[field], 1e-10, field);
    });
  }

  const logs = [
    {
      file: "algebra-2006-steps.txt",
      names: { student: "Anon Student Id", skill: "KC(Default)", correct: "Correct First Attempt" },
      context: { duration: "Step Duration (sec)", hints: "Hints" },
      gain: 0.03,
    },
    {
      file: "assistments-2009-two-skills.csv",
      names: { student: "user_id", skill: "skill_name", order: "order_id", correct: "correct" },
      context: { duration: "ms_first_response", hints: "hint_count" },
      gain: 0.01,
    },
  ];
  for (const { file, names, context, gain } of logs) {
    it(`context adds ${gain} AUC on ${file}, with folds by student`, () => {
      const log = readTable(`data/tutoring/${file}`, Object.values({ ...names, ...context }));
      const [standard, contextual] = [
        { ...names, shrinkage: 0 },
        { ...names, ...context },
      ].map((options) => crossValidateBkt(log, options));
      expect(contextual.rows).toBe(standard.rows);
      expect(contextual.auc - standard.auc).toBeGreaterThan(gain);
    }, 60_000);
  }
});
