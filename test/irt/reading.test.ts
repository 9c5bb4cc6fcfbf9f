import { expect, it } from "vitest";
import * as causal from "../../src/index.ts";
import { expectClose, expectRefusal } from "../support/assertions.ts";
import { simulateTest } from "./simulate.ts";

const { assessLearner, fitIrt, scoreIrt, startLearner, toRows, updateLearner } = causal;
const { log: scored } = simulateTest({ students: 100, items: 12 });
const key = Object.fromEntries(scored.map(({ item }) => [item, "A"]));
// The log's own scores are the reverse of the key's.
const log = scored.map((row) => ({ ...row, picked: row.correct ? "a" : "B", correct: 1 - row.correct }));
const model = JSON.parse(JSON.stringify(fitIrt(log, { key, choice: "picked", blanks: "wrong" })));
const plain = fitIrt(scored);
const abilities = (...given) => toRows(scoreIrt(...given)).map(({ ability }) => ability);
const ofOne = (rows) => rows.filter(({ student }) => student === "s7");
const live = (fitted, rows) =>
  assessLearner(
    fitted,
    rows.reduce((state, row) => updateLearner(fitted, state, row), startLearner(fitted)),
  ).ability;
const widen = (rows, name) => [
  { student: "s7", ...Object.fromEntries(ofOne(rows).map((row) => [row.item, row[name]])) },
];

it("scores by the fit's key: from a log, from a table, and live", () => {
  expectClose(abilities(model, log), abilities(plain, scored));
  const [expected] = abilities(plain, ofOne(scored));
  expectClose(abilities(model, widen(log, "picked")), [expected]);
  expectClose(live(model, ofOne(log)), expected);
});

it("scores a lone wrong or blank choice as wrong", () => {
  const expected = abilities(plain, [{ ...scored[0], correct: 0 }]);
  for (const picked of ["B", null]) {
    const rows = [{ ...log[0], picked, correct: 1 }];
    expectClose([...abilities(model, rows), live(model, rows)], [...expected, ...expected]);
  }
  expectClose([live(fitIrt(scored, { blanks: "wrong" }), [{ ...scored[0], correct: null }])], expected);
});

it("reads ready scores when told to or, with a note, when there is no choice", () => {
  expectClose(abilities(model, log, { score: "correct" }), abilities(plain, log));
  expectClose(abilities(model, scored), abilities(plain, scored));
  expect(scoreIrt(model, scored).notes.map(({ code }) => code)).toContain("not-validated");
  const table = widen(scored, "correct");
  expectRefusal(() => scoreIrt(model, table), "ambiguous-data", "answerCodes");
  expectClose(abilities(model, table, { answerCodes: { right: [1], wrong: [0] } }), abilities(plain, table));
});

it("takes the first answer by the fit's own column of attempts", () => {
  const retries = scored.map((row) => ({ ...row, correct: 1, go: 2 }));
  const both = [...retries, ...scored.map((row) => ({ ...row, go: 1 }))];
  expectClose(abilities(fitIrt(both, { attempt: "go" }), both), abilities(plain, scored));
});
