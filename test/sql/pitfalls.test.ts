import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { createMoments, moments, toRows } from "../../src/data/index.ts";
import {
  countsSql,
  expandCounts,
  mergeMoments,
  momentsFromSql,
  momentsSql,
  sampleSql,
  sequencesSql,
  toSql,
} from "../../src/io/sql/index.ts";
import { deepFreeze, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { expectSameMoments } from "./reduction-suite.ts";

const write = (variables, options = {}, target = {}) =>
  toSql({ variables, ...options }, { dialect: "duckdb", events: "log", roster: "roster", ...target });
const count = { n: "count()" };

describe("toSql refuses by name", () => {
  it.each([
    ["syntax", "bad", { bad: "count(" }],
    ["invalid-formula", "day()", { bad: "day()" }],
    ["wrong-type", "must be a number", { bad: "mean(type)" }, {}, { types: { events: { type: "text" } } }],
    ["wrong-type", "must be text", { bad: "mean(x + wordCount(x))" }],
    ["invalid-formula", "gpa", { bad: "gpa" }, {}, { roster: undefined }],
    ["unknown-option", "cutoff", count, { cutof: 1 }],
    ["unknown-option", "dialect", count, {}, { dialekt: "spark" }],
    ["invalid-option", "mysql", count, {}, { dialect: "mysql" }],
    ["invalid-option", "events", count, {}, { events: undefined }],
    ["invalid-option", "roster", count, {}, { roster: [{ student: "a" }] }],
    ["invalid-option", "types.events.x", count, {}, { types: { events: { x: "float" } } }],
    ["invalid-option", "Mars/Base", count, { zone: "Mars/Base" }],
    ["invalid-option", "2024-02-30", count, { cutoff: "2024-02-30" }],
    ["invalid-option", "before the start", count, { start: "2024-02-02", cutoff: "2024-01-01" }],
    ["invalid-option", "Give a cutoff", {}, { outcomes: count }],
    ["invalid-option", "Give a roster", count, { start: { column: "joined" } }, { roster: undefined }],
    ["ambiguous-data", "timeUnit", count, { cutoff: 5 }],
    ["ambiguous-data", "timeUnit", { n: "streak()" }, {}, { types: { events: { time: "number" } } }],
    ["duplicate-name", "student", { student: "count()" }],
    ["duplicate-name", "DuckDB", { posts: "count()", Posts: "count()" }],
    ["unsupported", "CET", count, { zone: "CET" }],
    ["unsupported", "63 bytes", { ["学".repeat(22)]: "count()" }, {}, { dialect: "postgres" }],
    ["unsupported", "null character", { n: 'count(x == "\\u0000")' }],
    ["unsupported", "surrogate", { "\ud800": "count()" }],
    ["unsupported", "empty name", { "": "count()" }],
    ["unsupported", "ilp_1", { n: "sum(ilp_1)" }],
    ["unsupported", "as a variable", { ["$" + "{x}"]: "count()" }, {}, { dialect: "spark" }],
    [
      "limit-exceeded",
      "Spark SQL",
      { n: `sum(${"next(-".repeat(30)}x${")".repeat(31)}` },
      {},
      { dialect: "spark" },
    ],
  ])("%s: %s", (code, mention, ...input) => expectRefusal(() => write(...input), code, mention));
});

it("reads the log's values once, however many formulas there are", () => {
  const many = Object.fromEntries(
    Array.from({ length: 200 }, (_, i) => [`v${i}`, `mean(gapMinutes(), value > ${i})`]),
  );
  const query = write(many, { start: "2024-01-01", cutoff: "2024-03-01" });
  expect([/"value" AS/g, / lag\(/g].map((pattern) => query.match(pattern).length)).toEqual([1, 1]);
  // The other mention lists the distinct ids.
  expect(query.match(/FROM "log"/g).length).toBe(2);
});

it("Size: a query grows in step with the depth of its formula", () => {
  const lengthAt = (depth) =>
    write({ n: `sum(${"log1p(1 / ".repeat(depth)}x${")".repeat(depth + 1)}` }).length;
  expect(lengthAt(30)).toBeLessThan(2 * lengthAt(15));
});

it("Purity: frozen inputs work, and give the same query each time", () => {
  const input = deepFreeze([
    { variables: { n: "min(day())" } },
    { dialect: "spark", events: ["lms", "log"], types: { events: { x: "text" } } },
  ]);
  expect(toSql(...input)).toBe(toSql(...input));
  expect(toSql(...input)).toMatch("`lms`.`log`");
});

it("Malformed input: the other queries check their options and results", () => {
  const on = { dialect: "postgres", table: "t" };
  expectRefusal(() => momentsSql({ columns: [] }, on), "invalid-option", "columns");
  expectRefusal(() => momentsSql({ columns: ["a", "a"] }, on), "duplicate-name");
  expectRefusal(() => momentsSql({ columns: ["a"], missing: "ml" }, on), "invalid-option", "missing");
  expectRefusal(() => countsSql({ columns: ["count"] }, on), "duplicate-name", "count");
  expectRefusal(() => sampleSql({ share: 0 }, on), "invalid-option", "share");
  expectRefusal(() => sequencesSql({ time: "t" }, on), "unknown-option", "time");
  expectRefusal(() => sequencesSql({}, undefined), "invalid-option");
  expectRefusal(() => momentsFromSql([]), "too-few-rows");
  expectRefusal(
    () => momentsFromSql([{ place: 1, name: "a", used: 5, dropped: 0, mean: 0, c1: 1, c2: 0 }]),
    "malformed-data",
    "each row",
  );
  expectRefusal(() => expandCounts([{ a: "x", count: 1.5 }]), "invalid-value", "row 1");
  expectRefusal(() => expandCounts([{ a: "x", count: 1e12 }]), "limit-exceeded");
});

it("expandCounts repeats each row", () => {
  const rows = toRows(expandCounts({ a: ["x", "y", null], n: [2, 0, 1] }, { count: "n" }));
  expect(rows).toEqual([{ a: "x" }, { a: "x" }, { a: null }]);
});

describe("mergeMoments", () => {
  it("equals the moments of all the rows, for any split and order of columns", () => {
    const sizes = fc.array(fc.integer({ min: 2, max: 30 }), { minLength: 1, maxLength: 6 });
    const property = fc.property(sizes, fc.nat(), (counts, seed) => {
      const random = createRandom(seed);
      const sites = counts.map((length, site) =>
        Array.from({ length }, () => ({
          x: 10 * site + random.normal(),
          y: random.normal() - site,
          flat: 0.1,
        })),
      );
      const parts = sites.map((rows, site) =>
        moments(rows, { columns: site % 2 ? ["flat", "y", "x"] : ["x", "y", "flat"] }),
      );
      const merged = mergeMoments(deepFreeze(JSON.parse(JSON.stringify(parts))));
      expectSameMoments(merged, moments(sites.flat()));
      expect(merged.covariance[2][2]).toBe(0);
      expectPlainData(merged);
    });
    fc.assert(property, { seed: 1 });
  });

  it("refuses parts that cannot be joined", () => {
    const part = moments({ x: [1, 2, 4] });
    expectRefusal(() => mergeMoments([]), "invalid-option");
    expectRefusal(() => mergeMoments([part, null]), "invalid-option");
    expectRefusal(() => mergeMoments([part, moments({ x: [1, 2], y: [3, 5] })]), "unknown-column", '"y"');
    expectRefusal(
      () => mergeMoments([part, createMoments({ names: ["x"], covariance: [[1]], rows: 9 })]),
      "malformed-data",
      "Part 2",
    );
  });
});
