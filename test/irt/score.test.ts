import { expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import * as causal from "../../src/index.ts";
import {
  addAnswer,
  expectedInformation,
  openBank,
  posteriorOf,
  predictItem,
} from "../../src/methods/irt/ability.ts";
import { findFaults } from "../plot/geometry.ts";
import { deepFreeze, expectClose, expectRefusal } from "../support/assertions.ts";
import { chancesOf, simulateTest } from "./simulate.ts";

const { fitIrt, irtInformation, scoreIrt, toRows } = causal;
const { log } = simulateTest({ students: 400, items: 20 });
const model = deepFreeze(JSON.parse(JSON.stringify(fitIrt(log))));
const own = log.filter(({ student }) => student === "s7");

/** The posterior mean of `value`, on a very fine grid. */
function integrate(items, rows, value) {
  const nodes = Array.from({ length: 1201 }, (_, at) => at / 100 - 6);
  const byName = new Map(items.map((item) => [item.item, item]));
  const logs = nodes.map((node) =>
    rows.reduce(
      (sum, { item, correct }) => sum + Math.log(chancesOf("2pl", byName.get(item), node)[correct]),
      -(node ** 2) / 2,
    ),
  );
  const peak = Math.max(...logs);
  const total = (of) => nodes.reduce((sum, node, at) => sum + of(node) * Math.exp(logs[at] - peak), 0);
  return total(value) / total(() => 1);
}

it.each([20, 1500])("gives the posterior mean and spread after %i answers", (items) => {
  const { log: rows, truth } = simulateTest({ students: 1, items });
  const bank = { ...model, items: truth.map((item) => ({ ...item, scores: [0, 1] })) };
  const [{ ability, se }] = toRows(scoreIrt(bank, rows));
  const center = integrate(truth, rows, (node) => node);
  expectClose(
    [ability, se],
    [center, Math.sqrt(integrate(truth, rows, (node) => (node - center) ** 2))],
    1e-5,
  );
});

it("updates one answer at a time to the same score, under the model and under a refit", () => {
  const bank = openBank(model);
  const retries = own.map((row) => ({ ...row, correct: 1 }));
  const state = [...own, ...retries].reduce(
    (before, { item, correct }) => addAnswer(bank, deepFreeze(before), item, correct),
    { items: [], scores: [] },
  );
  for (const fit of [model, fitIrt(log.filter(({ item }) => item !== "q2"))]) {
    const { ability, se } = posteriorOf(openBank(fit), JSON.parse(JSON.stringify(state)));
    expect(toRows(scoreIrt(fit, own))).toEqual([{ student: "s7", ability, se }]);
  }
  expectRefusal(() => addAnswer(bank, state, "q1", 2), "invalid-value", "0 to 1");
});

it("predicts a candidate, and weighs its information by the posterior", () => {
  const [bank, seen] = [openBank(model), own.slice(1)];
  const posterior = posteriorOf(bank, {
    items: seen.map(({ item }) => item),
    scores: seen.map(({ correct }) => correct),
  });
  const [first] = model.items;
  const chance = (node) => chancesOf("2pl", first, node)[1];
  expectClose(predictItem(bank, posterior, "q1"), integrate(model.items, seen, chance), 1e-6);
  const information = (node) => first.a ** 2 * chance(node) * (1 - chance(node));
  expectClose(expectedInformation(bank, posterior, "q1"), integrate(model.items, seen, information), 1e-6);
  expectClose(
    toRows(irtInformation(model, { items: ["q1"], abilities: [0.5] }))[0].information,
    information(0.5),
  );
});

it("takes a new item for a typical one, and refuses a log of nothing else", () => {
  const bank = openBank(model);
  const share = log.filter(({ correct }) => correct).length / log.length;
  expectClose(predictItem(bank, posteriorOf(bank, { items: [], scores: [] }), "new"), share, 0.005);
  const added = { student: "s7", item: "new", correct: 1 };
  const scores = scoreIrt(model, [...own, added]);
  expect(scores.notes[0].message).toContain('"new"');
  expect(toRows(scores)[0].ability).toBeGreaterThan(toRows(scoreIrt(model, own))[0].ability);
  expectRefusal(() => scoreIrt(model, [added]), "unknown-name", '"new"');
  expectRefusal(() => scoreIrt(model, [{ ...own[0], correct: 2 }]), "invalid-value", "0 to 1");
});

it("finds the items of a wide table, and gives a student with no answer the population's values", () => {
  const cells = Object.fromEntries(own.map(({ item, correct }) => [item, correct]));
  const [absent, present] = toRows(scoreIrt(model, [{ student: "s7", ...cells }, { student: "absent" }]));
  expect(present).toEqual(toRows(scoreIrt(model, own))[0]);
  expectClose([absent.ability, absent.se], [0, 1], 1e-6);
});

it("keeps the log's columns of ids", () => {
  const renamed = log.map(({ student, correct, ...row }) => ({
    ...row,
    id: Number(student.slice(1)),
    points: correct,
  }));
  const scores = scoreIrt(fitIrt(renamed, { student: ["group", "id"], score: "points" }), renamed);
  const joined = toRows(causal.joinTables([{ group: 1, id: 7 }], scores, { on: ["group", "id"] }));
  expectClose(joined[0].ability, toRows(scoreIrt(model, own))[0].ability, 1e-6);
});

it("joins a roster, and serves a study as background", () => {
  const course = causal.simulateCourse({ students: 300 });
  const random = createRandom(1);
  const roster = toRows(course.students).filter(({ gpa }) => gpa !== null);
  const center = roster.reduce((sum, { gpa }) => sum + gpa, 0) / roster.length;
  const pretest = roster.flatMap(({ student, gpa }) =>
    model.items.map((item) => ({
      student,
      item: item.item,
      correct: random.uniform() < chancesOf("2pl", item, 2 * (gpa - center))[1],
    })),
  );
  const students = causal.joinTables(course.students, scoreIrt(model, pretest), { on: "student" });
  const background = course.options.background.map((name) => (name === "gpa" ? "ability" : name));
  const study = causal.analyze(students, { ...course.options, events: course.events, background });
  expect(study.graph.edges.some(({ from }) => from === "ability")).toBe(true);
});

it("draws each figure with nothing clipped", () => {
  const graded = fitIrt(simulateTest({ model: "graded", levels: 4, items: 5 }).log, { model: "graded" });
  for (const draw of [causal.plotItemCurves, causal.plotInformation, causal.plotPersonItemMap]) {
    for (const figure of [draw(model), draw(graded), draw(model, { items: ["q2"] })])
      expect(findFaults(figure)).toEqual([]);
    expectRefusal(() => draw(model, { items: ["q99"] }), "unknown-name", "q99");
  }
});
