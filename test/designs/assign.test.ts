import { expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { assignTrial, summary, toRows } from "../../src/index.ts";

const random = createRandom("roster");
const roster = Array.from({ length: 203 }, (_, i) => ({
  student: `pupil-${i}`,
  room: `r${i % 29}`,
  school: `school ${(i % 29) % 6}`,
  gpa: 3 + 0.4 * random.normal(),
}));
const armsBy = (table, key = "student") =>
  Object.fromEntries(toRows(table).map((row) => [row[key], row.arm]));
const countIn = (rows, arm) => rows.filter((row) => row.arm === arm).length;

it.each([{}, { block: "school" }, { cluster: "room", block: "school" }])(
  "depends on the seed and on no order, with %j",
  (options) => {
    const shuffled = random.shuffle(
      roster.map(({ gpa, ...rest }) => ({ extra: random.uniform(), gpa, ...rest })),
    );
    const arms = armsBy(assignTrial(roster, options));
    expect(armsBy(assignTrial(shuffled, options))).toEqual(arms);
    expect(armsBy(assignTrial(roster, { ...options, seed: 1 }))).not.toEqual(arms);
  },
);

it("goes by the cells of a roster without ids", () => {
  const plain = roster.map(({ gpa, room }) => ({ room, gpa }));
  expect(armsBy(assignTrial(plain.map(({ room, gpa }) => ({ gpa, room })).reverse()), "gpa")).toEqual(
    armsBy(assignTrial(plain), "gpa"),
  );
});

it("keeps the shares in every block and in all", () => {
  const arms = ["control", "a", "b"];
  for (let seed = 0; seed < 20; seed++) {
    const rows = toRows(assignTrial(roster, { block: "room", arms, seed }));
    for (const part of [
      rows,
      ...rows.slice(0, 29).map(({ room }) => rows.filter((row) => row.room === room)),
    ])
      for (const arm of arms) expect(Math.abs(countIn(part, arm) - part.length / 3)).toBeLessThan(1);
  }
});

it("gives everyone the same chances, in blocks of any size", () => {
  const small = [1, 1, 1, 2, 2, 2, 2, 2, 3].map((block, student) => ({ student, block }));
  const counts = small.map(() => 0);
  for (let seed = 0; seed < 1500; seed++)
    for (const { student, arm } of toRows(assignTrial(small, { block: "block", shares: [7, 3], seed })))
      counts[student] += arm === "treatment";
  for (const count of counts) expect(Math.abs(count / 1500 - 0.3)).toBeLessThan(0.04);
});

it("keeps clusters whole, and shows the balance", () => {
  const assigned = assignTrial(roster, { cluster: "room" });
  const rows = toRows(assigned);
  expect(new Set(rows.map(({ room, arm }) => room + arm)).size).toBe(29);
  const meanOf = (arm) =>
    rows.reduce((total, row) => total + (row.arm === arm ? row.gpa : 0), 0) / countIn(rows, arm);
  expect(assigned.balance[0]).toMatchObject({
    term: "gpa",
    difference: expect.closeTo(meanOf("treatment") - meanOf("control"), 10),
  });
  expect(summary(assigned)).toMatch(/in 1[45] clusters.*in\s+gpa/s);
  expect(summary(assigned)).not.toContain("pupil-");
});

it.each([
  [roster.slice(0, 3), {}, "too-few-rows"],
  [roster, { cluster: "school", arms: ["a", "b", "c", "d"] }, "too-few-rows"],
  [[...roster, roster[0]], {}, "duplicate-name"],
  [roster, { into: "gpa" }, "duplicate-name"],
  [roster, { block: "room", cluster: "school" }, "invalid-value"],
  [roster, { block: "room", cluster: "room" }, "invalid-option"],
  [[...roster, { student: "late-1", room: null }], { block: "room" }, "missing-value"],
  [roster, { arms: ["one"] }, "invalid-option"],
  [roster, { shares: [1, 1, 1] }, "invalid-option"],
  [roster, { covariates: ["gap"] }, "unknown-column"],
])("refuses case %#", (rows, options, code) => {
  expect(() => assignTrial(rows, options)).toThrow(expect.objectContaining({ code }));
});
