import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { moments } from "../../src/data/moments.ts";
import { drawEffectReplicates, estimateEffect } from "../../src/methods/effects/index.ts";
import { sigmoid } from "../../src/numeric/distributions/logit.ts";
import { mean } from "../../src/numeric/summary.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { ADJUSTING_METHODS, codesOf, confounded, EVERY_METHOD, graphOf, QUESTION, simulate } from "./data.ts";

const rows = confounded();
const AY = { treatment: "a", outcome: "y" };
const expectNear = ({ estimate, se }, truth) => expect(Math.abs(estimate - truth)).toBeLessThan(3 * se);

describe("estimateEffect", () => {
  it.each(EVERY_METHOD)("removes the confounding by $method", (method) => {
    const effect = estimateEffect(confounded(5000), { ...QUESTION, ...method });
    expectNear(effect, 2);
    expect(effect.unadjusted - 2).toBeGreaterThan(3 * effect.se);
  });

  it("agrees with stratification when the only covariate is a category", () => {
    const meanWhere = (track, a) =>
      mean(rows.filter((row) => row.track === track && row.a === a).map(({ y }) => y));
    for (const target of ["everyone", "treated"]) {
      const members = rows.filter(({ a }) => target === "everyone" || a === 1);
      const [from, to] = [0, 1].map((a) => mean(members.map(({ track }) => meanWhere(track, a))));
      for (const method of [
        { method: "standardization" },
        { method: "weighting" },
        { method: "doublyRobust", folds: 1 },
      ]) {
        const { estimate, means } = estimateEffect(rows, { ...AY, adjustFor: ["track"], target, ...method });
        expectClose([estimate, means.from, means.to], [to - from, from, to]);
      }
    }
  });

  it("reports balance, which weighting on a category makes exact", () => {
    const { balance, overlap } = estimateEffect(rows, { ...AY, adjustFor: ["track"], method: "weighting" });
    const shareOfC = (a) => mean(rows.filter((row) => row.a === a).map(({ track }) => Number(track === "c")));
    expect(balance.map(({ name }) => name)).toEqual(["track=b", "track=c"]);
    expectClose([balance[1].meanFrom, balance[1].meanTo, balance[1].after], [shareOfC(0), shareOfC(1), 0]);
    expect(balance[1].before).toBeGreaterThan(0.1);
    expect(overlap.to.histogram.reduce((a, b) => a + b)).toBe(rows.filter(({ a }) => a).length);
  });

  it("scales a continuous treatment's slope by the contrast", () => {
    const question = { treatment: "m", outcome: "y", adjustFor: ["x"] };
    const [unit, span] = [{}, { from: 30, to: 27 }].map((levels) =>
      estimateEffect(rows, { ...question, ...levels }),
    );
    expectClose([span.estimate, span.se], [-3 * unit.estimate, 3 * unit.se]);
    expect(codesOf(span)).toEqual(["extrapolation"]);
    expectRefusal(() => estimateEffect(rows, { ...question, method: "weighting" }), "wrong-type", "levels");
  });

  it("standardizes a dose on a pass/fail outcome", () => {
    const data = simulate(8000, ({ normal, flip }) => {
      const x = normal();
      const a = 0.5 * x + normal();
      return { x, a, y: flip(sigmoid(a + x)) };
    });
    const options = { ...AY, adjustFor: ["x"], method: "standardization" };
    expectNear(
      estimateEffect(data, { ...options, from: 0, to: 2 }),
      mean(data.map(({ x }) => sigmoid(2 + x) - sigmoid(x))),
    );
    expectNear(estimateEffect(data, options), mean(data.map(({ a, x }) => sigmoid(a + x) * sigmoid(-a - x))));
  });

  it("does not count missing cells as information when given their moments", () => {
    const data = rows.map(({ a, x, y }, i) => ({ a, x, y: i % 3 ? null : y }));
    const question = { ...AY, adjustFor: ["x"], se: "classical" };
    const effect = estimateEffect(moments(data, { missing: "ml" }), question);
    expectClose(effect.se / estimateEffect(data, { ...question, missing: "drop" }).se, 1, 0.1);
    expect(codesOf(effect)).toContain("shared-rows");
  });

  it("gives a risk difference an HC3 interval, also beside a level that one row has", () => {
    const data = rows.map((row, i) => ({
      ...row,
      track: i === 0 ? "lone" : row.track,
      y: Number(row.y > 2),
    }));
    const run = (se, from = data) => estimateEffect(from, { ...QUESTION, method: "standardization", se });
    expect(run()).toMatchObject({ se: run("classical").se, interval: run("hc3").interval });
    // The lone row is fitted exactly, so it only adds an effect of zero to the average.
    expectClose(run("hc3").se / run("hc3", data.slice(1)).se, 599 / 600, 1e-4);
  });

  it("copes with a rare category, but not with a treatment under which all pass", () => {
    const data = rows.map((row, i) => ({
      ...row,
      track: i < 3 ? "rare" : row.track,
      a: i < 3 ? Number(i === 0) : row.a,
      y: Number(i < 3 || row.y > 2),
    }));
    for (const method of ADJUSTING_METHODS) {
      const effect = estimateEffect(data, { ...QUESTION, method });
      expectPlainData(effect);
      expectNear(effect, estimateEffect(data.slice(3), { ...QUESTION, method }).estimate);
      expect(effect.se).toBeLessThan(0.08);
    }
    const allPass = data.map((row) => ({ ...row, y: Math.max(row.a, row.y) }));
    expectRefusal(
      () => estimateEffect(allPass, { ...QUESTION, method: "standardization" }),
      "not-converged",
      '"y"',
    );
  });

  it("finds instruments, mediators and direct effects in the graph", () => {
    const graph = graphOf("z --> a, x --> z, x --> y, a --> m, m --> y, a <-> y");
    const byInstrument = estimateEffect(rows, { ...AY, graph, method: "instrument" });
    expect([byInstrument.instrument.names, byInstrument.adjustedFor]).toEqual([["z"], ["x"]]);
    expect(estimateEffect(rows, { ...AY, graph, method: "frontDoor" }).mediators).toEqual(["m"]);
    expectRefusal(() => estimateEffect(rows, { ...AY, graph }), "not-identified", "frontDoor");
    expectRefusal(
      () => estimateEffect(rows, { ...AY, graph, method: "instrument", instruments: ["x"] }),
      "not-identified",
      '"x"',
    );
    expectRefusal(
      () => estimateEffect(rows, { ...AY, graph, method: "frontDoor", mediators: ["z"] }),
      "not-identified",
      '"z"',
    );
    const full = graphOf("a --> m, m --> y, a --> y, x --> a, x --> y, track --> a, track --> y");
    expectNear(estimateEffect(rows, { ...AY, graph: full, effect: "direct" }), 0);
  });

  it("gives the Anderson-Rubin interval at whose ends the instrument is just significant", () => {
    const { instrument } = estimateEffect(rows, { ...QUESTION, method: "instrument", instruments: ["z"] });
    for (const end of instrument.andersonRubin) {
      const net = rows.map((row) => ({ ...row, y: row.y - end * row.a }));
      const { estimate, se } = estimateEffect(net, { ...QUESTION, treatment: "z", se: "classical" });
      expectClose(Math.abs(estimate / se), 1.959964, 1e-6);
    }
  });

  it("gives from moments what it gives from rows", () => {
    const summary = moments(rows, { columns: ["x", "z", "a", "y"] });
    for (const method of [{}, { method: "instrument", instruments: ["z"] }]) {
      const options = { ...AY, adjustFor: ["x"], ...method };
      const [a, b] = [
        estimateEffect(summary, options),
        estimateEffect(rows, { ...options, se: "classical" }),
      ];
      expectClose(
        [a.estimate, a.interval, a.unadjusted, a.rows],
        [b.estimate, b.interval, b.unadjusted, b.rows],
      );
    }
    for (const needsRows of [{ se: "hc3" }, { method: "weighting" }, { bootstrap: 100 }]) {
      expectRefusal(
        () => estimateEffect(summary, { ...AY, adjustFor: [], ...needsRows }),
        "unsupported",
        "rows",
      );
    }
  });

  it("estimates subgroups as if each were the whole, and says which it left out", () => {
    const data = rows.map((row, i) => ({
      ...row,
      track: i < 6 ? "d" : row.track,
      y: row.y + (row.track === "b" ? 3 * row.a : 0),
    }));
    const effect = estimateEffect(data, { ...QUESTION, by: "track" });
    const alone = estimateEffect(
      data.filter(({ track }) => track === "b"),
      { ...AY, adjustFor: ["x"] },
    );
    expect(effect.subgroups.map(({ level }) => level)).toEqual(["a", "b", "c"]);
    expectClose([effect.subgroups[1].interval, effect.subgroups[1].rows], [alone.interval, alone.rows]);
    expect(effect.subgroupPValue).toBeLessThan(0.001);
    expect(codesOf(effect)).toContain("subgroup-left-out");
  });

  it("refuses options that do not fit together", () => {
    const trying = (options) => () => estimateEffect(rows, { ...QUESTION, ...options });
    expectRefusal(trying({ adjustFor: undefined }), "invalid-option", "adjustFor: []");
    expectRefusal(trying({ instruments: ["z"] }), "invalid-option", '"instrument"');
    expectRefusal(trying({ method: "instrument" }), "invalid-option", "instruments");
    expectRefusal(trying({ method: "matching", bootstrap: 100 }), "unsupported", "matching");
    expectRefusal(trying({ method: "doublyRobust", folds: [0, 1] }), "invalid-option", "600");
    expectRefusal(trying({ from: 1, to: 1 }), "invalid-option", "both");
    expectRefusal(trying({ bootstrap: 100, signal: { aborted: true } }), "aborted");
  });

  it("gives plain numbers or a refusal on any small table", () => {
    const small = fc.integer({ min: 0, max: 2 });
    const row = fc.record({
      a: fc.integer({ min: 0, max: 1 }),
      x: small,
      z: small,
      m: small,
      y: small,
      track: fc.constantFrom("a", "b"),
      id: fc.nat(5),
    });
    const extras = fc.constantFrom(
      {},
      { cluster: "id" },
      { by: "track" },
      { overlap: "allow" },
      { se: "classical" },
    );
    const isSound = (data, method, extra) => {
      try {
        expectPlainData(estimateEffect(data, { ...QUESTION, ...method, ...extra }));
      } catch (error) {
        if (error.name !== "CausalError" || error.message.includes("NaN")) throw error;
      }
    };
    fc.assert(
      fc.property(
        fc.array(row, { maxLength: 30, size: "max" }),
        fc.constantFrom(...EVERY_METHOD),
        extras,
        isSound,
      ),
      { seed: 1, numRuns: 1500 },
    );
  });
});

describe("the bootstrap", () => {
  const options = { ...QUESTION, method: "doublyRobust", seed: 4, bootstrap: 100 };
  const serial = estimateEffect(rows, options);
  const parts = [2, 0, 1].map((part) =>
    JSON.parse(JSON.stringify(drawEffectReplicates(rows, { ...options, part, parts: 3 }))),
  );

  it("agrees with the analytic error", () => {
    expectClose(serial.se / estimateEffect(rows, { ...options, bootstrap: undefined }).se, 1, 0.2);
  });

  it("merges parts into exactly the serial result", () => {
    expect(estimateEffect(rows, { ...options, bootstrap: parts })).toEqual(serial);
  });

  it("refuses parts that are missing, repeated or from another analysis", () => {
    for (const wrong of [
      { bootstrap: parts.slice(1) },
      { bootstrap: [...parts, parts[0]] },
      { bootstrap: parts, method: "weighting" },
    ]) {
      expectRefusal(() => estimateEffect(rows, { ...options, ...wrong }), "invalid-option", "part");
    }
  });

  it("draws whole clusters, and counts the resamples that fail", () => {
    const copied = rows.slice(0, 200).flatMap((row, student) => Array(5).fill({ ...row, student }));
    const [resampled, analytic] = [300, undefined].map((bootstrap) =>
      estimateEffect(copied, { ...QUESTION, cluster: "student", bootstrap }),
    );
    expectClose(resampled.se / analytic.se, 1, 0.15);
    const rare = estimateEffect(
      rows.map((row, i) => ({ ...row, a: Number(i < 5) })),
      { ...QUESTION, bootstrap: 200 },
    );
    expect(rare.bootstrap.failed).toBeGreaterThan(0);
    expect(codesOf(rare)).toContain("replicates-failed");
  });
});
