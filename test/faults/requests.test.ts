// Every request either acts or is refused.

import { describe, expect, it } from "vitest";
import {
  adjustmentSets,
  bootstrapSemPart,
  checkEffect,
  column,
  counterfactual,
  counterfactualCohort,
  createGraph,
  createScm,
  effectSensitivity,
  estimateEffect,
  fitScm,
  fitSem,
  ges,
  parseDagitty,
  parseTetradGraph,
  pc,
  recommend,
  toDagitty,
} from "../../src/index.ts";
import { mean, standardDeviation } from "../../src/numeric/summary.ts";
import { parameterOf, simulate } from "../sem/support.ts";
import { expectClose, expectRefusal } from "../support/assertions.ts";

describe("SEM", () => {
  const data = simulate(600, "requests", ({ normal }, row) => {
    const [isLater, x] = [row % 2, normal() * (1 + (row % 2))];
    const f = normal() + 0.5 * isLater;
    const item = (loading) => loading * f + 0.6 * normal();
    const items = { q1: item(isLater ? 0.3 : 1), q2: item(0.8), q3: item(0.9), q4: item(0.7) };
    return { ...items, x, z: normal(), y: x + normal(), group: isLater ? "later" : "earlier" };
  });
  const scale = "f =~ q1 + q2 + q3 + q4";
  const metric = { group: "group", groupEqual: ["loadings"] };
  const testOf = (model, options) => {
    const { chiSquare, df } = fitSem(data, model, options).fit;
    return [chiSquare, df];
  };

  it("frees a first loading that groupPartial names", () => {
    const partial = { ...metric, groupPartial: ["f =~ q1"] };
    expectClose(testOf(scale, partial), testOf("f =~ q2 + q1 + q3 + q4", partial), 1e-6);
    expect(testOf(scale, partial)[1]).toBe(6);
    expect(testOf(scale, partial)[0]).toBeLessThan(testOf(scale, metric)[0] - 50);
  });

  it("frees a factor's mean or variance that groupPartial names", () => {
    const scalar = { group: "group", groupEqual: ["loadings", "intercepts"], stdLv: true };
    const groupEqual = [...scalar.groupEqual, "means", "lv.variances"];
    const freed = { ...scalar, groupEqual, groupPartial: ["f ~ 1", "f ~~ f"] };
    expectClose(testOf(scale, freed), testOf(scale, scalar), 1e-6);
  });

  it("lets labels part what groupEqual would tie, and holds a written value in all groups", () => {
    const partial = { ...metric, groupPartial: ["f =~ q2"] };
    expectClose(testOf("f =~ q1 + c(a, b)*q2 + q3 + q4", metric), testOf(scale, partial), 1e-6);
    const fit = fitSem(data, "f =~ q1 + c(0.5, NA)*q2 + q3 + q4", metric);
    expect(parameterOf(fit, "f=~q2", "later").estimate).toBe(0.5);
  });

  it("does not hold the moments of predictors equal", () => {
    const options = { group: "group", groupEqual: ["residuals", "intercepts"] };
    expectClose(testOf("y ~ x + z", { ...options, fixedX: false }), testOf("y ~ x + z", options), 1e-6);
  });

  it("adds no defaults to text that was written for lavaan()", () => {
    const waves = simulate(400, "waves", ({ normal }) => {
      const [trait, w1] = [normal(), normal()];
      const w2 = 0.4 * w1 + normal();
      const w3 = 0.4 * w2 + normal();
      return { a1: trait + w1, a2: trait + w2, a3: trait + w3, a4: trait + 0.4 * w3 + normal() };
    });
    const text = `B =~ 1*a1 + 1*a2 + 1*a3 + 1*a4; w1 =~ 1*a1; w2 =~ 1*a2; w3 =~ 1*a3; w4 =~ 1*a4
      w2 ~ w1; w3 ~ w2; w4 ~ w3; B ~~ B; w1 ~~ w1; w2 ~~ w2; w3 ~~ w3; w4 ~~ w4`;
    const zeros = "a1 ~~ 0*a1; a2 ~~ 0*a2; a3 ~~ 0*a3; a4 ~~ 0*a4; B ~~ 0*w1";
    const { fit } = fitSem(waves, `${text}; ${zeros}`);
    for (const missing of ["error", "ml"]) {
      const bare = fitSem(waves, text, { defaults: false, missing }).fit;
      expectClose([bare.chiSquare, bare.df, bare.cfi], [fit.chiSquare, 2, fit.cfi], 1e-6);
    }
    expectRefusal(() => fitSem(waves, text), "not-identified", "defaults: false");
  });

  it.each([
    ["y ~ x", { stdLv: true }, "stdLv"],
    [scale, { orthogonal: true }, "orthogonal"],
    ["f =~ q1 + q2; g =~ q3 + q4; f ~~ g", { orthogonal: true }, "orthogonal"],
    [scale, { group: "group", meanStructure: false }, "meanStructure"],
    [scale, { group: "group", groupEqual: ["means"] }, '"intercepts"'],
    [scale, { group: "group", groupEqual: ["thresholds"] }, "ordered"],
    [scale, { group: "group", groupEqual: ["regressions"] }, "regressions"],
    [scale, { ...metric, groupLabels: ["later"] }, "two groups"],
    [scale, { ...metric, groupPartial: ["q2 ~ 1"] }, '"intercepts"'],
    [scale, { ...metric, groupPartial: ["f =~ 2*q2"] }, "only names"],
    ["f =~ 1*q1 + q2 + q3 + q4", { ...metric, groupPartial: ["f =~ q1"] }, "fixed at 1"],
    ["f =~ q1 + a*q2 + q3 + q4", { ...metric, groupPartial: ["f =~ q2"] }, "label"],
    [scale, { bootstrapParts: [] }, "bootstrap"],
    [createGraph({ edges: ["x --> y"] }), { defaults: false }, "graph"],
  ])("refuses an option that cannot act: %#", (model, options, mention) => {
    expectRefusal(() => fitSem(data, model, options), "invalid-option", mention);
  });

  it("refuses what ordered data and a bootstrap's part cannot do", () => {
    const strict = { group: "group", groupEqual: ["residuals"], ordered: ["q1"] };
    expectRefusal(() => fitSem(data, scale, strict), "unsupported", "theta");
    expectRefusal(() => fitSem(data, scale, { ordered: true, defaults: false }), "unsupported", "defaults");
    const part = { bootstrap: 10, part: 0, parts: 1, bootstrapParts: [] };
    expectRefusal(() => bootstrapSemPart(data, scale, part), "unknown-option", "bootstrapParts");
  });

  it("refuses a label that stands for something else", () => {
    expectRefusal(() => fitSem(data, "y ~ x*z"), "syntax", "interaction");
    expectRefusal(() => fitSem(data, 'y ~ a*x + equal("b")*z'), "syntax", "no other parameter");
    expect(testOf('y ~ a*x + equal("a")*z')[1]).toBe(1);
    expect(parameterOf(fitSem(data, 'y ~ label("x")*z'), "y~z").label).toBe("x");
  });
});

describe("effects with clusters", () => {
  /** Whole classes are treated, and each has its own level and its own gap between its halves. */
  function simulateClasses(seed, gap = 0, count = 24) {
    const classes = simulate(count, `${seed} classes`, ({ normal }) => ({
      level: 2 * normal(),
      gap: normal(),
    }));
    return simulate(count * 12, seed, ({ normal }, row) => {
      const [id, half, prior] = [row % count, Math.floor(row / count) % 2, normal()];
      const tutored = id % 2;
      const exam = classes.level[id] + half * (classes.gap[id] + gap * tutored) + prior + normal();
      return { class: `c${id}`, half, region: id % 4 < 2, tutored, both: half * tutored, prior, exam };
    });
  }
  const question = { treatment: "tutored", outcome: "exam", adjustFor: ["prior"], cluster: "class" };

  it("tests subgroups as a clustered interaction does", () => {
    const data = simulateClasses("interaction", 1, 60);
    const { subgroupPValue } = estimateEffect(data, { ...question, adjustFor: [], by: "half" });
    const product = estimateEffect(data, { ...question, treatment: "both", adjustFor: ["half", "tutored"] });
    expect(Math.abs(Math.log(subgroupPValue / product.pValue))).toBeLessThan(0.1);
  });

  it.each([
    ["regression", "half"],
    ["regression", "region"],
    ["standardization", "half"],
    ["weighting", "half"],
  ])("keeps the test's size: %s by %s", (method, by) => {
    const pValues = Array.from(
      { length: 200 },
      (_, seed) => estimateEffect(simulateClasses(seed), { ...question, method, by }).subgroupPValue,
    );
    const below = (alpha) => pValues.filter((p) => p < alpha).length / pValues.length;
    expect(below(0.05)).toBeLessThan(0.09);
    expect(Math.abs(below(0.5) - 0.5)).toBeLessThan(0.11);
  });

  it("clusters an instrument's diagnostics", () => {
    const base = simulateClasses("instrument");
    const hours = base.exam.map(
      (exam, row) => exam + 4 * base.tutored[row] + base.half[row] - base.prior[row] ** 2,
    );
    const data = { ...base, hours };
    const options = { ...question, treatment: "hours", method: "instrument", instruments: ["tutored"] };
    const { firstStageF, andersonRubin } = estimateEffect(data, options).instrument;
    const first = estimateEffect(data, { ...question, outcome: "hours" });
    expectClose(firstStageF, (first.estimate / first.intervalSe) ** 2, 1e-8);
    for (const end of andersonRubin) {
      const exam = data.exam.map((value, row) => value - end * hours[row]);
      expectClose(estimateEffect({ ...data, exam }, question).pValue, 0.05, 1e-6);
    }
  });

  it("shuffles whole clusters for the placebo", () => {
    // With classes as the units, the spread under shuffling follows from their means alone.
    const data = simulateClasses("placebo");
    const means = Array.from({ length: 24 }, (_, id) => mean(data.exam.filter((_, row) => row % 24 === id)));
    const { placebo } = checkEffect(data, { ...question, adjustFor: [], replicates: 4000 });
    expect(placebo.sd / (standardDeviation(means) * Math.sqrt(2 / 12))).toBeCloseTo(1, 1);
  });

  it.each([
    [{ se: "hc1" }, "cluster"],
    [{ se: "hc1", cluster: undefined, method: "weighting" }, "weighting"],
    [{ se: "hc1", cluster: undefined, bootstrap: 40 }, "bootstrap"],
    [{ pag: true }, "graph"],
    [{ effect: "direct" }, "graph"],
  ])("refuses %j", (options, mention) => {
    const call = () => estimateEffect(simulateClasses(0), { ...question, ...options });
    expectRefusal(call, "invalid-option", mention);
  });

  it("refuses multiples of no benchmark", () => {
    const options = { treatment: "tutored", outcome: "exam", adjustFor: [], multiples: [2] };
    expectRefusal(() => effectSensitivity(simulateClasses(0), options), "invalid-option", "benchmark");
  });
});

describe("counterfactuals", () => {
  const data = simulate(200, "minutes", ({ normal, uniform }) => {
    const [minutes, mood] = [100 * uniform(), normal()];
    return { minutes, mood, tutored: Number(uniform() < 0.5), exam: 40 + 0.2 * minutes + mood + normal() };
  });
  const graph = createGraph({ edges: ["minutes --> exam", "mood --> exam", "tutored --> exam"] });
  const scm = fitScm(data, graph);
  const student = { minutes: 20, mood: 0, tutored: 0, exam: 45 };

  it("holds at 0 what is never negative, and nothing else", () => {
    const held = counterfactual(scm, student, { shift: { minutes: -50 } });
    expect(held).toEqual(counterfactual(scm, student, { set: { minutes: 0 } }));
    expect(counterfactual(scm, student, { shift: { minutes: -50 }, keepInRange: false }).minutes).toBe(-30);
    const far = counterfactual(scm, student, { shift: { minutes: 500, mood: -9 } });
    expect([far.minutes, far.mood]).toEqual([520, -9]);
    const cohort = counterfactualCohort(scm, data, { shift: { minutes: -50 } });
    expect(column(cohort, "minutes")).toEqual(data.minutes.map((value) => Math.max(0, value - 50)));
    expectRefusal(
      () => counterfactual(scm, student, { set: { minutes: -5 } }),
      "invalid-value",
      "keepInRange",
    );
  });

  it("refuses what cannot apply", () => {
    const equations = { y: { intercept: 0, coefficients: { x: 1 } } };
    const actions = { tutored: { direction: "up", step: 0.5 } };
    for (const [call, mention] of [
      [() => counterfactual(createScm({ equations }), { x: 1, y: 1 }, { keepInRange: true }), "range"],
      [() => createScm({ equations, variables: { x: { noiseSd: 1 } } }), "noiseSd"],
      [() => createScm({ equations, variables: { x: { range: [2, 1] } } }), "range"],
      [() => createScm({ equations, variables: { x: { type: "number", levels: ["a"] } } }), "levels"],
      [() => fitScm(data, graph, { nonlinear: ["minutes"] }), "no parents"],
      [() => recommend(scm, student, { outcome: "exam", atLeast: 50, actions }), "step"],
    ])
      expectRefusal(call, "invalid-option", mention);
  });

  it("refuses a lone tier in a search", () => {
    for (const search of [pc, ges])
      expectRefusal(
        () => search(data, { knowledge: { tiers: [["minutes", "exam"]] } }),
        "invalid-option",
        "tier",
      );
  });
});

describe("graph formats", () => {
  it.each([
    ["dag { x [exposure] y [outcome] s [selected] x -> y x -> s y -> s }", "unsupported", "selected"],
    ["mag { x -- y }", "unsupported", "selection"],
    ["dag { u [latnet] u -> x }", "syntax", "latnet"],
    ["dag { u [latent=false] u -> x }", "syntax", "no value"],
    ["dag { u -> x [latent] }", "syntax", "only a node"],
    ['digraph { u [observed="no"]; u -> x }', "syntax", "observed"],
    ["digraph { u -> x [dir=both] }", "syntax", "dir"],
  ])("refuses %s", (text, code, mention) => {
    expectRefusal(() => parseDagitty(text), code, mention);
  });

  it("marks every node of a group", () => {
    expect(parseDagitty('dag { {u v} [Latent, pos="1,2"] {u v} -> x }').latent).toEqual(["u", "v"]);
  });

  it("does not take a MAG for a DAG", () => {
    const setsOf = (text) => adjustmentSets(parseDagitty(text), { treatment: "x", outcome: "y" });
    expect(setsOf("dag { x -> y }")).toEqual([[]]);
    expect(setsOf("mag { x -> y }")).toEqual([]);
    expect(setsOf(toDagitty(parseDagitty("mag { x -> y }")))).toEqual([]);
    expect(setsOf("mag { z -> x -> y }")).toEqual([[]]);
  });

  it("drops no part of a line of Tetrad's", () => {
    const read = (edges) => parseTetradGraph(`Graph Nodes:\na;b;c\n\nGraph Edges:${edges}`);
    expectRefusal(() => read("\n1. a --> b --> c"), "syntax", "one edge a line");
    expectRefusal(() => read(" 1. a --> b"), "syntax", "new line");
    expect(read("\n1. a --> b dd nl [a --> b]:0.9;[no edge]:0.1").edges).toHaveLength(1);
  });
});
