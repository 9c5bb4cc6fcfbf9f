// What a course leader and an adviser read, on rosters whose truth is known.
import { describe, expect, it } from "vitest";
import { nameFlags } from "../../examples/support/flags.ts";
import { createRandom } from "../../src/core/random.ts";
import { sigmoid } from "../../src/numeric/distributions/logit.ts";
import { mean } from "../../src/numeric/summary.ts";
import { renderReport, summary } from "../../src/report/index.ts";
import { drawStudyGraph } from "../../src/study/figures.ts";
import { analyze, applyStudy, evaluateStudy, planTrial } from "../../src/study/index.ts";
import { expectPlainData } from "../support/assertions.ts";

const read = (result) => summary(result).replace(/\s+/g, " ");
const draw = (length, seed, student) => {
  const random = createRandom(seed);
  return Array.from({ length }, (_, row) => ({ student: `pupil-${row}`, ...student(random, row) }));
};
const study = (roster, options) => analyze(roster, { replicates: 20, ...options });

describe("a pass/fail study of two modules", () => {
  // The harder module sets more work, so at first sight work does not help.
  const chance = (module, work) => sigmoid((module === "easy" ? 0 : -3.5) + 0.8 * work);
  const roster = draw(4000, 1, ({ below, uniform }, row) => {
    const module = row % 2 ? "easy" : "hard";
    const workDone = below(5) + (module === "easy" ? 0 : 2);
    const site = row < 12 ? "annex" : "main";
    const passed = Number(row < 12 ? row > 2 : uniform() < chance(module, workDone));
    return { module, workDone, site, passed, priorGrade: row % 50 ? uniform() : null };
  });
  const options = {
    outcome: "passed",
    student: ["module", "student"],
    behavior: ["workDone"],
    background: ["priorGrade"],
  };
  const found = study(roster, options);

  it("gives each band's true pass rate, and its chance at an even mix of modules", () => {
    const [{ bands }] = found.overview.profiles;
    expectPlainData(bands);
    expect(bands.map(({ label }) => label)).toEqual(["0", "1", "2", "3", "4", "5", "6"]);
    for (const [work, { observed, outcome }] of bands.entries()) {
      const own = roster.filter(({ workDone }) => workDone === work);
      expect(observed).toBeCloseTo(mean(own.map(({ passed }) => passed)), 12);
      expect(Math.abs(outcome - (chance("easy", work) + chance("hard", work)) / 2)).toBeLessThan(0.04);
    }
    expect(read(found)).toContain("work done Students the chance of passing Adjusted");
  });

  it("words its notes as the rest of the report", () => {
    const message = '1,200 of 4,000 students lack "workDone" in "2013 of old", since 2013.';
    expect(read({ ...found, notes: [{ code: "rows-dropped", message }] })).toContain(
      '1,200 of 4,000 students lack "work done" in "2013 of old", since 2013.',
    );
  });

  it("says which students were chosen, unless the rule names one", () => {
    expect(read(study(roster, { ...options, eligible: 'module == "hard"' }))).toContain(
      'leaves out 2,000 who did not meet the rule module == "hard".',
    );
    const named = study(roster, { ...options, eligible: 'module == "hard" and student != "pupil-8"' });
    expect(renderReport(named)).not.toContain("pupil-");
    expect(JSON.stringify(named.notes)).not.toContain("pupil-");
  });

  it("is evaluated in words of passing, without the share that is three students", () => {
    const text = read(evaluateStudy(found.model, roster, { groups: ["site"] }));
    expect(text).toMatch(/Forecasts for 4,000 students.*on average, and [^.]*\) did not pass\./);
    expect(text).toMatch(/site: annex 12 – \d+% –/);
    expect(renderReport(applyStudy(found.model, roster))).toContain("Students by the risk of not passing");
  });

  it("cautions where under five had the other result", () => {
    const lopsided = roster.slice(0, 400).map((row, at) => ({ ...row, passed: Number(at % 100 !== 7) }));
    expect(read(study(lopsided, options))).toContain("Nearly all the students studied had the same result");
    expect(read(found)).not.toContain("Nearly all");
  });
});

it("gives the true change in the chance of passing where schools differ widely", () => {
  const { normal } = createRandom(6);
  const schools = Array.from({ length: 40 }, () => normal());
  const roster = draw(2000, 7, ({ normal, uniform }, row) => {
    const hours = Math.round(10 + 3 * schools[row % 40] + 2 * normal());
    const logOdds = 3.5 * schools[row % 40] + 0.5 * (hours - 10);
    return { school: `school ${row % 40}`, hours, logOdds, passed: Number(uniform() < sigmoid(logOdds)) };
  });
  const [{ step }] = study(roster, {
    outcome: "passed",
    background: ["school"],
    behavior: ["hours"],
  }).effects;
  const truth = mean(roster.map(({ logOdds }) => sigmoid(logOdds + 0.5 * step.size) - sigmoid(logOdds)));
  expect(Math.abs(step.estimate / truth - 1)).toBeLessThan(0.2);
});

it("proposes no trial that the course could never fill", () => {
  // The zeros of leavers swamp a small effect among those who stay.
  const roster = draw(400, 2, ({ below, normal }, row) => {
    const [hours, gone] = [below(10), row % 3 === 0];
    return { hours, gone, exam: gone ? 0 : 70 + 0.3 * hours + 2 * normal() };
  });
  const found = study(roster, { outcome: "exam", behavior: ["hours"], left: "gone" });
  const [{ supported, step }] = found.effects;
  expect(supported).toBe(true);
  const plan = planTrial(found, { behavior: "hours", change: step.size });
  expect(plan.students).toBeGreaterThan(4000);
  expect(found.overview.trial.behavior).toBeNull();
  expect(read(found)).toContain(
    `The gain from changing hours is too small or unsure to test: that would take about ${plan.students.toLocaleString("en")} students.`,
  );
  expect(read(plan)).toContain(`The trial takes ${Math.ceil(plan.students / 400)} times that many.`);
  expect(read(plan)).toContain("The plan expects less than the finding implies");
  expect(read(found)).toContain("It leaves out 134 who left. ");
});

describe("help that goes to students who are struggling", () => {
  // It does nothing, and neither does anything but practice.
  const roster = draw(600, 8, ({ normal, uniform }) => {
    const [first, practice] = [60 + 10 * normal(), Number(uniform() < 0.5)];
    const helped = Number(first + 8 * normal() < 55);
    const exam = first + 3 * practice + 4 * normal();
    return { first, practice, helped, help: helped ? "extra" : "none", exam, lost: 100 - exam };
  });
  const CAUTION = "which would make even extra help look harmful";

  it.each([
    [{ outcome: "exam", behavior: ["helped"] }, "have more of it", "change helped to 0"],
    [{ outcome: "lost", better: "lower", behavior: ["helped"] }, "have more of it", "change helped to 0"],
    [{ outcome: "exam", behavior: ["help"] }, "be the ones with extra for help", "change help to none"],
  ])("is not called harm without a caution: %j", (options, who, aim) => {
    const text = read(study(roster, options));
    expect(text).toContain(`already struggling may simply ${who}, ${CAUTION}`);
    expect(text).toContain(`offer students help to ${aim}.`);
    expect(text).toContain("If that means less help for anyone, first repeat the study");
  });

  it("is no finding at equal marks, and a benefit needs no such caution", () => {
    const checked = read(study(roster, { outcome: "exam", behavior: ["helped"], marks: ["first"] }));
    expect(checked).toContain("There is no finding to test.");
    const benefit = read(study(roster, { outcome: "exam", behavior: ["practice"] }));
    expect(benefit).toContain("appears to raise");
    expect(checked + benefit).not.toMatch(/struggling|less help/);
  });
});

describe("a course in which some who went silent passed", () => {
  const { uniform } = createRandom(3);
  const roster = draw(400, 4, (_, row) => ({ last: row < 100 ? 10 : 56 }));
  const events = roster.flatMap(({ student, last }) => {
    const rate = 0.4 + 0.5 * uniform();
    return Array.from({ length: last }, (_, time) => ({ student, time })).filter(() => uniform() < rate);
  });
  for (const [at, row] of roster.entries()) {
    const visits = events.filter(({ student }) => student === row.student).length;
    row.passed = Number(at < 100 ? at < 8 : uniform() < sigmoid((visits - 30) / 4));
  }
  const found = study(roster, {
    ...{ outcome: "passed", events, timeUnit: "days", cutoff: 56, decisionDay: 7 },
    ...{ variables: { visits: "count()" }, actions: { visits: { direction: "up" } } },
  });

  it("says how many", () => {
    const passed = roster.filter((row) => row.passed).length;
    const { students, missed } = found.overview.stayed;
    expect(passed - (students - missed)).toBeGreaterThanOrEqual(8);
    expect(read(found)).toContain(`Yet ${passed - (students - missed)} of them passed`);
  });

  it("does not blame the study for the lack of plans once the course is over", () => {
    expect(read(applyStudy(found.model, roster, { events, cutoff: 56 }))).toContain(
      "No days remain for a plan.",
    );
  });
});

it("draws no arrow from one part of the background to another", () => {
  const roster = draw(600, 5, ({ normal }) => {
    const [height, credits] = [normal(), normal()];
    return { height, credits, age: height + credits + normal(), hours: normal(), exam: normal() };
  });
  const found = study(roster, {
    outcome: "exam",
    background: ["height", "credits", "age"],
    behavior: ["hours"],
  });
  const edges = found.edges.filter(({ to, settled }) => to === "age" && settled);
  expect(edges).toHaveLength(2);
  expect(JSON.stringify(drawStudyGraph({ ...found, edges }))).not.toContain("likely cause");
  expect(JSON.stringify(drawStudyGraph({ ...found, edges: [{ ...edges[0], to: "exam" }] }))).toContain(
    "likely cause",
  );
});

it("shows a key as the command line takes it", () => {
  expect(
    nameFlags('List in student all the columns, or set student, such as ["term", "student"].'),
  ).toContain("such as term,student.");
});
