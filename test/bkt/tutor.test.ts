import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { column, toRows } from "../../src/data/index.ts";
import {
  createBkt,
  crossValidateBkt,
  diagnoseBkt,
  explainBkt,
  fitBkt,
  fitContextualBkt,
  masteryBkt,
  mergeBkt,
  practiceBkt,
  predictBkt,
  startBkt,
  summarizeBktStudents,
  traceBkt,
  updateBkt,
} from "../../src/methods/bkt/index.ts";
import { placeSkill } from "../../src/methods/bkt/live.ts";
import { predictNext } from "../../src/methods/tutor/index.ts";
import { deepFreeze, expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { logOf, PARAMS, simulateRows, simulateSessions } from "./support.ts";

const DAY = 86_400_000;
const rate = fc.double({ min: 0.01, max: 0.99, noNaN: true });
const replay = (model, log, from = startBkt(model)) =>
  log.reduce((state, row) => updateBkt(model, state, row), from);
const meanOf = (rows, name) => rows.reduce((sum, row) => sum + row[name], 0) / rows.length;
const rows = simulateRows({ students: 40, skills: 3, studentSpread: 1, seed: 3 });

describe("earned mastery", () => {
  it("under any parameters only a right answer awards it, and every function agrees", () => {
    const params = fc.record({ prior: rate, learn: rate, guess: rate, slip: rate });
    const answers = fc.array(fc.constantFrom(0, 0, 1), { minLength: 1, maxLength: 14 });
    const agrees = (a, given, rule) => {
      const [model, log] = [createBkt({ skills: { a } }), logOf([given.join("")])];
      const standings = [0, ...log.map((_, at) => at + 1)].map(
        (count) => masteryBkt(model, replay(model, log.slice(0, count)), rule)[0],
      );
      const mastered = standings.map((standing) => Number(standing.mastered));
      expect(mastered[0]).toBe(0);
      for (const [at, right] of given.entries())
        expect(mastered[at + 1]).toBeLessThanOrEqual(mastered[at] | right);
      expect(column(explainBkt(model, log, rule), "afterMastery")).toEqual(mastered.slice(0, -1));
      const [last, stuck] = [mastered.at(-1), Number(standings.at(-1).stuck)];
      expect(toRows(summarizeBktStudents(model, log, rule))).toMatchObject([
        { skillsMastered: last, skillsStuck: stuck },
      ]);
      expect(diagnoseBkt(model, log, rule).skills).toMatchObject([
        {
          masteredStudents: last,
          stuckStudents: stuck,
          wastedAnswers: mastered.slice(0, -1).filter(Boolean).length,
        },
      ]);
    };
    fc.assert(
      fc.property(
        params,
        answers,
        fc.record({ mastery: rate, inARow: fc.integer({ min: 1, max: 3 }) }),
        agrees,
      ),
      { seed: 1, numRuns: 60 },
    );
  });

  it("a student who is always wrong is stuck, however high the model's belief", () => {
    const model = createBkt({ skills: { a: { prior: 0.97, learn: 0.9, guess: 0.4, slip: 0.4 } } });
    const [standing] = practiceBkt(model, replay(model, logOf(["0000000000"])));
    expect(standing.known).toBeGreaterThan(0.95);
    expect(standing).toMatchObject({ mastered: false, stuck: true });
    // The mean wait for two heads running.
    expectClose(standing.practice, 1 / 0.6 + 1 / 0.6 ** 2, 0.01);
  });

  it("takes a run of right answers among the last ten, however high the model's belief", () => {
    const model = createBkt({ skills: { a: { prior: 0.97, learn: 0.9, guess: 0.4, slip: 0.4 } } });
    const judge = (given, options?) => masteryBkt(model, replay(model, logOf([given])), options)[0];
    const agrees = (answers, inARow) => {
      const given = answers.map(Number).join("");
      expect(judge(given, { inARow }).mastered).toBe(given.slice(-10).includes("1".repeat(inARow)));
    };
    const answers = fc.array(fc.boolean(), { minLength: 1, maxLength: 25, size: "max" });
    fc.assert(fc.property(answers, fc.integer({ min: 1, max: 5 }), agrees), { seed: 1 });
    expect(["1", "0001", "11"].map((given) => judge(given).mastered)).toEqual([false, false, true]);
    expect(judge("110000000000")).toMatchObject({ mastered: false, stuck: true });
  });

  it.each([1, 2, 3, 5])("expected practice waits for a run of %i, and counts the one under way", (inARow) => {
    const known = { prior: 1, learn: 0.5, guess: 0.2, slip: 0.3 };
    const wait = (run) => (0.7 ** -run - 1) / 0.3;
    for (const count of [1, 9]) {
      const model = createBkt({ skills: { ...Array(count).fill(known) } });
      const practice = (log) => practiceBkt(model, replay(model, log), { inARow }).map((own) => own.practice);
      expectClose(practice([]), Array(count).fill(wait(inARow)), 0.01);
      expectClose(practice(logOf(["01"], "0"))[0], wait(inARow) - wait(1), 0.01);
    }
  });

  it("a state of version 1 keeps the mastery that wrong answers cannot explain", () => {
    const model = createBkt({ skills: { a: PARAMS, b: { prior: 0.97, learn: 0.9, guess: 0.4, slip: 0.4 } } });
    const { skills } = replay(model, [...logOf(["1111"]), ...logOf(["0000"], "b")]);
    const old = {
      kind: "bktState",
      version: 1,
      skills: skills.map(({ skill, answers, logOdds }) => ({ skill, answers, logOdds })),
    };
    expect(masteryBkt(model, old).map(({ mastered }) => mastered)).toEqual([true, false]);
    expect(updateBkt(model, old, { skill: "a", correct: 1 }).version).toBe(2);
  });

  it("a placement sets knowledge, but awards nothing and overrides no answers", () => {
    const model = createBkt({ skills: { a: PARAMS } });
    const placed = placeSkill(model, placeSkill(model, startBkt(model), "a", 0.99), "new", 0.6);
    expectClose(
      masteryBkt(model, placed).map(({ known }) => known),
      [0.99, 0.6],
    );
    expect(masteryBkt(model, placed)[0].mastered).toBe(false);
    const answered = replay(model, logOf(["11"]), placed);
    expect(masteryBkt(model, answered)[0].mastered).toBe(true);
    expect(placeSkill(model, answered, "a", 0.1)).toEqual(answered);
  });

  it("practice on many skills is that on each alone", () => {
    const random = createRandom(2);
    const draw = () => ({
      prior: random.uniform(),
      learn: 0.5 * 0.002 ** random.uniform(),
      guess: 0.05 + 0.4 * random.uniform(),
      slip: 0.05 + 0.3 * random.uniform(),
    });
    const skills = { ...Array.from({ length: 16 }, draw), capped: { ...PARAMS, forget: 0.2 } };
    const model = createBkt({ skills });
    for (const { skill, practice } of practiceBkt(model, startBkt(model))) {
      const [alone] = practiceBkt(createBkt({ skills: { [skill]: skills[skill] } }), startBkt(model));
      if (alone.reachable) expectClose(practice, alone.practice, 0.02, skill);
      else expect(practice, skill).toBeNull();
    }
  });
});

describe("a skill added since the fit", () => {
  it("starts from the mean of the others, and is named in a note", () => {
    const model = createBkt({ skills: { a: PARAMS, b: { prior: 0.5, learn: 0.3, guess: 0.1, slip: 0.2 } } });
    const { pCorrect } = traceBkt({ prior: 0.4, learn: 0.2, guess: 0.15, slip: 0.15 }, [1, 0, 1]);
    const log = logOf(["101"], "new");
    expectClose(column(predictBkt(model, log), "pCorrect"), pCorrect);
    for (const use of [predictBkt, explainBkt, summarizeBktStudents, diagnoseBkt])
      expect(use(model, log).notes).toEqual([
        { code: "unseen-skills", message: expect.stringContaining('"new"') },
      ]);
    expect(masteryBkt(model, replay(model, log)).at(-1)).toMatchObject({ skill: "new", answers: 3 });
    expectRefusal(() => replay(createBkt({ skills: {} }), log), "unknown-name", '"new"');
  });

  it("keeps what was traced once a refit has it, while a retired skill is no longer listed", () => {
    const [before, after] = [
      { a: PARAMS, b: PARAMS },
      { new: PARAMS, b: PARAMS },
    ].map((skills) => createBkt({ skills }));
    const state = replay(before, [...logOf(["1"]), ...logOf(["11"], "b"), ...logOf(["111"], "new")]);
    const kept = masteryBkt(before, state).slice(1);
    expectClose(
      masteryBkt(after, state).map(({ known }) => known),
      kept.map(({ known }) => known),
    );
    expect(masteryBkt(after, state).map(({ mastered }) => mastered)).toEqual([false, true]);
  });
});

const sessions = simulateSessions({ students: 200, halfLife: 20 * DAY, seed: 1 });
const timed = fitBkt(sessions);

describe("a row of the log", () => {
  const names = {
    student: "who",
    skill: "KC",
    correct: "ok",
    time: "at",
    attempt: "try",
    answerCodes: { right: ["y"], wrong: ["n"] },
  };
  const log = sessions.slice(0, 3000).flatMap(({ student, skill, correct, time }, at) => {
    const row = {
      who: student,
      KC: at % 11 === 0 ? null : at % 7 === 0 ? "a~~b" : skill,
      ok: correct ? "y" : "n",
      at: new Date(time).toISOString(),
      try: 0,
      item: at,
      template: at % 3,
      class: `c${student % 2}`,
      seconds: 5 + (at % 13),
      kind: at % 4 ? "typed" : "menu",
      extra: "n/a",
    };
    return correct ? [row] : [row, { ...row, ok: "y", try: 1 }];
  });

  it.each([
    [fitBkt, {}],
    [fitBkt, { guessSlipBy: "template", learnBy: "kind", priorBy: "class" }],
    [fitContextualBkt, { duration: "seconds", features: ["kind"] }],
  ])("is traced live as in the batch, with retries, gaps and a new skill (%#)", (fitModel, options) => {
    const model = deepFreeze(fitModel(log, { ...names, ...options, decay: true }));
    expect(model.decay.forgetting + model.decay.rust).toBeGreaterThan(0);
    const own = log
      .filter(({ who }) => who === 1)
      .map((row) => (row.KC === "c" ? { ...row, KC: "new" } : row));
    const batch = column(predictBkt(model, own), "pCorrect");
    let state = startBkt(model);
    for (const [at, row] of own.entries()) {
      if (batch[at] !== null) expectClose(predictNext(model, deepFreeze(state), [row])[0], batch[at], 1e-12);
      state = JSON.parse(JSON.stringify(updateBkt(model, state, row)));
    }
    expect(state.skills.map(({ skill }) => skill).sort()).toEqual(["a", "b", "new"]);
  });
});

describe("forgetting by time", () => {
  it("does not take the time that wrong answers need for forgetting", () => {
    const random = createRandom(1);
    const stamp = (breaks) => {
      let time = Date.UTC(2024, 0);
      return simulateRows({ students: 200, skills: 2 }).map(({ student, skill, correct }) => {
        if (random.uniform() < breaks) time += 5 * 86_400_000 * random.uniform();
        time += Math.round(1000 * Math.exp((correct ? 3 : 3.7) + 0.6 * random.normal()));
        return { student, skill, correct, time: new Date(time).toISOString() };
      });
    };
    const withBreaks = stamp(0.1);
    const inSeconds = withBreaks.map((row) => ({ ...row, time: Date.parse(row.time) / 1000 }));
    for (const log of [stamp(0), withBreaks, inSeconds]) expect(fitBkt(log).decay).toBeUndefined();
  });

  it("predicts new students after long gaps, where the model without it is far too hopeful", () => {
    const fresh = simulateSessions({ students: 400, halfLife: 20 * DAY, seed: 2 });
    const errorOf = (model) => {
      const late = toRows(predictBkt(model, fresh)).filter(({ days }) => days >= 7);
      return meanOf(late, "pCorrect") - meanOf(late, "correct");
    };
    expect(Math.abs(errorOf(timed))).toBeLessThan(0.03);
    expect(Math.abs(errorOf(fitContextualBkt(sessions)))).toBeLessThan(0.03);
    expect(errorOf(fitBkt(sessions, { decay: false }))).toBeGreaterThan(0.1);
    expect(crossValidateBkt(sessions, { folds: 2 }).auc).toBeGreaterThan(
      crossValidateBkt(sessions, { folds: 2, decay: false }).auc,
    );
    expectPlainData(timed);
  });

  it("is left out where nobody forgets, and from the textbook model", () => {
    for (const seed of [1, 2, 3])
      expect(fitBkt(simulateSessions({ students: 200, halfLife: Infinity, seed })).decay).toBeUndefined();
    expect(fitBkt(sessions, { shrinkage: 0 })).toMatchObject({ version: 1 });
    expect(fitBkt(sessions, { shrinkage: 0, decay: true })).toMatchObject({ version: 2 });
    expectRefusal(() => fitBkt(rows, { decay: true }), "invalid-option", "time");
  });

  it("does not depend on the unit of time, the order of rows or a split by skill", () => {
    const inDays = sessions.map((row) => ({ ...row, time: row.time / DAY - 20_000 }));
    expectClose(
      column(predictBkt(fitBkt(inDays), inDays), "pCorrect"),
      column(predictBkt(timed, sessions), "pCorrect"),
      1e-4,
    );
    expect(fitBkt(createRandom(1).shuffle([...sessions]))).toEqual(timed);
    expect(mergeBkt([["c"], ["a", "b"]].map((skills) => fitBkt(sessions, { skills })))).toEqual(timed);
    expectRefusal(() => mergeBkt([timed, createBkt({ skills: { d: PARAMS } })]), "invalid-option", "decay");
  });

  it("refuses times of another kind than it was fitted to", () => {
    const row = { student: 1, skill: "a", correct: 1, time: "2026-01-05T10:00:00Z" };
    expectRefusal(() => predictBkt(timed, [row]), "wrong-type", "dates");
    expectRefusal(() => replay(timed, [row]), "wrong-type", "number");
  });

  const decay = { times: "numbers", grace: 0, scale: 1, longest: 1000, forgetting: 0, warmth: 0, rust: 0 };
  const practiced = [0, 0, 0, 0].map((time) => ({ student: 1, skill: "a", correct: 1, time }));

  it("makes a mastered skill due when its knowledge fades to the threshold", () => {
    const model = createBkt({ skills: { a: PARAMS, b: PARAMS }, decay: { ...decay, forgetting: 0.01 } });
    const state = replay(model, practiced);
    const [{ known, dueAt }, unmet] = masteryBkt(model, state);
    expectClose(dueAt, (known / 0.95) ** 100 - 1);
    expect(unmet).toMatchObject({ due: false, dueAt: null });
    expect(masteryBkt(model, state, { time: dueAt - 1 })[0]).toMatchObject({ mastered: true, due: false });
    expect(masteryBkt(model, state, { time: dueAt + 1 })[0]).toMatchObject({ mastered: false, due: true });
    const reviewed = updateBkt(model, state, { skill: "a", correct: 1, time: dueAt + 1 });
    expect(masteryBkt(model, reviewed, { time: dueAt + 2 })[0]).toMatchObject({ mastered: true, due: false });
  });

  it("or when rust has cut the chance of a right answer, but never beyond the gaps that were fitted", () => {
    const model = createBkt({ skills: { a: PARAMS }, decay: { ...decay, rust: 0.2 } });
    const state = replay(model, practiced);
    const [{ pCorrect, dueAt }] = masteryBkt(model, state);
    expectClose(masteryBkt(model, state, { time: dueAt })[0].pCorrect, 0.9 * pCorrect);
    expect(masteryBkt(model, state, { time: dueAt + 1 })[0]).toMatchObject({ mastered: true, due: true });
    expect(masteryBkt(model, state, { time: 1e9, review: 0.5 })[0]).toMatchObject({
      due: false,
      dueAt: null,
    });
  });

  it("enters hindsight as forgetting between answers does", () => {
    // Gaps of 1 keep 2 ** -0.5 of what is known, which is a step with these rates.
    const kept = Math.SQRT1_2;
    const stepwise = createBkt({
      skills: { a: { ...PARAMS, learn: PARAMS.learn * kept, forget: 1 - kept } },
    });
    const model = createBkt({ skills: { a: PARAMS }, decay: { ...decay, forgetting: 0.5 } });
    const log = logOf(["110100"]).map((row, time) => ({ ...row, time }));
    for (const name of ["pCorrect", "pSlip", "pGuess"])
      expectClose(column(explainBkt(model, log), name), column(explainBkt(stepwise, log), name));
  });
});
