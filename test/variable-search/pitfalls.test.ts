import { expect, it } from "vitest";
import { predictOutcome, searchVariables } from "../../src/methods/variable-search/index.ts";
import { meanValue, ofType, plantCourse, TERM } from "../support/activity.ts";
import { deepFreeze, expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";

const { events, roster } = deepFreeze(
  plantCourse({ seed: 9, students: 200, eventsEach: 25 }, (own) => meanValue(ofType(own, "post"))),
);
const search = (log, students, options = {}) =>
  searchVariables(log, {
    ...TERM,
    roster: students,
    outcome: "exam",
    background: ["gpa"],
    folds: 3,
    ...options,
  });
const changed = (change) => roster.map((row, s) => ({ ...row, ...change(row, s) }));
const found = search(events, roster);

it("Boundaries: events at or after the cutoff change nothing, even if they give the outcome away", () => {
  const leaks = roster.map(({ student, exam }) => ({
    student,
    time: 56,
    type: "grade",
    resource: "exam",
    value: exam,
  }));
  expect(search([...events, ...leaks], roster)).toEqual(found);
});

it("Purity: the result is plain data, holds no student, and ignores the order of rows and columns", () => {
  expectPlainData(found);
  expect(JSON.stringify(found)).not.toMatch(/"s\d+"/);
  const mirrored = events.map((event) => Object.fromEntries(Object.entries(event).reverse())).reverse();
  expect(search(mirrored, roster.toReversed())).toEqual(found);
});

it("Seeds: another seed deals other folds", () => {
  expect(search(events, roster, { seed: 0 }).r2).toBe(found.r2);
  expect(search(events, roster, { seed: 1 }).r2).not.toBe(found.r2);
});

it("Units: shifting or scaling the outcome and background changes neither formulas nor R²", () => {
  const rescaled = search(
    events,
    changed(({ gpa, exam }) => ({ gpa: gpa + 1e9, exam: exam * 1e-6 })),
  );
  expect(rescaled.variables).toEqual(found.variables);
  expectClose(rescaled.r2, found.r2, 1e-5);
});

it("Missing cells: students with no outcome are counted in a note, and so is missing background", () => {
  const gapped = changed((_, s) => (s === 4 ? { exam: null } : s === 5 ? { gpa: null } : {}));
  expectRefusal(() => search(events, gapped, { missing: "error" }), "missing-value", '"exam"', "row 5");
  const { rows, notes } = search(events, gapped);
  expect(rows).toBe(199);
  expect(notes.find(({ code }) => code === "rows-dropped").message).toContain("1 of 200 students");
  expect(notes.map(({ code }) => code)).toEqual(
    expect.arrayContaining(["rows-dropped", "background-imputed"]),
  );
});

it("Constant columns: a constant outcome is named, and constant or repeated background does no harm", () => {
  expectRefusal(
    () =>
      search(
        events,
        changed(() => ({ exam: 0.1 })),
      ),
    "constant-column",
    '"exam"',
  );
  const padded = changed(({ gpa }) => ({ enrolled: 0.1, twice: 2 * gpa }));
  expect(
    search(events, padded, { background: ["gpa", "enrolled", "twice"], objective: "causal" }).variables,
  ).toEqual(found.variables);
});

it("Types: an unseen level is named", () => {
  const model = search(
    events,
    changed((_, s) => ({ campus: s % 2 ? "north" : "south" })),
    { background: ["campus"] },
  );
  expectRefusal(
    () => predictOutcome(model, events, [{ student: "s1", campus: "west" }]),
    "unknown-level",
    '"west"',
  );
});

it("Names are opaque: odd columns and values still give formulas that run", () => {
  const odd = events.map(({ student, time, type, value }) =>
    Object.fromEntries([
      ["student", student],
      ["time", time],
      ["__proto__", `"${type}\\ * (`],
      ["6/4.5", value],
    ]),
  );
  const model = search(odd, roster);
  expectClose(predictOutcome(model, odd, roster), predictOutcome(found, events, roster));
});

it("Size: id-like columns add no formulas", () => {
  const withIds = events.map((event, row) => ({ ...event, uuid: `e-${row}`, eventId: row }));
  expect(search(withIds, roster).formulasTried).toBe(found.formulasTried);
});

it("Malformed input: too few students, the outcome as background and wrong options are refused", () => {
  expectRefusal(() => search(events, roster.slice(0, 12)), "too-few-rows", "21");
  expectRefusal(() => search(events, roster, { background: ["exam"] }), "invalid-option", "outcome");
  expectRefusal(() => search(events, roster, { outcome: "exma" }), "unknown-column", '"exam"');
  expectRefusal(() => search(events, roster, { functions: ["meen"] }), "unknown-name", '"mean"');
  expectRefusal(() => search(events, roster, { objectve: "causal" }), "unknown-option", '"objective"');
  expect(search([], roster).variables).toEqual({});
});

it("Outcomes in disguise: an outcome repeated on every event is not searched", () => {
  const examOf = new Map(roster.map(({ student, exam }) => [student, exam]));
  const { variables, notes } = search(
    events.map((event) => ({ ...event, exam: examOf.get(event.student) })),
    roster,
  );
  expect(variables).toEqual(found.variables);
  expect(notes.map(({ code }) => code)).toContain("outcome-in-log");
});

it("Linear algebra: an outcome that a formula gives exactly is found, or named where a graph cannot hold it", () => {
  const exact = changed(({ student }) => ({
    exam: events.filter((event) => event.student === student && event.time < 56).length,
  }));
  const { variables, r2 } = search(events, exact);
  expect(variables).toEqual({ events: "count()" });
  expect(r2).toBeGreaterThan(0.95);
  expectRefusal(() => search(events, exact, { objective: "causal" }), "dependent-columns", "count()");
});
