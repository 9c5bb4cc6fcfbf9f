// Tests as teachers have them: one class, letters, blanks, half marks and a column of totals.
import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import * as causal from "../../src/index.ts";
import { addAnswer, openBank } from "../../src/methods/irt/ability.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { simulateTest } from "./simulate.ts";

const { analyzeItems, fitIrt, plotItemCurves, scoreIrt, summary, toRows } = causal;
const items = Array.from({ length: 10 }, (_, at) => `q${at + 1}`);
const key = Object.fromEntries(items.map((item) => [item, "A"]));
const codesOf = ({ notes }) => notes.map(({ code }) => code);
const { log } = simulateTest({ students: 200, items: 10 });

function widen(rows, cellOf = ({ correct }) => correct) {
  const wide = new Map();
  for (const row of rows)
    wide.set(row.student, { ...wide.get(row.student), student: row.student, [row.item]: cellOf(row) });
  return [...wide.values()];
}

/** "A" is always right. */
function letters(students, seed) {
  const random = createRandom(seed);
  const rows = simulateTest({ students, items: 10, seed }).log;
  return widen(rows, ({ correct }) => (correct ? "A" : "BCD"[random.below(3)]));
}

describe("keys", () => {
  it("doubts most wrong keys in a class of 30, and few right ones", () => {
    const results = Array.from(
      { length: 100 },
      (_, seed) => analyzeItems(letters(30, seed), { key: { ...key, q1: "B" } }).items,
    );
    expect(results.filter(([first]) => first.likelyKey === "A").length).toBeGreaterThan(65);
    const doubted = results.flatMap((own) => own.slice(1)).filter((own) => own.flagCodes[0] === "wrong-key");
    expect(doubted.length).toBeLessThan(0.03 * 900);
  });

  it("does not take a popular misconception for the key", () => {
    const rows = simulateTest({ students: 200, items: 10, shift: (item) => (item === "q1" ? -1.5 : 0) }).log;
    const [first] = analyzeItems(
      widen(rows, ({ correct }) => (correct ? "A" : "B")),
      { key },
    ).items;
    expect([first.mean < 0.45, first.flags]).toEqual([true, []]);
  });

  it("says where to start when a class is too small to prove an item broken", () => {
    const results = Array.from({ length: 10 }, (_, seed) => analyzeItems(letters(25, seed), { key }));
    const doubtful = results.flatMap(({ items: all, notes }) =>
      all.filter((own) => own.itemRest < 0 && !own.flags.length).map(({ item }) => [item, notes[0].message]),
    );
    expect(doubtful.length).toBeGreaterThan(0);
    for (const [item, message] of doubtful) expect(message).toContain(`"${item}"`);
  });

  it.each(["rasch", "2pl", "3pl"])("names the right option in a %s model", (model) => {
    const fit = fitIrt(letters(200, 1), { model, key: { ...key, q1: "B" } });
    expect(fit.items[0].flags[0]).toContain('chose "A"');
  });

  it("takes several right options, and shows the options of sound items", () => {
    const quiz = letters(200, 1);
    const result = analyzeItems(quiz, { key: { ...key, q1: ["A", "b"] } });
    expectClose(result.items[0].mean, quiz.filter(({ q1 }) => "AB".includes(q1)).length / 200);
    expect(summary(result)).toMatch(/q7 +A \(key\)/);
  });
});

describe("blanks", () => {
  const ticks = widen(log, ({ correct }) => correct || null);
  const sat = log.filter(({ student }) =>
    ticks.some((row) => row.student === student && items.some((item) => row[item])),
  );

  it("scores them as wrong when told to, but not an absent student's", () => {
    expectRefusal(() => analyzeItems(ticks, { items }), "too-few-rows", "blanks");
    const result = analyzeItems([...ticks, { student: "absent" }], { items, blanks: "wrong" });
    expect(result.items).toEqual(analyzeItems(sat).items);
    const sparse = log.map((row) => ({ ...row, correct: row.correct || null }));
    expect(analyzeItems(sparse, { blanks: "wrong" })).toEqual(analyzeItems(log));
  });

  it("scores new students as the fit's were, and notes those with no answer", () => {
    const model = fitIrt(ticks, { items, blanks: "wrong" });
    const filled = widen(sat).slice(0, 1);
    const own = ticks.filter(({ student }) => student === filled[0].student);
    expect(toRows(scoreIrt(model, own))).toEqual(toRows(scoreIrt(model, filled)));
    const { notes } = scoreIrt(model, [...own, { student: "absent" }]);
    expect(notes.at(-1)).toMatchObject({ code: "no-evidence", students: ["absent"] });
    expectRefusal(() => scoreIrt(model, [{ name: "Ada", q1: 1 }]), "unknown-column", "as student");
  });

  it("never offers a blank as the right option", () => {
    const quiz = letters(200, 1).map((row) => ({ ...row, q1: row.q1 === "A" ? "" : row.q1 }));
    const [first] = analyzeItems(quiz, { key: { ...key, q1: "B" }, blanks: "wrong" }).items;
    expect([first.answers, first.likelyKey, first.choices[0].choice]).toEqual([200, null, "(blank)"]);
  });
});

it.each(["rasch", "graded", "partialCredit"])("fits half marks as their doubles: %s", (model) => {
  const doubled = simulateTest({ model, levels: 5, items: 6 }).log;
  const halves = doubled.map((row) => ({ ...row, correct: row.correct / 2 }));
  const [fit, whole] = [halves, doubled].map((rows) => fitIrt(rows, { model }));
  expect(fit.items[0].scores).toEqual([0, 0.5, 1, 1.5, 2]);
  expect(fit.logLikelihood).toBe(whole.logLikelihood);
  expect(toRows(scoreIrt(fit, halves))).toEqual(toRows(scoreIrt(whole, doubled)));
  expect(addAnswer(openBank(fit), { items: [], scores: [] }, "q1", 0.5).scores).toEqual([0.5]);
  expect(plotItemCurves(fit).svg).not.toContain("undefined");
  expectPlainData(fit);
});

it("draws the expected score where scores outnumber colors", () => {
  const fit = fitIrt(simulateTest({ model: "graded", levels: 9, items: 4 }).log, { model: "graded" });
  expect(plotItemCurves(fit).svg).toContain("expected score");
});

it("refuses a total among the items", () => {
  const rows = widen(log).map((row) => ({
    ...row,
    sum: items.reduce((total, item) => total + row[item], 0),
  }));
  const options = { items: [...items, "sum"] };
  expectRefusal(() => analyzeItems(rows, options), "invalid-value", '"sum"');
  expectRefusal(() => fitIrt(rows, { ...options, model: "graded" }), "invalid-value", '"sum"');
});

it("says when answers share no ability, but not of a scale with half its items reversed", () => {
  const random = createRandom(1);
  const noise = log.map((row) => ({ ...row, correct: random.below(2) }));
  const mixed = log.map((row) => (items.indexOf(row.item) % 2 ? { ...row, correct: 1 - row.correct } : row));
  for (const method of [analyzeItems, fitIrt]) {
    expect(codesOf(method(noise))).toContain("no-evidence");
    expect(codesOf(method(log))).toEqual([]);
  }
  expect(codesOf(fitIrt(mixed))).toEqual([]);
});

it("seldom calls one class's abilities noise for one reversed item, and clears no item of a tiny class", () => {
  const warned = Array.from({ length: 30 }, (_, seed) => {
    const rows = simulateTest({ students: 30, items: 10, seed }).log;
    return fitIrt(rows.map((row) => (row.item === "q5" ? { ...row, correct: 1 - row.correct } : row)));
  }).filter((fit) => fit.items[4].flagCodes[0] === "wrong-key" && codesOf(fit).includes("no-evidence"));
  expect(warned.length).toBeLessThan(6);
  expect(summary(analyzeItems(log.slice(0, 190)))).not.toContain("No item is flagged");
});

it("calls DIF large only where it is clearly more than moderate", () => {
  const found = [0, 1, 2, 3, 4, 5].flatMap((seed) => {
    const shift = (item, group) => (item === "q4" ? -0.9 * group : 0);
    const rows = simulateTest({ students: 600, shift, seed }).log;
    const { flags, dif } = analyzeItems(rows, { group: "group" }).items[3];
    return flags.map((words) => ({ words, ...dif[0].mantelHaenszel }));
  });
  expect(found.some(({ words, delta }) => delta < -1.5 && words.includes("moderate"))).toBe(true);
  for (const { words, delta, seLogOdds } of found)
    expect(words.includes("large")).toBe(-delta >= 1.5 && (-delta - 1) / (2.35 * seLogOdds) > 1.645);
});

it("shows no parameter that only the priors give, and no curve of under 5 students", () => {
  const rare = [0, 1, 2].map((at) => ({ student: `s${at}`, item: "rare", correct: at % 2 }));
  const fit = fitIrt([...log.map((row) => (row.item === "q3" ? { ...row, correct: 1 } : row)), ...rare]);
  expect(summary(fit)).toMatch(/q3 +200 +1\.00 +– +– +no-variation/);
  expect(plotItemCurves(fit).svg).not.toMatch(/q3|rare/);
  expectRefusal(() => plotItemCurves(fit, { items: ["rare"] }), "too-few-rows", '"rare"');
});
