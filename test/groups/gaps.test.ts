import { expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { compareGroups } from "../../src/methods/groups/index.ts";
import { fitRegression, regressionEffect } from "../../src/methods/regression/index.ts";
import { renderReport, summary } from "../../src/report/index.ts";

const refusal = (code) => expect.objectContaining({ name: "CausalError", code });
const meanOf = (values) => values.reduce((a, b) => a + b, 0) / values.length;
const varianceOf = (values) =>
  (meanOf(values.map((x) => (x - meanOf(values)) ** 2)) * values.length) / (values.length - 1);

/** Group "b" is 5 lower, of which 3 come through the GPA. */
function simulate(seed, count = 400, classSd = 0) {
  const random = createRandom(seed);
  const classes = Array.from({ length: 20 }, () => classSd * random.normal());
  return Array.from({ length: count }, (_, row) => {
    const isB = random.uniform() < (row % 20 < 6 ? 0.8 : 0.1);
    const gpa = random.normal() - 0.5 * Number(isB);
    const exam = 60 + 6 * gpa - 2 * Number(isB) + classes[row % 20] + 8 * random.normal();
    const sex = random.uniform() < 0.6 ? "f" : "m";
    return { group: isB ? "b" : "a", sex, gpa, exam, passed: Number(exam > 55), section: `c${row % 20}` };
  });
}

const students = simulate(1);
const options = { outcome: "exam", groups: ["group", "sex"], adjustFor: ["gpa"] };

it("gives Welch's gap, and the regression's adjusted gap, for each group and intersection", () => {
  const { comparisons } = compareGroups(students, options);
  expect(comparisons.map(({ by }) => by)).toEqual([["group"], ["sex"], ["group", "sex"]]);
  for (const { by, levels, reference } of comparisons) {
    const exams = levels.map(({ labels }) =>
      students.filter((row) => by.every((name, at) => row[name] === labels[at])).map(({ exam }) => exam),
    );
    expect(exams[reference].length).toBe(Math.max(...exams.map(({ length }) => length)));
    for (const [at, { raw, rows }] of levels.entries()) {
      expect(rows).toBe(exams[at].length);
      if (at === reference) continue;
      const pair = [exams[at], exams[reference]];
      expect(raw.estimate).toBeCloseTo(meanOf(pair[0]) - meanOf(pair[1]), 9);
      expect(raw.se).toBeCloseTo(
        Math.hypot(...pair.map((one) => Math.sqrt(varianceOf(one) / one.length))),
        9,
      );
    }
  }
  const { estimate, se } = fitRegression(students, "exam ~ gpa + group").coefficients[2];
  expect(comparisons[0].levels[1].adjusted).toMatchObject({
    estimate: expect.closeTo(estimate, 9),
    se: expect.closeTo(se, 9),
  });
});

it("averages a pass/fail gap over the group's own students", () => {
  const fit = fitRegression(students, "passed ~ gpa + group", { family: "binomial" });
  const own = students.filter(({ group }) => group === "b");
  const expected = regressionEffect(fit, own, { variable: "group", from: "a", to: "b" });
  const { adjusted } = compareGroups(students, { ...options, outcome: "exam > 55" }).comparisons[0].levels[1];
  expect(adjusted.estimate).toBeCloseTo(expected.estimate, 8);
  expect(adjusted.se / expected.se).toBeCloseTo(1, 1);
});

it("covers the true gaps in classes that differ", () => {
  const covered = Array.from({ length: 200 }, (_, seed) => {
    const { raw, adjusted } = compareGroups(simulate(seed, 300, 5), {
      ...options,
      groups: ["group"],
      cluster: "section",
    }).comparisons[0].levels[1];
    return [
      [raw, -5],
      [adjusted, -2],
    ].map(([{ interval }, truth]) => Number(interval[0] < truth && truth < interval[1]));
  });
  for (const kind of [0, 1]) expect(meanOf(covered.map((pair) => pair[kind]))).toBeGreaterThan(0.91);
});

it("does not take six passes in six for a clear gap", () => {
  const rows = students.map((row, at) => (at < 6 ? { ...row, group: "c", passed: 1 } : row));
  const { raw, adjusted } = compareGroups(rows, { ...options, outcome: "passed" }).comparisons[0].levels[2];
  expect(raw.interval[0]).toBeLessThan(0);
  expect([raw.clear, adjusted.clear]).toEqual([false, false]);
});

it("takes a reference, ignores the order of rows, and has no adjusted gap where no students are alike", () => {
  const [forward, backward] = [students, students.toReversed()].map((rows) =>
    compareGroups(rows, { ...options, reference: { group: "b" } }),
  );
  expect(forward.comparisons[0].levels[0].raw.estimate).toBeGreaterThan(0);
  expect(summary(backward)).toBe(summary(forward));
  const nested = students.map((row, at) => ({ ...row, group: "abc"[(at % 20) % 3] }));
  const { comparisons, notes } = compareGroups(nested, { ...options, adjustFor: ["section"] });
  expect(comparisons[0].levels.map(({ adjusted }) => adjusted)).toEqual([null, null, null]);
  expect(notes.map(({ code }) => code)).toEqual(["no-standard-error"]);
});

it("adjusts for a cluster or a group by its levels, though they be numbers", () => {
  const lettered = simulate(2, 400, 5).map((row, at) => ({ ...row, band: "xyz"[at % 3] }));
  const numbered = lettered.map((row, at) => ({ ...row, section: at % 20, band: at % 3 }));
  const within = { outcome: "exam", groups: ["group", "band"], adjustFor: ["section", "band"] };
  const { estimate } = fitRegression(lettered, "exam ~ group + section + band").coefficients[1];
  const { comparisons } = compareGroups(numbered, { ...within, cluster: "section" });
  expect(comparisons[0].levels[1].adjusted.estimate).toBeCloseTo(estimate, 9);
});

it("keeps a reference in the intersections, though only one column has one", () => {
  const { levels, reference } = compareGroups(students, { ...options, reference: { group: "b" } })
    .comparisons[2];
  expect(levels[reference].labels).toEqual(["b", "f"]);
});

it("does not extrapolate to a group whose covariate lies wholly beyond the reference's", () => {
  const apart = students.map((row) => ({ ...row, gpa: row.gpa + (row.group === "b" ? 10 : 0) }));
  const { comparisons, notes } = compareGroups(apart, options);
  expect(comparisons[0].levels[1]).toMatchObject({ raw: { clear: true }, adjusted: null });
  expect(comparisons[1].levels[1].adjusted).not.toBeNull();
  expect(notes.map(({ code }) => code)).toEqual(["no-standard-error"]);
});

it("words a gap as no effect, and shows no group of one", () => {
  const gaps = compareGroups([...students, { ...students[0], group: "solo", exam: 12.3 }], options);
  expect(summary(gaps) + renderReport(gaps)).not.toMatch(/solo|12\.3/);
  expect(summary(gaps)).toContain("it is no effect");
  expect(renderReport(gaps, { individuals: true })).toContain("solo");
});

it.each([
  [{ groups: [] }, "invalid-option"],
  [{ groups: ["gpa"] }, "limit-exceeded"],
  [{ groups: ["grop"] }, "unknown-column"],
  [{ adjustFor: ["exam"] }, "invalid-option"],
  [{ cluster: "group" }, "invalid-option"],
  [{ reference: { group: "z" } }, "unknown-level"],
  [{ outcome: "section" }, "wrong-type"],
  [{ by: ["sex"] }, "unknown-option"],
])("refuses %j", (change, code) => {
  expect(() => compareGroups(students, { ...options, ...change })).toThrow(refusal(code));
});

it("refuses a single group", () => {
  expect(() =>
    compareGroups(
      students.filter(({ sex }) => sex === "f"),
      options,
    ),
  ).toThrow(refusal("constant-column"));
});
