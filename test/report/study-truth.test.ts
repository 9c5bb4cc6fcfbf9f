// Small studies of every shape. Each number in the report's opening is read back, and compared with the roster.
import { expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { renderReport, summary } from "../../src/report/index.ts";
import { analyze, planTrial } from "../../src/study/index.ts";
import { expectPlainData } from "../support/assertions.ts";

const meanOf = (rows, key) => rows.reduce((total, row) => total + row[key], 0) / rows.length;
const toNumber = (text) => Number(text.replaceAll(",", ""));

/** Within the rounding of the digits shown. */
function expectShown(text, value) {
  const isPercent = text.endsWith("%");
  const digits = text.replace(/[%<>]/g, "");
  const unit = 10 ** -(digits.split(".")[1]?.length ?? 0);
  expect(Math.abs(toNumber(digits) - (isPercent ? 100 : 1) * value), text).toBeLessThanOrEqual(
    (/[<>]/.test(text) ? 1 : 0.501) * unit,
  );
}

function simulate({ passFail, better, strength, advises, leavers }, seed) {
  const random = createRandom(seed);
  const base = [-1.5, 0, 1, 3][seed % 4];
  const roster = Array.from({ length: 80 + random.below(120) }, (_, row) => {
    const [hours, tutored, campus] = [random.below(12), Number(random.uniform() < 0.3), random.below(3)];
    const merit = base + strength * ((hours - 6) / 3 + 2 * tutored) - campus / 2 + 1.5 * random.normal();
    const signed = better === "lower" ? -merit : merit;
    const result = passFail ? Number(signed > 0) : Math.round(50 + 5 * signed);
    return {
      student: `pupil-${row}`,
      hours,
      tutored,
      campus: ["north", "south", "west"][campus],
      result,
      gone: row < leavers,
    };
  });
  const advice = advises && { actions: { hours: { direction: "up" } }, ...(!passFail && { goal: 50 }) };
  const options = {
    outcome: "result",
    behavior: ["hours", "tutored"],
    background: ["campus"],
    better,
    replicates: 20,
  };
  return { roster, options: { ...options, ...advice, ...(leavers > 0 && { left: "gone" }) } };
}

const SHAPES = [true, false].flatMap((passFail) =>
  ["higher", "lower"].flatMap((better) =>
    [0, 1, 3].flatMap((strength) =>
      [true, false].flatMap((advises) =>
        [0, 2, 25].map((leavers) => ({ passFail, better, strength, advises, leavers })),
      ),
    ),
  ),
);

function checkTallies(text, roster, studied, { passFail, better, advises }) {
  const misses = ({ result }) => {
    const goal = passFail ? 0.5 : 50;
    return better === "lower" ? result > goal : result < goal;
  };
  const tallies = [
    ...text.matchAll(
      /Among the (\d+) students (with a result, leavers included|[a-z ]+), (?:result averaged ([\d.]+\d))?(?:, and )?(?:([a-z ]*\d+)(?: \((\S+)\))? (met|did not meet|missed))?/g,
    ),
  ];
  expect(tallies).toHaveLength(roster.length - studied.length >= 5 ? 2 : 1);
  for (const [, students, who, mean, count, share, verb] of tallies) {
    const rows = who.includes("leavers included") ? roster : studied;
    const missed = rows.filter(misses).length;
    expect(Number(students)).toBe(rows.length);
    if (!passFail) expectShown(mean, meanOf(rows, "result"));
    expect(verb).toBe(
      passFail ? { higher: "did not meet", lower: "met" }[better] : advises ? "missed" : undefined,
    );
    if (!verb) continue;
    const isFew = (number) => number > 0 && number < 5;
    expect(count).toBe(
      isFew(missed) ? "fewer than 5" : isFew(rows.length - missed) ? "all but fewer than 5" : String(missed),
    );
    if (share) expectShown(share, missed / rows.length);
  }
  const missed = studied.filter(misses).length;
  expect(text.includes("reached the goal")).toBe((passFail || advises) && missed === 0);
  const [, advised] = text.match(/ of the (\d+) students (?:studied )?who (?:met|did|missed)/) ?? [];
  if (advised) expect(Number(advised)).toBe(missed);
}

function checkFindings(text, study, studied, { passFail, better }) {
  const claims = [
    ...text.matchAll(
      /(?:increase of (\d+) in|1 instead of 0 for) (\w+) appears to (raise|lower) [^:]+: the change is about (\S+)( percentage points)? \(95% interval (\S+) to (\S+)\)/g,
    ),
  ];
  expect(claims.map((claim) => claim[2]).sort()).toEqual(
    study.effects.flatMap(({ supported, variable }) => (supported ? variable : [])),
  );
  expect(text.includes("do not show clearly")).toBe(claims.length === 0);
  for (const [, step = 1, name, verb, change, points, low, high] of claims) {
    const { estimate } = study.effects.find(({ variable }) => variable === name);
    expect([verb, Math.sign(change), Boolean(points)]).toEqual([
      estimate > 0 ? "raise" : "lower",
      Math.sign(estimate),
      passFail,
    ]);
    expect(Number(low) <= Number(change) && Number(change) <= Number(high)).toBe(true);
    if (!passFail) expectShown(change, step * estimate);
  }
  for (const { step } of passFail ? study.effects : []) {
    const rate = meanOf(studied, "result");
    const [least, most] = step.unit === "flag" ? [-1, 1] : [-rate, 1 - rate];
    for (const change of [step.estimate, step.unadjusted, ...step.interval])
      expect(change > least - 0.01 && change < most + 0.01).toBe(true);
  }
  const [, direction, behavior, size, students] =
    text.match(/help to (raise|lower) (\w+) by (\d+)\. A trial with about (\S+) students/) ?? [];
  expect(text.includes("Test the finding")).toBe(!text.includes("it: a trial with about"));
  if (!direction) return;
  const plan = planTrial(study, { behavior, change: direction === "raise" ? Number(size) : -size });
  expect([toNumber(students), plan.gain > 0]).toEqual([plan.students, better === "higher"]);
}

function checkGapsAndBands(text, lines, compared, studied) {
  const campus = (name) =>
    meanOf(
      compared.filter((row) => row.campus === name),
      "result",
    );
  for (const [, own, name, other, reference, gap, points] of text.matchAll(
    /By campus: (\S+) for "(\w+)" against (\S+) for "(\w+)", a gap of (\S+)( percentage)?/g,
  )) {
    expectShown(own, campus(name));
    expectShown(other, campus(reference));
    expectShown(gap, (points ? 100 : 1) * (campus(name) - campus(reference)));
  }
  let behavior = "";
  for (const line of lines) {
    behavior = line.match(/^ +(hours|tutored) +Students/)?.[1] ?? behavior;
    const [, band, students, mean] =
      line.match(/^ +(under \d+|\d+ to \d+|\d+ or more|\d+) {2,}(\d+) {2,}(\S+)$/) ?? [];
    if (!band) continue;
    const from = Number(band.match(/^\d+/)?.[0] ?? -Infinity);
    const to = band.endsWith("more")
      ? Infinity
      : Number(band.match(/\d+$/)[0]) + Number(!band.startsWith("under"));
    const rows = studied.filter((row) => row[behavior] >= from && row[behavior] < to);
    expect([Number(students), rows.length >= 5]).toEqual([rows.length, true]);
    expectShown(mean, meanOf(rows, "result"));
  }
}

it.each(SHAPES.map((shape, seed) => [shape, seed]))("tells the truth of %j", (shape, seed) => {
  const { roster, options } = simulate(shape, seed);
  const study = analyze(roster, options);
  expectPlainData(study.overview);
  const opening = summary(study).split("For the analyst")[0];
  const text = opening.replace(/\s+/g, " ");
  const kept = new Set(study.left ? roster.filter(({ gone }) => gone) : []);
  // A leaver with the better result had finished, and is studied.
  const isBetter = ({ result }) => shape.passFail && result === Number(shape.better === "higher");
  const studied = roster.filter((row) => !kept.has(row) || isBetter(row));
  const left = roster.length - studied.length;
  expect(text).toContain(
    left > 0
      ? `rests on ${studied.length} of the ${roster.length} students on the roster. It leaves out ${left} who left`
      : `rests on all ${roster.length} students`,
  );
  expect(text + renderReport(study)).not.toMatch(/passing|passed[ .](?!through)|pupil-|NaN|undefined|null/);
  checkTallies(text, roster, studied, shape);
  checkFindings(text, study, studied, shape);
  checkGapsAndBands(text, opening.split("\n"), left >= 5 ? roster : studied, studied);
});

it("gives a rare, decisive behavior the change in chance that it truly makes", () => {
  const random = createRandom(1);
  const roster = Array.from({ length: 1500 }, (_, row) => {
    const tutored = Number(row % 12 === 0);
    return { tutored, prior: random.normal(), passed: Number(random.uniform() < (tutored ? 0.98 : 0.4)) };
  });
  const [{ estimate, step }] = analyze(roster, {
    outcome: "passed",
    behavior: ["tutored"],
    background: ["prior"],
    replicates: 20,
  }).effects;
  expect(estimate).toBeGreaterThan(0.8);
  expect(step.estimate).toBeCloseTo(0.58, 1);
  expect(step.interval[1]).toBeLessThan(0.65);
});

it("says when students left, in stretches that hold five or more", () => {
  const random = createRandom(2);
  const days = [-3, -3, -1, -1, -1, 2, 9, 9, 10, 12, 15, 16, 17, 18, 19, 20, 40];
  const roster = Array.from({ length: 80 }, (_, row) => ({
    student: row,
    exam: random.normal(),
    gone: days[row] ?? null,
  }));
  const events = roster.flatMap(({ student, gone }) =>
    Array.from({ length: gone ?? 56 }, (_, time) => ({ student, time })).filter(() => random.uniform() < 0.6),
  );
  const study = analyze(roster, {
    outcome: "exam",
    events,
    timeUnit: "days",
    cutoff: 56,
    left: "gone",
    variables: { visits: "count()" },
    replicates: 20,
  });
  const page = renderReport(study);
  expect(page).toContain("from day 0 until just before day 56");
  expect(page).toContain(
    "Of 80 students, 17 left according to the roster. At least half of them were gone by day 10.",
  );
  expect(page).toContain("before the start, or never seen: 5. days 0 to 13: 5. day 14 or later: 7.");
});
