import { describe, expect, it } from "vitest";
import * as causal from "../../src/index.ts";
import { phoneVersion } from "../../src/view/charts/figure.ts";
import { findFaults, textBoxes } from "../plot/geometry.ts";
import { answersOn, ITEMS, learn, modelOf, past, present, standingOn } from "./models.ts";

const { chooseNext, plotSkillTable, startLearner, summary, tabulateSkills } = causal;
const { bkt, contextualBkt, irt, logisticTracing } = modelOf;
const prose = (result) => summary(result).replace(/\s+/g, " ");
const textsOf = ({ svg }) => textBoxes(svg).map(({ text }) => text);

describe("times under another name", () => {
  const log = past.map(({ time, ...row }, at) => ({
    ...row,
    seconds: time,
    response_time: (at * 7919) % 60,
  }));
  const notesOf = (data, options?) =>
    causal.fitLogisticTracing(data, options).notes.filter(({ code }) => code === "time-left-out");

  it("are pointed out, unlike durations or times that were turned down", () => {
    expect(notesOf(log)[0].message).toContain('{ time: "seconds" }');
    expect(notesOf(log, { time: null })).toEqual([]);
    expect(notesOf(log.map(({ seconds: _seconds, ...row }) => row))).toEqual([]);
  });

  it("leave BKT without forgetting, as its words, its review and its table say", () => {
    const model = causal.fitBkt(log);
    expect(prose(model)).toMatch(/no forgetting.*option time/);
    expect(chooseNext(model, startLearner(model), ITEMS, { aim: "review" }).reason).toContain("option time");
    expect(prose(tabulateSkills(model, log, { time: 1e9 }))).toContain("no forgetting");
  });
});

describe("reasons", () => {
  const answers = answersOn("k0", "01");
  const reasonOf = (model, options?) =>
    chooseNext(model, learn(model, answers), ITEMS.slice(0, 4), options).reason;

  it("say what each chance is of", () => {
    expect(reasonOf(bkt)).toMatch(/that it is known is \d+%, short of 95%.*this question/);
    expect(reasonOf(logisticTracing)).toMatch(/typical new question.*this question/);
  });

  it("never call a figure short of itself", () => {
    const mastery = standingOn(bkt, learn(bkt, answers), "k0").known + 1e-9;
    expect(reasonOf(bkt, { mastery })).toContain("just short of");
  });

  it("say why nothing is left", () => {
    expect(chooseNext(bkt, startLearner(bkt), []).reason).toContain("no candidate");
    expect(chooseNext(irt, learn(irt, answers), answers).reason).toContain("only the first answer");
  });
});

it("does not tell how the one student of a rare skill answered", () => {
  const model = causal.fitBkt([
    ...past,
    ...answersOn("rare", "000", 1e9).map((row) => ({ ...row, student: "s0" })),
  ]);
  expect(summary(model) + causal.renderReport(model)).not.toContain("Every answer is wrong");
  expect(causal.renderReport(model, { individuals: true })).toContain("Every answer is wrong");
});

it("leaves out terms that the log lacks, and skills that the student has not met", () => {
  expect(summary(contextualBkt)).toContain("success overall");
  expect(summary(contextualBkt)).not.toContain("help overall");
  const standing = prose(causal.assessLearner(bkt, learn(bkt, answersOn("k0", "1111111111"))));
  expect(standing).toMatch(/k0 10 >?\d+% mastered/);
  expect(standing).not.toContain("k1");
});

describe("the skill table", () => {
  const classOn = (rows) =>
    new Map(Array.from({ length: 6 }, (_, at) => [`pupil ${at}`, learn(bkt, rows(at))]));
  const numbered = Array.from({ length: 45 }, (_, at) => answersOn(String(90 + at), "1")).flat();
  const table = tabulateSkills(
    bkt,
    classOn((at) => [...numbered, ...(at > 0 ? answersOn("999", "0000000000") : [])]),
  );

  it("sorts numbered skills by number, and heads their columns with them", () => {
    expect(table.skills.slice(9, 11).map(({ skill }) => skill)).toEqual(["99", "100"]);
    const figure = plotSkillTable(table, { individuals: true });
    for (const own of [figure, phoneVersion(figure)]) {
      expect(textsOf(own)).toContain("100");
      expect(findFaults(own)).toEqual([]);
    }
  });

  it("draws, and lists first, a rarer skill on which students are stuck", () => {
    expect(textsOf(plotSkillTable(table, { individuals: true }))).toContain("999");
    expect(causal.renderReport(table, { individuals: true })).toMatch(/<tbody>\s*<tr><td[^>]*>999</);
  });

  it("keeps the statuses' names on a phone", () => {
    const long = tabulateSkills(
      bkt,
      classOn(() => answersOn("the area of a parallelogram, given its sides", "1")),
    );
    const figure = phoneVersion(plotSkillTable(long));
    expect(textsOf(figure)).toEqual(expect.arrayContaining(["mastered", "stuck"]));
    expect(findFaults(figure)).toEqual([]);
  });

  it("has a column for what is due only if something is", () => {
    expect(summary(tabulateSkills(bkt, present))).not.toContain("Due");
    expect(causal.renderReport(tabulateSkills(bkt, past, { time: 1e12 }), { individuals: true })).toContain(
      ">Due<",
    );
  });

  it("takes a class with nobody in it yet", () => {
    expect(causal.renderReport(tabulateSkills(bkt, {}))).toContain("0 students");
  });
});

it("takes more than one right answer after a run of wrong ones, however easily context excuses them", () => {
  const flat = (fit) => ({ ...fit, intercept: 0, slopes: fit.slopes.map(() => 0) });
  const skills = contextualBkt.skills.map((skill) => ({ ...skill, learn: 0.4 }));
  const model = {
    ...contextualBkt,
    skills,
    guess: flat(contextualBkt.guess),
    slip: flat(contextualBkt.slip),
  };
  const after = (outcomes) => standingOn(model, learn(model, answersOn("k0", outcomes)), "k0");
  expect(after("0000000001").known).toBeGreaterThan(0.95);
  expect(after("0000000001")).toMatchObject({ mastered: false, stuck: true });
  expect(after("00000000011").mastered).toBe(true);
});

it("sums up the fitted forgetting as one loss for each gap", () => {
  const gapTerms = logisticTracing.terms.filter(({ term }) => term.includes("gap"));
  const whole = gapTerms.reduce((total, { weight }) => total - weight, 0);
  const rows = summary(logisticTracing).split("Most lost\n")[1].split("\n\n")[0].trim().split("\n");
  const losses = rows.map((row) => Number(row.split(" ").at(-1)));
  expect(losses[0]).toBe(0);
  expect(losses.at(-1)).toBeCloseTo(whole, 1);
});

it("gives a very long name a line of its own, and keeps the table narrow", () => {
  const [long, rates] = ["x".repeat(300), { prior: 0.3, learn: 0.1, guess: 0.2, slip: 0.1 }];
  const lines = causal.summary(causal.createBkt({ skills: { [long]: rates, short: rates } })).split("\n");
  const short = lines.find((line) => line.startsWith("  short"));
  expect(short.length).toBeLessThan(100);
  expect(lines[lines.indexOf(`  ${long}`) + 1]).toBe(short.replace("short", "     "));
});
