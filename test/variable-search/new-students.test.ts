import { expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { predictOutcome, searchVariables } from "../../src/methods/variable-search/index.ts";
import { meanValue, ofType, plantCourse, TERM } from "../support/activity.ts";
import { expectRefusal } from "../support/assertions.ts";

const { events, roster } = plantCourse({ seed: 9, students: 200, eventsEach: 25 }, (own) =>
  meanValue(ofType(own, "post")),
);
const options = { roster, outcome: "exam", background: ["gpa"], crossValidate: false };
const from = (start) =>
  events.map((event) => ({ ...event, time: new Date(Date.parse(start) + event.time * 86_400_000) }));

it("predicts for students who had no outcome, even in a level of their own", () => {
  const students = roster.map((row, s) =>
    s < 3 ? { ...row, exam: null, campus: "closed" } : { ...row, campus: "AB"[s % 2] },
  );
  const found = searchVariables(events, {
    ...options,
    ...TERM,
    roster: students,
    background: ["gpa", "campus"],
  });
  expect(predictOutcome(found, events, students).filter(Number.isFinite)).toHaveLength(200);
  expect(found.notes.map(({ code }) => code)).not.toContain("unmatched-ids");
});

it("takes another term by either of its dates, and refuses the old term's", () => {
  const spring = { start: "2024-01-08", cutoff: "2024-03-04" };
  const found = searchVariables(from(spring.start), { ...options, ...spring });
  const expected = predictOutcome(found, from(spring.start), roster);
  const fall = from("2024-09-02");
  expect(predictOutcome(found, fall, roster, { start: "2024-09-02" })).toEqual(expected);
  expect(predictOutcome(found, fall, roster, { cutoff: "2024-10-28" })).toEqual(expected);
  expectRefusal(() => predictOutcome(found, fall, roster, spring), "invalid-option", "no event");
  expectRefusal(
    () => predictOutcome(found, from(spring.start), roster, { cutoff: "2024-04-01" }),
    "invalid-option",
    "84 days",
  );
});

it("finds an outcome that depends on what students receive", () => {
  const random = createRandom(1, "received");
  const log = events.map((event) => ({
    ...event,
    recipient: event.type === "reply" ? roster[Math.floor(200 * random.uniform())].student : null,
  }));
  const students = roster.map((row) => ({
    ...row,
    exam:
      log.filter(({ recipient, time }) => recipient === row.student && time < 56).length + random.normal(),
  }));
  const search = (given, more) =>
    searchVariables(given, { ...options, ...TERM, roster: students, ...more }).variables;
  expect(Object.values(search(log))).toEqual(["received(count())"]);
  expect(search(log, { columns: ["type"] })).toEqual({});
  expect(search(log.map((event) => ({ ...event, recipient: "forum" })))).toEqual({});
});
