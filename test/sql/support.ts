import { afterAll, beforeAll, expect } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { toRows } from "../../src/data/index.ts";
import { toSql } from "../../src/io/sql/index.ts";
import { constructVariables } from "../../src/methods/variables/index.ts";
import { expectClose } from "../support/assertions.ts";

/** An engine that is open while this file's tests run. */
export function useEngine(open) {
  const engine = {};
  beforeAll(async () => void Object.assign(engine, await open()));
  afterAll(() => engine.close());
  return engine;
}

export const numbered = (formulas) =>
  Object.fromEntries(formulas.map((formula, index) => [`v${index}`, formula]));

export async function loadCourse(engine, { events, eventTypes, roster, rosterTypes }) {
  await engine.load("log", eventTypes, events);
  if (roster) await engine.load("roster", rosterTypes, roster);
}

export function queryCourse(engine, { roster }, options, target = {}) {
  return engine.query(
    toSql(options, { dialect: engine.dialect, events: "log", roster: roster && "roster", ...target }),
  );
}

function expectCell(actual, expected, label) {
  if (typeof expected === "number") expectClose(actual, expected, 1e-9, label);
  else if (/^\d{4}-.*Z$/.test(expected)) expect(Date.parse(actual), label).toBe(Date.parse(expected));
  else expect(actual, label).toBe(expected);
}

/** Asserts that the query on a loaded course gives what `constructVariables` does, and returns its rows. */
export async function expectAsInMemory(engine, course, options, target = {}) {
  const actual = await queryCourse(engine, course, options, target);
  const table = constructVariables(course.events, { ...options, roster: course.roster });
  const keyOf = (row) => `${row[options.student ?? "student"]} ${row.week}`;
  const found = new Map(actual.map((row) => [keyOf(row), row]));
  expect(actual.length).toBe(table.rows);
  expect(Object.keys(actual[0])).toEqual(table.names);
  for (const row of toRows(table)) {
    for (const [name, formula] of Object.entries({ ...options.variables, ...options.outcomes }))
      expectCell(found.get(keyOf(row))[name], row[name], `${formula} for ${keyOf(row)}`);
  }
  return actual;
}

export const TERM = { start: "2024-03-11", cutoff: "2024-04-08 12:00", zone: "Europe/Berlin", order: "row" };

/** Five weeks around a change of the clocks, with ties, missing cells, strangers and students who do nothing. */
export function randomCourse(seed, size = 900) {
  const random = createRandom(seed);
  const pick = (...choices) => choices[random.below(choices.length)];
  const maybe = (value) => (random.uniform() < 0.15 ? null : value);
  const id = () => `s${Math.floor(24 * random.uniform() ** 3)}`;
  const instant = () =>
    new Date(
      Date.UTC(2024, 2, 9) + random.below(35 * 4) * 21_600_000 + pick(0, 0, 1_800_000, 4_500_250),
    ).toISOString();
  const events = random.shuffle(
    Array.from({ length: size }, (_, row) => ({
      student: id(),
      time: instant(),
      row,
      type: maybe(pick("a", "B", "c", "")),
      note: maybe(pick("a", "b c?", " c\u00a0d\te ", "it's \\ 100%", "\u3000")),
      value: maybe(pick(-2, -0.5, 0, 0, 1, 2.25, 7, Number.NaN)),
      tries: maybe(random.below(4)),
      right: maybe(pick(true, false)),
      late: maybe(pick(0, 1)),
      due: maybe(instant()),
      recipient: maybe(id()),
    })),
  );
  const roster = Array.from({ length: 24 }, (_, s) => ({
    student: `s${26 - s - (s > 12 ? 3 : 0)}`,
    gpa: maybe(random.below(9) / 2),
    track: maybe(pick("a", "x")),
    joined: pick("2024-03-11", "2024-03-14", "2024-03-20"),
    left: maybe(pick("2024-03-19T10:00:00Z", "2024-04-01T00:00:00Z", "2024-05-01T00:00:00Z")),
  }));
  return {
    events,
    roster,
    eventTypes: {
      student: "text",
      time: "timestamptz",
      row: "integer",
      type: "text",
      note: "text",
      value: "float8",
      tries: "integer",
      right: "boolean",
      late: "integer",
      due: "timestamptz",
      recipient: "text",
    },
    rosterTypes: { student: "text", gpa: "float8", track: "text", joined: "date", left: "timestamptz" },
  };
}
