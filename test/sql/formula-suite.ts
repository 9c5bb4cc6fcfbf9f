import { describe, expect, it } from "vitest";
import { toSql } from "../../src/io/sql/index.ts";
import { randomFormulas } from "./random-formulas.ts";
import { expectAsInMemory, loadCourse, numbered, queryCourse, randomCourse, TERM } from "./support.ts";

const CLOCK = [
  "count()",
  "min(day())",
  "min(daysLeft())",
  "sum(hour())",
  "sum(weekday())",
  "distinct(date())",
  "max(gapMinutes())",
  "streak()",
  "weeklyTrend()",
  "sessions(30)",
];

const small = (events, eventTypes, ids) => ({
  events,
  eventTypes: { student: "text", ...eventTypes },
  roster: ids?.map((student) => ({ student })),
  rosterTypes: { student: "text" },
});

/** What every engine must compute as the in-memory evaluator does. */
export function formulaSuite(engine) {
  const agree = async (course, options, target = {}) => {
    await loadCourse(engine, course);
    return expectAsInMemory(engine, course, options, target);
  };
  const stops = async (course, options, message) => {
    await loadCourse(engine, course);
    await expect(queryCourse(engine, course, options)).rejects.toThrow(message);
  };

  describe("toSql", () => {
    it.each([0, 1, 2, 3, 4, 5, 6, 7, 8, 9])("30 random formulas, with no types stated: seed %i", (seed) =>
      agree(randomCourse(seed), {
        ...TERM,
        zone: seed % 2 ? "UTC" : TERM.zone,
        variables: numbered(randomFormulas(seed, 30)),
      }),
    );

    it("needs no roster, start or cutoff", () =>
      agree(
        { ...randomCourse(1), roster: undefined },
        { zone: "Asia/Kathmandu", variables: numbered(CLOCK) },
      ));

    it("needs no times where no formula does", () =>
      agree(
        small(
          [
            { student: "a", x: 2 },
            { student: "a", x: 10 },
            { student: "a", x: 9 },
          ],
          { x: "integer" },
        ),
        { variables: { middle: "median(x)" } },
      ));

    it("gives each student a start and cutoff, and builds outcomes after it", () =>
      agree(randomCourse(2), {
        ...TERM,
        start: { column: "joined" },
        cutoff: { column: "left", atMost: "2024-04-05" },
        variables: numbered([...CLOCK, 'left - joined > 10 and joined < "2024-03-15"']),
        outcomes: {
          back: "count() > 0",
          wait: "min(day())",
          rest: "min(daysLeft())",
          trend: "weeklyTrend()",
          heard: "received(count())",
        },
      }));

    it("gives a row per student and week", () =>
      agree(randomCourse(3), {
        ...TERM,
        per: "week",
        cutoff: { column: "left", atMost: "2024-04-09" },
        start: { column: "joined" },
        variables: numbered([...CLOCK, "week * sum(week)", "last(previous(type))", "received(count())"]),
      }));

    it("standardizes and bins, merging the bins that ties leave empty", () =>
      agree(randomCourse(4), {
        ...TERM,
        variables: numbered([
          "standardize(mean(value))",
          "standardize(count(), 30, 7)",
          "bin(count(), 4)",
          "bin(gpa, 10)",
          "bin(max(tries), 3)",
          "bin(count() > 0, 2)",
          "bin(min(value), 5)",
          "received(standardize(count()))",
        ]),
      }));

    it("gives null, never an error, for arithmetic that is undefined", () =>
      agree(randomCourse(5), {
        ...TERM,
        variables: numbered([
          ...[
            "1 / 0",
            "0 / 0",
            "log(0)",
            "sqrt(-1)",
            "log1p(-1)",
            "0 ^ -1",
            "0 ^ 0",
            "(-8) ^ 0.5",
            "(-2) ^ 3",
            "10 ^ 400",
            "0.5 ^ 4000",
            "7 / 2",
            "floor(1e30)",
            "floor(-0.5)",
          ],
          ...[
            "log1p(1e-20) * 1e20",
            "null",
            "isMissing(null + 1)",
            "null ? 1 : 2",
            "false and null",
            "true or null",
            "count(null)",
            "mean(null)",
            "distinct(null)",
            "last(null)",
          ],
          ...[
            "1 / sd(0.1)",
            "mean(0.1) == 0.1",
            "entropy(1) == 0",
            "distinct(0 * value)",
            "max(not right)",
            "sum(value ^ 400, value < 7) > 0",
            "sum(value ^ -1)",
          ],
        ]),
      }));

    it.each(["timestamp", "text"])(
      "reads %s with no offset in the zone, also where clocks change",
      (type) => {
        const times = [
          "03-31 01:59:59",
          "03-31 02:30:00",
          "03-31 03:00:00",
          "10-27 01:59:00",
          "10-27 02:30:00",
          "10-27 03:00:00",
          "03-10 02:30:00",
          "11-03 01:30:00.25",
        ];
        const events = times.map((time, index) => ({ student: `s${index}`, time: `2024-${time}` }));
        if (type === "text")
          events.push(
            { student: "z", time: "2024-06-01T23:30:00-04:00" },
            { student: "z", time: "2024-06-01T10:00:00Z" },
            { student: "z", time: "2024-06-03" },
          );
        return agree(small(events, { time: type }), {
          zone: "Europe/Berlin",
          variables: numbered(["min(day()) * 86400", "sum(hour())", "max(date())"]),
        });
      },
    );

    it.each([
      ["days", 1 / 48, "float8"],
      ["seconds", 1800, "integer"],
      ["milliseconds", 1_800_000, "bigint"],
    ])("reads times in %s", (timeUnit, step, type) => {
      const events = Array.from({ length: 200 }, (_, i) => ({
        student: `s${i % 3}`,
        time: Math.floor(i * i * 0.05 - 90) * step,
      }));
      return agree(small(events, { time: type }), {
        timeUnit,
        zone: "America/St_Johns",
        cutoff: 1500 * step,
        variables: numbered([...CLOCK, "max(time)"]),
      });
    });

    it("compares ids and constants as text, whatever their stored types", () => {
      const events = [7, 7, 100, 12345678, 0].map((id) => ({
        student: id,
        section: id,
        code: String(id),
        half: id / 2,
      }));
      const course = {
        ...small(events, { student: "float8", section: "decimal(12, 2)", code: "text", half: "float8" }, [
          "0",
          "7",
          "8",
          "100",
          "12345678",
        ]),
      };
      return agree(course, {
        variables: numbered([
          "count()",
          'count(section == "100")',
          "count(code == 7)",
          'count(half == "3.5")',
        ]),
      });
    });

    it("passes a column through in its stored type", () =>
      agree(randomCourse(6), {
        ...TERM,
        variables: numbered([
          "first(value)",
          "last(type)",
          "first(right)",
          "last(due)",
          "coalesce(first(tries), null)",
          "gpa",
          "distinct(value)",
          "count(isMissing(type))",
        ]),
      }));

    it("takes stated types, and finds the table of a name that both have", () => {
      const course = randomCourse(7);
      const both = {
        ...course,
        roster: course.roster.map((row) => ({ ...row, value: 100 })),
        rosterTypes: { ...course.rosterTypes, value: "integer" },
      };
      const types = { events: { value: "number", due: "time" }, roster: { left: "time" } };
      return agree(
        both,
        { ...TERM, variables: numbered(["sum(value) + value", "min(due)", "mean(left - due)"]) },
        { types },
      );
    });

    it("without order, sorts ties by the columns that each formula reads", async () => {
      const events = [
        ["b", 1],
        ["a", 3],
        ["B", 2],
        [null, 0],
        ["a", 3],
        ["a", 3],
      ].map(([type, x]) => ({ student: "s", time: 5, type, x }));
      const course = small(events, { time: "integer", type: "text", x: "integer" });
      await loadCourse(engine, course);
      const variables = numbered([
        "first(type)",
        "last(x)",
        'first(x, type != "z")',
        "sum(previous(previous(x)))",
        "last(previous(x))",
      ]);
      expect(await queryCourse(engine, course, { timeUnit: "days", variables })).toEqual([
        { student: "s", v0: "B", v1: 3, v2: 1, v3: 6, v4: 3 },
      ]);
    });

    it("Names are opaque: quotes, backslashes, dots and comment marks in names and values", async () => {
      const names = [
        "__proto__",
        "time on task",
        "6/4.5",
        "a\"b'c`d",
        "x\\",
        "-- /* ;",
        "näme 学",
        "select",
        "$1 ?:x",
      ];
      const texts = [
        "it's",
        "\\",
        "\\'",
        'a"b',
        "$" + "{env:HOME}",
        "%_",
        "ilp_1 ilp_9",
        "line\nbreak",
        "😀",
        "$&",
      ];
      const events = texts.map((text, index) =>
        Object.fromEntries([
          ["who?", "s"],
          ...names.map((name) => [name, index % 3 === 0 ? texts[0] : text]),
        ]),
      );
      events.push(
        ...texts.map((text) => Object.fromEntries([["who?", "t"], ...names.map((name) => [name, text])])),
      );
      const table = engine.dialect === "spark" ? "order" : "a.\"b\" 'c'";
      await engine.load(
        table,
        Object.fromEntries(Object.keys(events[0]).map((name) => [name, "text"])),
        events,
      );
      const formulaFor = (name) =>
        texts
          .map(
            (text, index) => `${2 ** index} * count(col(${JSON.stringify(name)}) == ${JSON.stringify(text)})`,
          )
          .join(" + ");
      const variables = Object.fromEntries(names.map((name) => [name, formulaFor(name)]));
      await expectAsInMemory(engine, { events }, { student: "who?", variables }, { events: table });
    });

    it("gives zeros and nulls for an empty log", async () => {
      const course = small([], { time: "timestamptz", x: "float8" }, ["a"]);
      await loadCourse(engine, course);
      const variables = numbered(["count()", "sum(x)", "mean(x)", "streak()", "min(day())"]);
      expect(await queryCourse(engine, course, { variables })).toEqual([
        { student: "a", v0: 0, v1: 0, v2: null, v3: 0, v4: null },
      ]);
    });

    it("runs deeply nested and long formulas", () => {
      const nest = (opening, depth, inner) => opening.repeat(depth) + inner + ")".repeat(depth);
      const variables = {
        deep: nest("log1p(", 10, `mean(${nest("sqrt(", 11, "value")})`),
        chain: `last(${nest("next(-", 4, "tries")})`,
        long: `${"count() * 2 + ".repeat(60)} 1`,
      };
      return agree(randomCourse(8, 100), { order: "row", variables });
    });

    it("reads a query in place of a table", async () => {
      await loadCourse(engine, randomCourse(9));
      const events = { query: "SELECT * FROM log WHERE student = 's1' -- one student" };
      const rows = await engine.query(
        toSql({ variables: { any: "count() > 0" } }, { dialect: engine.dialect, events }),
      );
      expect(rows).toEqual([{ student: "s1", any: true }]);
    });
  });

  describe("the query stops, as constructVariables does, at", () => {
    const types = { time: "integer", x: "float8" };
    const good = { student: "a", time: 1, x: 1 };
    const options = { timeUnit: "days", variables: { total: "sum(x)" } };

    it.each(["student", "time"])("Missing cells: no %s, unless told to drop it", async (name) => {
      for (const ids of [undefined, ["a"]]) {
        const course = small([good, { ...good, [name]: null }], types, ids);
        await stops(course, options, new RegExp(`${name}. has a missing cell`));
        await expectAsInMemory(engine, course, { ...options, missing: "drop" });
      }
    });
    it("Malformed input: an infinity", () =>
      stops(small([{ ...good, x: Infinity }], types), options, "infinite value"));
    it("a variable with the name of a roster column", () =>
      stops(randomCourse(1, 50), { variables: { gpa: "count()" } }, /ambiguous/i));
    it("a student listed twice", () => stops(small([good], types, ["a", "a"]), options, "roster repeats a"));
    it("ids that differ by leading zeros", () =>
      stops(small([{ ...good, student: "007" }], types, ["7"]), options, "leading zeros"));
    it("a log that matches nobody", () =>
      stops(small([good], types, [..."bcdefghijk"]), options, "is on the roster"));
    it("a condition that is not 0 or 1", () =>
      stops(small([{ ...good, x: 2 }], types), { variables: { n: "count(x)" } }, "used as a condition"));
    it("Constant columns: nothing to standardize", () =>
      stops(small([good], types), { variables: { z: "standardize(count())" } }, "values that vary"));
    it("numeric times with no unit", () =>
      stops(small([good], types), { variables: { n: "streak()" } }, /cast|conver/i));
    it("times used as numbers", () =>
      stops(
        randomCourse(1, 50),
        { variables: { n: "mean(due)" } },
        /cast|conver|invalid input|used as numbers/i,
      ));
  });

  describe("calendars and stray times", () => {
    const run = async (times, variables, options = {}) => {
      await engine.load(
        "daily",
        { student: "text", time: "text" },
        times.map((time) => ({ student: "a", time })),
      );
      return engine.query(toSql({ variables, ...options }, { dialect: engine.dialect, events: "daily" }));
    };
    const daily = (first, clock) =>
      Array.from(
        { length: 28 },
        (_, day) => new Date(Date.parse(first) + day * 864e5).toISOString().slice(0, 11) + clock,
      );

    it.each([
      ["America/Chicago", "2024-02-26", "00:30"],
      ["America/Santiago", "2024-09-08", "00:30"],
    ])("counts calendar weeks in %s", async (zone, first, clock) => {
      const rows = await run(
        daily(first, clock),
        { n: "count()", last: "max(floor(day()))" },
        { zone, per: "week" },
      );
      expect(rows.map(({ n, last }) => [n, last])).toEqual(Array(4).fill([7, 6]));
    });

    it("passes over an early stray, and refuses to measure up to a late one", async () => {
      const times = daily("2024-01-08", "12:00");
      const variables = { early: "count(0 <= day() < 14)" };
      for (const options of [{}, { cutoff: "2024-03-01" }])
        expect((await run([...times, "1970-01-01"], variables, options))[0].early).toBe(14);
      await expect(run([...times, "2099-01-01"], { left: "min(daysLeft())" })).rejects.toThrow("long after");
    });

    it("needs a zone for the days of times with an offset", async () => {
      const times = ["2024-05-01T15:00:00-07:00", "2024-05-01T19:00:00-07:00"];
      await expect(run(times, { days: "distinct(date())" })).rejects.toThrow("Set zone");
    });
  });
}
