import { describe, expect, it } from "vitest";
import {
  clusterItems,
  column,
  compareWithMap,
  crossValidateAfm,
  fitAfm,
  fitBkt,
  fitGmm,
  fitLogisticTracing,
  fitRasch,
  lfa,
  plot,
  predictAfm,
  predictBkt,
  predictGmm,
  predictLogisticTracing,
  predictRasch,
  renderReport,
  simulateItems,
  studentAbilities,
  summary,
  withoutStudents,
} from "../../src/index.ts";
import { blobs } from "../clustering/support.ts";
import { expectClose, expectRefusal } from "../support/assertions.ts";
import { FACTORS, SPLIT, simulateRows } from "./logs.ts";

const rows = simulateRows({ factors: FACTORS, splits: [SPLIT], students: 40 }).map((row) => ({
  ...row,
  student: `pupil-${row.student}`,
}));
const sigmoid = (x) => 1 / (1 + Math.exp(-x));
const chancesOf = (table) => column(table, "pCorrect");

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

describe("what was added since the fit", () => {
  it("a skill gets the median curve", () => {
    const model = fitAfm(rows);
    const [intercept, slope] = ["intercept", "slope"].map((key) =>
      median(model.skills.map((skill) => skill[key])),
    );
    const steps = [1, 2].map((order) => ({ student: "new", skill: "angles", order }));
    expectClose(chancesOf(predictAfm(model, steps)), [sigmoid(intercept), sigmoid(intercept + slope)]);
  });

  it("an item that the saved skill model lacks keeps the log's skill, or counts as a new skill", () => {
    const { model } = lfa(rows, { factors: ["direction"] }).best;
    const { intercept } = model.skills.find(({ skill }) => skill === "volume");
    const step = { student: "new", item: "q999" };
    expect(chancesOf(predictAfm(model, [...rows, { ...rows[0], ...step }])).slice(0, -1)).toEqual(
      chancesOf(predictAfm(model, rows, { skillModel: model.reading.skillModel })),
    );
    expectClose(chancesOf(predictAfm(model, [{ ...step, skill: "volume" }])), [sigmoid(intercept)]);
    expectClose(chancesOf(predictAfm(model, [step])), [
      sigmoid(median(model.skills.map((skill) => skill.intercept))),
    ]);
  });

  it("an item gets the median Rasch difficulty, under the fit's column names", () => {
    const model = fitRasch(
      rows.map(({ item, ...row }) => ({ ...row, step: item })),
      { item: "step" },
    );
    const [{ student, ability }, { item, difficulty }] = [model.students[3], model.items[5]];
    const steps = [
      { student, step: item },
      { student, step: "q999" },
      { student: "new", step: item },
    ];
    const typical = median(model.items.map((entry) => entry.difficulty));
    expectClose(
      chancesOf(predictRasch(model, steps)),
      [ability - difficulty, ability - typical, -difficulty].map(sigmoid),
    );
  });
});

describe("withoutStudents", () => {
  const newcomers = rows.slice(0, 60).map((row) => ({ ...row, student: `new-${row.student}` }));

  it.each([
    ["AFM", () => fitAfm(rows), predictAfm],
    ["AFM without a penalty", () => fitAfm(rows, { penalty: "none" }), predictAfm],
    ["Rasch", () => fitRasch(rows, { penalty: "none" }), predictRasch],
    ["BKT with a prior per student", () => fitBkt(rows, { priorBy: "student" }), predictBkt],
    ["logistic tracing", () => fitLogisticTracing(rows), predictLogisticTracing],
  ])("leaves no id in %s, which predicts new students as before", (_, fitModel, predict) => {
    const model = fitModel();
    const text = JSON.stringify(withoutStudents(model));
    expect(text).not.toMatch("pupil");
    expect(chancesOf(predict(JSON.parse(text), newcomers))).toEqual(chancesOf(predict(model, newcomers)));
    expect(summary(model)).toContain(summary(JSON.parse(text)).split("\nNotes")[0].trim());
    expect(withoutStudents(JSON.parse(text))).toEqual(JSON.parse(text));
  });

  it("reaches the models inside a search, and the students of a clustering", () => {
    const search = withoutStudents(lfa(rows, { factors: ["direction"] }));
    expect(JSON.stringify(search)).not.toMatch("pupil");
    expect(chancesOf(predictAfm(search.best.model, newcomers))).toHaveLength(60);
    const { log, map } = simulateItems({ students: 120, items: 12, objectives: 2 });
    const clustering = clusterItems(log);
    for (const result of [clustering, compareWithMap(clustering, map, { levels: ["objective"] })])
      expect(JSON.stringify(withoutStudents(result))).not.toMatch("s007");
  });

  it("refuses what is no learner model, and then has no abilities to give", () => {
    expectRefusal(() => withoutStudents(fitBkt(rows, { learnBy: "student" })), "unsupported", "learnBy");
    expectRefusal(() => withoutStudents(rows), "invalid-model", "learner model");
    expectRefusal(
      () => studentAbilities(withoutStudents(fitAfm(rows))),
      "invalid-model",
      "without its students",
    );
  });
});

describe("figures that rest on fewer than five students", () => {
  const rare = [1, 0, 1, 1, 0, 1].map((correct, at) => ({
    ...rows[0],
    item: "rare",
    skill: "seldom",
    order: 100 + at,
    correct,
  }));
  const cellOf = (name) => new RegExp(`<t[dh][^>]*>${name}</t[dh]>`);

  it.each([
    [fitAfm, "seldom"],
    [fitRasch, "rare"],
  ])("are in a model's table only with individuals", (fitModel, name) => {
    const model = fitModel([...rows, ...rare]);
    expect(renderReport(model)).not.toMatch(cellOf(name));
    expect(renderReport(model, { individuals: true })).toMatch(cellOf(name));
  });

  it("are in no learning curve, drawn or saved", () => {
    const model = fitAfm([...rows, ...rare]);
    expect(plot(model).alt).not.toMatch(/seldom: \d/);
    expect(withoutStudents(model).skills.find(({ skill }) => skill === "seldom").curve).toEqual([]);
  });

  it("are not given for a log of three students", () => {
    const three = rows.filter(({ student }) => /s[123]$/.test(student));
    for (const result of [
      fitAfm(three),
      fitRasch(three),
      crossValidateAfm(three),
      lfa(three, { factors: [] }),
    ])
      expect(renderReport(result).replace(/<(style|svg).*?<\/\1>/gs, "")).not.toMatch(
        /RMSE|Log-likelihood|\d%</,
      );
  });

  it("are not given for a small component of a mixture", () => {
    const points = [...blobs([[0], [20], [40]], 30).points, [777], [778]];
    const model = fitGmm(points, {
      initial: {
        weights: [0.33, 0.33, 0.32, 0.02],
        means: [[0], [20], [40], [777]],
        covariances: Array(4).fill([[1]]),
      },
    });
    expect(renderReport(model, { individuals: true })).toMatch(/>77[78]/);
    expect(summary(model)).not.toMatch(/77[78]/);
    expect(summary(predictGmm(model, points))).toMatch("fewer than 5");
  });
});
