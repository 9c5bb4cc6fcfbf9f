import * as causal from "../../src/index.ts";
import { deepFreeze } from "../support/assertions.ts";
import { tutorRows } from "../tracing/logs.ts";

export const past = tutorRows({ students: 80, fading: 2.5 });
export const present = tutorRows({ seed: 1, students: 6 });

export const FITS = {
  bkt: (log, options?) => causal.fitBkt(log, { decay: true, ...options }),
  contextualBkt: (log, options?) => causal.fitContextualBkt(log, { decay: true, ...options }),
  logisticTracing: causal.fitLogisticTracing,
  irt: causal.fitIrt,
};
export const MODELS = Object.entries(FITS).map(([name, fitTo]) => [name, deepFreeze(fitTo(past))]);
export const modelOf = Object.fromEntries(MODELS);

export const throughJson = (value) => deepFreeze(JSON.parse(JSON.stringify(value)));
export const learn = (model, rows, from = causal.startLearner(model)) =>
  rows.reduce((state, row) => causal.updateLearner(model, state, row), from);

/** Answers such as "0111" on one skill, each to an item of its own. */
export const answersOn = (skill, outcomes, time = 0) =>
  [...outcomes].map((outcome, at) => ({
    skill,
    item: `${skill} ${time} ${at}`,
    correct: Number(outcome),
    time,
  }));
export const standingOn = (model, state, skill, options?) =>
  causal.assessLearner(model, state, options).skills.find((own) => own.skill === skill);
export const ITEMS = Array.from({ length: 16 }, (_, at) => ({ item: `q${at}`, skill: `k${at >> 2}` }));
