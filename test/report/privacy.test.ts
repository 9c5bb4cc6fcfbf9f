// One student stands alone in a level, with an outcome that nobody else comes near. No words or figure may show it.
import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import * as causal from "../../src/index.ts";

const random = createRandom(1);
const others = Array.from({ length: 120 }, (_, row) => {
  const hours = random.normal();
  return {
    student: `pupil-${row}`,
    track: "mn"[row % 2],
    rare: 0,
    common: 1,
    hours,
    exam: 2 * hours + random.normal(),
  };
});
const withLoner = (track, count = 1) => [
  ...others,
  ...Array.from({ length: count }, (_, at) => ({
    student: `pupil-x${at}`,
    track,
    rare: 1,
    common: 0,
    hours: at / 100,
    exam: 660 + (at % 2) / 10,
  })),
];
const graphOf = (cause) => causal.createGraph({ edges: [`${cause} --> exam`, "hours --> exam"] });

/** The outcome, or a difference from it, in a page's text or its figures' descriptions. */
const SHOWS_LONER = /(?<![\d.,e])6[56]\d(?![\d,])/;
const textOf = (page) =>
  page.replace(/<style>.*?<\/style>/gs, "").replace(/ (?!aria-label)[\w-]+="[^"]*"/g, "");

const RESULTS = Object.entries({
  regression: (rows, cause) => causal.fitRegression(rows, `exam ~ hours + ${cause}`),
  classical: (rows, cause) => causal.fitRegression(rows, `exam ~ hours + ${cause}`, { se: "classical" }),
  semFit: (rows, cause) => causal.fitSem(rows, `exam ~ hours + ${cause}\nexam ~ 1`, { effects: true }),
  scm: (rows, cause) => causal.fitScm(rows, graphOf(cause)),
  groupGaps: (rows, cause) =>
    causal.compareGroups(rows, { outcome: "exam", groups: [cause], adjustFor: ["hours"] }),
});
const CASES = [
  ["a last level", "track", "z"],
  ["the baseline", "track", "a"],
  ["a 1 among zeros", "rare", "m"],
  ["a 0 among ones", "common", "m"],
];

describe.each(CASES)("%s of one student", (_, cause, track) => {
  it.each(RESULTS)("is withheld from %s, unless asked for or shared by five", (_kind, build) => {
    const result = build(withLoner(track), cause);
    expect(causal.summary(result) + textOf(causal.renderReport(result))).not.toMatch(SHOWS_LONER);
    expect(causal.summary(result)).toContain("fewer than 5 students");
    expect(textOf(causal.renderReport(result, { individuals: true }))).toMatch(SHOWS_LONER);
    expect(causal.summary(build(withLoner(track, 5), cause))).toMatch(SHOWS_LONER);
  });

  it("is withheld from a study", () => {
    const study = causal.analyze(withLoner(track), {
      outcome: "exam",
      behavior: ["hours"],
      background: [cause],
      replicates: 20,
    });
    expect(causal.summary(study) + textOf(causal.renderReport(study))).not.toMatch(SHOWS_LONER);
  });
});

it("withholds a group of four from a model in groups, and from subgroups", () => {
  const rows = withLoner("z", 4);
  const fit = causal.fitSem(rows, "exam ~ hours", { group: "track" });
  expect(causal.summary(fit) + textOf(causal.renderReport(fit))).not.toMatch(SHOWS_LONER);
  expect(textOf(causal.renderReport(fit, { individuals: true }))).toMatch(SHOWS_LONER);
  const effect = causal.estimateEffect(rows, {
    treatment: "hours",
    outcome: "exam",
    adjustFor: [],
    by: "track",
  });
  expect(effect.subgroups.map(({ level }) => level)).toContain("z");
  expect(causal.summary(effect) + causal.plot(effect).alt).not.toMatch(/^ {2}z |subgroup z/m);
});

it.each(["track", "rare"])("withholds a study's effect of %s, which four students have", (behavior) => {
  const study = causal.analyze(withLoner("z", 4), {
    outcome: "exam",
    behavior: ["hours", behavior],
    replicates: 20,
  });
  expect(causal.summary(study) + textOf(causal.renderReport(study))).not.toMatch(SHOWS_LONER);
  expect(textOf(causal.renderReport(study, { individuals: true }))).toMatch(SHOWS_LONER);
});

it("withholds all of a result that rests on four students", () => {
  const rows = withLoner("z", 4)
    .slice(-4)
    .map(({ hours, exam }) => ({ hours, exam }));
  for (const result of [
    causal.moments(rows),
    causal.fitRegression(rows, "exam ~ hours"),
    causal.fitSem(rows, "exam ~ hours\nexam ~ 1"),
  ]) {
    expect(causal.summary(result)).not.toMatch(SHOWS_LONER);
    expect(textOf(causal.renderReport(result, { individuals: true }))).toMatch(SHOWS_LONER);
  }
});

it("joins a calibration bin of one to its neighbor", () => {
  const calibration = [
    { rows: 9, predicted: 0.1, observed: 0 },
    { rows: 20, predicted: 0.5, observed: 0.5 },
    { rows: 1, predicted: 0.92, observed: 1 },
  ];
  expect(causal.plotCalibration({ calibration }).alt).toBe(
    "Calibration. 10% predicted, 0% observed; 52% predicted, 52% observed.",
  );
});
