import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import * as causal from "../../src/index.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { answersOn, ITEMS, learn, MODELS, modelOf, standingOn, throughJson } from "./models.ts";

const { assessLearner, chooseNext, startLearner, updateLearner } = causal;
const MANY = Array.from({ length: 120 }, (_, at) => ({ item: `q${at}`, skill: `k${at % 3}` }));

/** Asks until there is nothing to do. */
function run(model, candidates, answer, options?) {
  const asked = [];
  for (let state = startLearner(model); asked.length < 200; ) {
    const result = chooseNext(model, throughJson(state), candidates, options);
    if (!result.choice) return { ...result, state, asked };
    asked.push({ ...result.choice, reason: result.reason });
    state = updateLearner(model, state, { ...result.choice, correct: answer(result.choice) });
  }
  throw new Error("It never stopped.");
}

describe.each(MODELS)("under %s", (_, model) => {
  it("practices until all is mastered, and no item twice", () => {
    const { stop, state, asked, ranking } = run(model, MANY, () => true);
    expect([stop, ranking]).toEqual(["mastered", []]);
    expect(new Set(asked.map(({ item }) => item)).size).toBe(asked.length);
    for (const skill of ["k0", "k1", "k2"]) expect(standingOn(model, state, skill).mastered).toBe(true);
  });

  it("leaves a stuck skill until last, asks for help, and gives up", () => {
    const { stop, stuck, reason, asked } = run(model, MANY, ({ skill }) => skill !== "k1", { patience: 14 });
    expect([stop, stuck]).toEqual(["stuck", ["k1"]]);
    expect(reason).toContain('stuck on "k1"');
    expect(asked.filter(({ skill }) => skill === "k1")).toHaveLength(14);
    expect(asked.slice(-4).every((step) => step.reason.includes("Offer help"))).toBe(true);
  });

  it("asks for as many right answers in a row as it is told to", () => {
    const { stop, asked } = run(model, MANY, () => true, { mastery: 0.05, inARow: 4 });
    expect([stop, asked.length]).toEqual(["mastered", 12]);
    expect(asked.at(-1).reason).toContain("it needs 4 right answers in a row");
    expect(run(model, MANY, () => true, { mastery: 0.05 }).asked).toHaveLength(6);
    expectRefusal(() => run(model, MANY, () => true, { inARow: 11 }), "invalid-option", "inARow");
  });

  it("does not chase a threshold that is out of reach", () => {
    const { stop, reason, asked } = run(model, MANY, () => true, { mastery: 1 - 1e-15 });
    expect([stop, asked.length]).toEqual(["outOfReach", 30]);
    expect(reason).toContain("lower mastery");
  });

  it("ranks alike in any order, with the chances of predictNext", () => {
    const state = learn(model, answersOn("k0", "01"));
    const order = (candidates, seed) =>
      chooseNext(model, state, candidates, { seed }).ranking.map(({ index }) => candidates[index].item);
    expect(order(MANY.toReversed(), 1)).toEqual(order(MANY, 1));
    expect(order(MANY, 2)).not.toEqual(order(MANY, 1));
    const result = chooseNext(model, state, MANY);
    const chances = causal.predictNext(model, state, MANY);
    expect(result.ranking.map(({ pCorrect }) => pCorrect)).toEqual(
      result.ranking.map(({ index }) => chances[index]),
    );
    expect(result.choice).toBe(MANY[result.ranking[0].index]);
    expectPlainData(result);
  });

  it("measures until the precision is reached, or the answers run out", () => {
    const random = createRandom(1);
    const answer = () => random.uniform() < 0.6;
    const { stop, asked } = run(model, MANY, answer, {
      aim: "measure",
      ...(model.kind === "irt" && { se: 0.5 }),
    });
    expect(stop).toBe("measured");
    expect(new Set(asked.map(({ skill }) => skill)).size).toBe(3);
    expect(run(model, MANY, answer, { aim: "measure", maxAnswers: 2 })).toMatchObject({
      stop: "exhausted",
      state: { answers: 2 },
    });
  });

  it("has nothing to choose among no candidates", () => {
    expect(chooseNext(model, startLearner(model), [])).toMatchObject({ choice: null, stop: "exhausted" });
    expect(chooseNext(model, startLearner(model), [], { aim: "measure" }).stop).toBe("exhausted");
  });
});

describe.each(MODELS.slice(0, 3))("with time, under %s", (_, model) => {
  const state = learn(model, [
    ...answersOn("k0", "111111"),
    ...answersOn("k1", "111111", 100),
    ...answersOn("k2", "0", 200),
  ]);
  const review = (time) => chooseNext(model, state, ITEMS, { aim: "review", review: 0.97, time });

  it("reviews a skill from the time that it falls due", () => {
    const { stop, dueAt } = review(200);
    expect(stop).toBe("nothingDue");
    expect(review(dueAt - 1).choice).toBeNull();
    expect(standingOn(model, state, review(dueAt + 1).choice.skill, { review: 0.97 }).dueAt).toBe(dueAt);
    expect(new Set(review(1e8).ranking.map(({ index }) => ITEMS[index].skill))).toEqual(
      new Set(["k0", "k1"]),
    );
  });

  it("takes the present from the candidates, and refuses to review without it", () => {
    const timed = ITEMS.map((item) => ({ ...item, time: 1e8 }));
    expect(chooseNext(model, state, timed, { aim: "review", review: 0.97 }).ranking).toEqual(
      review(1e8).ranking,
    );
    expectRefusal(() => review(undefined), "missing-value", "time");
  });

  it("goes round a skill's items, and repeats one only if it is alone", () => {
    const items = run(model, ITEMS.slice(0, 3), () => false, { patience: 0 }).asked.map(({ item }) => item);
    expect(items.slice(3)).toEqual(items.slice(0, 7));
    expect(run(model, ITEMS.slice(0, 1), () => false, { patience: 0 }).asked).toHaveLength(10);
  });
});

it("does not give up on a student whom more right answers would take to mastery", () => {
  const model = causal.createBkt({ skills: { a: { prior: 0.2, learn: 0, guess: 0.5, slip: 0.3 } } });
  // Each right answer multiplies the odds by 1.4, from 1/4 to 19.
  const { stop, asked } = run(model, [{ skill: "a" }], () => true);
  expect([stop, asked.length]).toEqual(["mastered", Math.ceil(Math.log(76) / Math.log(1.4))]);
});

it("practices the skill with the most to gain, also within a step of several", () => {
  const rates = (prior, learn) => ({ prior, learn, guess: 0.2, slip: 0.1 });
  const model = causal.createBkt({ skills: { a: rates(0.5, 0.1), b: rates(0.5, 0.3), c: rates(0.95, 0.5) } });
  const { ranking, reason } = chooseNext(model, startLearner(model), [
    { skill: "c" },
    { skill: "a" },
    { skill: null },
    { skill: "c~~b" },
  ]);
  expect(ranking.map(({ index }) => index)).toEqual([3, 1, 0]);
  expect(reason).toContain('"b"');
  expect(chooseNext(model, startLearner(model), [{ skill: "a" }], { aim: "review" }).reason).toContain(
    "no forgetting",
  );
});

it("prefers the item that proves or teaches the most, unless given a target", () => {
  const base = causal.createBkt({ skills: { a: { prior: 0.3, learn: 0.1, guess: 0.2, slip: 0.1 } } });
  const levels = { guess: { choice: 0.5, open: 0.05 }, learn: { drill: 0.05, example: 0.4 } };
  const columns = { guessSlipBy: "item", learnBy: "resource" };
  const model = { ...base, columns, skills: [{ ...base.skills[0], levels }] };
  const pick = (key, names, options?) => {
    const candidates = names.map((name) => ({ skill: "a", [key]: name }));
    return chooseNext(model, startLearner(model), candidates, options).choice[key];
  };
  expect(pick("item", ["choice", "open"])).toBe("open");
  expect(pick("item", ["open", "choice"], { target: 0.7 })).toBe("choice");
  expect(pick("resource", ["drill", "example"])).toBe("example");
});

it("does not let a weak student earn mastery on the easiest items", () => {
  const items = [-2, 0, 2].map((d) => ({ item: `d${d}`, skill: "a", a: 1, d: [d], scores: [0, 1] }));
  const model = { ...modelOf.irt, items };
  const pick = (outcomes, options?) =>
    chooseNext(model, learn(model, answersOn("a", outcomes)), items, options).choice.item;
  expect([pick("0"), pick("0", { target: 0.7 }), pick("0100100100")]).toEqual(["d0", "d2", "d2"]);
});

it("refuses an option that the aim has no use for", () => {
  const choose = (options) => () => chooseNext(modelOf.bkt, startLearner(modelOf.bkt), ITEMS, options);
  expectRefusal(choose({ se: 0.3 }), "invalid-option", "se", "practice");
  expectRefusal(choose({ aim: "measure", target: 0.5 }), "invalid-option", "target");
  expectRefusal(choose({ aims: "review" }), "unknown-option", "aim");
});

it("gives an adaptive test whose stated error is true, in half the items of a fixed one", () => {
  const random = createRandom(4);
  const items = Array.from({ length: 200 }, (_, at) => {
    const a = Math.exp(0.1 + 0.3 * random.normal());
    return { item: `q${at}`, a, d: [a * random.normal()], scores: [0, 1] };
  });
  const model = { ...modelOf.irt, items };
  const results = Array.from({ length: 150 }, () => {
    const truth = random.normal();
    const answer = ({ a, d }) => random.uniform() < 1 / (1 + Math.exp(-a * truth - d[0]));
    const { state } = run(model, items, answer, { aim: "measure", se: 0.35 });
    const fixed = learn(
      model,
      items.slice(0, 2 * state.answers).map((item) => ({ ...item, correct: answer(item) })),
    );
    const [adaptive, long] = [state, fixed].map((own) => assessLearner(model, own));
    return { error: adaptive.ability - truth, se: adaptive.se, fixedSe: long.se };
  });
  const rms = (key) => Math.hypot(...results.map((result) => result[key])) / Math.sqrt(results.length);
  expectClose(rms("error"), rms("se"), 0.05);
  expect(rms("se")).toBeLessThanOrEqual(0.35);
  expect(rms("se")).toBeLessThan(rms("fixedSe"));
});
