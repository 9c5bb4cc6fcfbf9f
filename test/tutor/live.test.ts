import fc from "fast-check";
import { describe, expect, it } from "vitest";
import * as causal from "../../src/index.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import {
  answersOn,
  FITS,
  ITEMS,
  learn,
  MODELS,
  modelOf,
  past,
  present,
  standingOn,
  throughJson,
} from "./models.ts";

const { assessLearner, predictNext, rebuildLearners, startLearner, updateLearner } = causal;
const own = present.filter(({ student }) => student === "s0");

/** Each row's prediction, and each student's last state. States are frozen and go through JSON at every answer. */
function follow(model, log) {
  const states = {};
  const chances = log.map((row) => {
    const state = states[row.student] ?? throughJson(startLearner(model));
    states[row.student] = throughJson(updateLearner(model, state, row));
    return predictNext(model, state, [row])[0];
  });
  return { states, chances };
}

function expectAsInBatch(model, log) {
  const { states, chances } = follow(model, log);
  expect(rebuildLearners(model, log)).toEqual(states);
  if (model.kind === "irt") {
    for (const { student, ability, se } of causal.toRows(causal.scoreIrt(model, log))) {
      const live = assessLearner(model, states[student]);
      expectClose([live.ability, live.se], [ability, se], 1e-12);
    }
    return;
  }
  const predict = model.kind === "logisticTracing" ? causal.predictLogisticTracing : causal.predictBkt;
  const batch = causal.column(predict(model, log), "pCorrect");
  const counted = (chance, at) => chance !== undefined && batch[at] !== null;
  expectClose(chances.filter(counted), batch.filter(counted), 1e-12);
  expect(chances.every((chance) => chance > 0 && chance < 1)).toBe(true);
}

describe.each(MODELS)("a learner under %s", (name, model) => {
  it("equals the batch, with new items and skills, several skills and none", () => {
    const odd = [{ item: "__proto__", skill: "k1~~new" }, { skill: null }];
    expectAsInBatch(
      model,
      present.map((row, at) => ({ ...row, ...odd[at % 7] })),
    );
  });

  it("takes rows under the fitted column names, and skips their retries", () => {
    const rename = ({ student, item, skill, correct, time, tries }) => ({
      student,
      step: item,
      [name === "irt" ? "skill" : "kc"]: skill,
      ok: correct === 1,
      at: time,
      tries,
    });
    const columns = name === "irt" ? { score: "ok" } : { skill: "kc", correct: "ok" };
    const fitted = FITS[name](past.map(rename), { item: "step", time: "at", attempt: "tries", ...columns });
    expectAsInBatch(fitted, present.map(rename));
  });

  it("is rebuilt alike from rows in any order", () =>
    expect(rebuildLearners(model, present.toReversed())).toEqual(rebuildLearners(model, present)));

  it("scores each candidate as if it came next", () => {
    const state = throughJson(learn(model, own.slice(0, 9)));
    expect(predictNext(model, state, ITEMS)).toEqual(
      ITEMS.map((item) => predictNext(model, state, [item])[0]),
    );
    expectPlainData(state);
    expectPlainData(assessLearner(model, state, { time: 1e7 }));
  });

  it("goes on under a refit nearly as if it had been rebuilt", () => {
    const refit = FITS[name]([...past, ...present.map((row) => ({ ...row, student: `new ${row.student}` }))]);
    const [kept, rebuilt] = [model, refit].map((fitted) => predictNext(refit, learn(fitted, own), ITEMS));
    expect(Math.max(...kept.map((chance, at) => Math.abs(chance - rebuilt[at])))).toBeLessThan(0.03);
  });

  it("starts higher or lower from a placement, which awards nothing", () => {
    const placed = [-1, null, 1, 9].map((ability) =>
      startLearner(model, { placement: { ability, se: 0.4 } }),
    );
    const chances = placed.map((state) => predictNext(model, throughJson(state), ITEMS.slice(0, 1))[0]);
    expect(chances).toEqual([...new Set(chances)].sort());
    expect(assessLearner(model, placed[3]).skills.filter(({ mastered }) => mastered)).toEqual([]);
    const [low, high] = [placed[0], placed[2]].map(
      (state) => predictNext(model, learn(model, own.slice(0, 1), state), [own[0]])[0],
    );
    expect(high).toBeGreaterThan(low);
  });

  it("never masters a skill by a wrong answer, nor before a right one", () => {
    const anAnswer = fc.record({ k: fc.nat(4), correct: fc.boolean(), wait: fc.constantFrom(1, 1e6) });
    const setting = fc.record({
      ability: fc.integer({ min: -3, max: 8 }),
      mastery: fc.constantFrom(undefined, 0.05, 0.5),
    });
    const property = fc.property(
      fc.array(anAnswer, { maxLength: 25, size: "max" }),
      setting,
      (answers, { ability, mastery }) => {
        let [state, time] = [startLearner(model, { placement: { ability } }), 0];
        const mastered = () =>
          assessLearner(model, state, { mastery, time })
            .skills.filter((skill) => skill.mastered)
            .map(({ skill }) => skill);
        expect(mastered()).toEqual([]);
        for (const [at, { k, correct, wait }] of answers.entries()) {
          time += wait;
          const allowed = [...mastered(), correct && `k${k}`];
          state = updateLearner(model, state, { item: `q${at}`, skill: `k${k}`, correct, time });
          expect(allowed).toEqual(expect.arrayContaining(mastered()));
        }
      },
    );
    fc.assert(property, { seed: 1, numRuns: 60 });
  });

  it("masters by right answers, and is stuck after ten that are mostly wrong", () => {
    const state = learn(model, [...answersOn("k0", "11111111"), ...answersOn("k1", "0010010000")]);
    expect(standingOn(model, state, "k0")).toMatchObject({
      answers: 8,
      mastered: true,
      stuck: false,
      due: false,
    });
    expect(standingOn(model, state, "k1")).toMatchObject({ answers: 10, mastered: false, stuck: true });
  });

  it("refuses what it cannot read", () => {
    const state = learn(model, own);
    const fresh = { item: "fresh", skill: "k0" };
    expectRefusal(() => updateLearner(model, state, { ...fresh, correct: 7 }), "invalid-value", "7");
    expectRefusal(() => updateLearner(model, state, fresh), "invalid-value", "correct");
    expectRefusal(() => updateLearner(model, state, null), "invalid-option", "answer");
    expectRefusal(() => predictNext(model, state, [{}]), "missing-value", name === "irt" ? "item" : "skill");
    expectRefusal(() => predictNext(model, state, ["q1"]), "invalid-option", "candidates[0]");
    expectRefusal(() => predictNext(model, undefined, []), "invalid-model", "startLearner");
    expectRefusal(() => predictNext(state, model, []), "invalid-model", "fitIrt");
    expectRefusal(
      () => predictNext(model, { ...state, memory: { ...state.memory, skills: [1] } }, []),
      "invalid-model",
      "damaged",
    );
    expectRefusal(() => startLearner(model, { placement: { ability: 85 } }), "invalid-option", "ability");
    expectRefusal(() => rebuildLearners(model, present, { signal: { aborted: true } }), "aborted");
  });
});

it("predicts an IRT item by integrating its curve over the posterior", () => {
  const { irt } = modelOf;
  const chance = ({ a, d }, ability) => 1 / (1 + Math.exp(-a * ability - d[0]));
  const [first, second] = irt.items;
  const grid = Array.from({ length: 2001 }, (_, at) => at / 200 - 5);
  const weights = grid.map(
    (ability) => Math.exp(-0.5 * ((ability - 0.5) / 0.6) ** 2) * chance(first, ability),
  );
  const average = (read) =>
    grid.reduce((total, ability, at) => total + weights[at] * read(ability), 0) /
    weights.reduce((a, b) => a + b);
  const state = updateLearner(irt, startLearner(irt, { placement: { ability: 0.5, se: 0.6 } }), {
    item: first.item,
    correct: "1",
  });
  expectClose(
    predictNext(irt, state, [second])[0],
    average((ability) => chance(second, ability)),
    1e-5,
  );
  expectClose(
    assessLearner(irt, state).ability,
    average((ability) => ability),
    1e-5,
  );
});

it("carries a state between the kinds of BKT, and refuses it elsewhere", () => {
  const { bkt, contextualBkt, logisticTracing, irt } = modelOf;
  const old = own.reduce((state, row) => causal.updateBkt(bkt, state, row), causal.startBkt(bkt));
  expect(assessLearner(bkt, old).skills).toMatchObject(causal.masteryBkt(bkt, old));
  expect(learn(contextualBkt, own.slice(0, 1), old).answers).toBe(own.length + 1);
  expect(learn(bkt, own, learn(contextualBkt, own)).answers).toBe(2 * own.length);
  expectRefusal(() => predictNext(irt, old, []), "invalid-model", "BKT", "rebuildLearners");
  expectRefusal(
    () => predictNext(logisticTracing, startLearner(irt), []),
    "invalid-model",
    "IRT",
    "rebuildLearners",
  );
});

it("places single skills under BKT alone", () => {
  const known = { k0: 0.99, added: 0.2 };
  const { skills } = assessLearner(modelOf.bkt, startLearner(modelOf.bkt, { known }));
  expectClose([skills[0].known, skills[4].known], [0.99, 0.2]);
  expectRefusal(() => startLearner(modelOf.irt, { known }), "invalid-option", "known", "placement");
});
