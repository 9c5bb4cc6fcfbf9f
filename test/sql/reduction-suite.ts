import { createHash } from "node:crypto";
import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { moments } from "../../src/data/index.ts";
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
import { fitBkt } from "../../src/methods/bkt/index.ts";
import { bdeuScore, ges, pc } from "../../src/methods/discovery/index.ts";
import { gSquare } from "../../src/methods/independence/index.ts";
import { constructVariables } from "../../src/methods/variables/index.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { loadCourse, randomCourse, TERM } from "./support.ts";

export function expectSameMoments(actual, expected, tolerance = 1e-11) {
  expect([actual.names, actual.rows]).toEqual([expected.names, expected.rows]);
  expectClose(actual.means, expected.means, 1e-12);
  expectClose(actual.covariance, expected.covariance, tolerance);
}

function tutorLog() {
  const random = createRandom(5);
  const rows = Array.from({ length: 1500 }, (_, i) => ({
    student: i % 100,
    item: i,
    order: Math.floor(i / 100),
    attempt: 1,
    skill: ["add", "it's", "add~~it's", "add~~add", null][random.below(5)],
    correct: Number(random.uniform() < 0.3 + i / 2500),
  }));
  const retries = rows.filter(({ correct }) => !correct).map((row) => ({ ...row, attempt: 2, correct: 1 }));
  return random.shuffle([...rows, ...retries]);
}

/** Moments, counts, sequences and samples on any engine. */
export function reductionSuite(engine) {
  const on = (table) => ({ dialect: engine.dialect, table });
  const momentsOf = async (options, table) =>
    momentsFromSql(await engine.query(momentsSql(options, on(table))));

  describe("momentsSql", () => {
    const random = createRandom(1);
    const rows = Array.from({ length: 400 }, (_, i) => {
      const x = random.normal();
      return {
        x,
        "far away": 1e9 + x + random.normal(),
        place: i % 2 === 0,
        big: 2_000_000_000 - i,
        flat: 0.1,
        gappy: i % 7 ? x * x : null,
      };
    });
    const types = {
      x: "float8",
      "far away": "float8",
      place: "boolean",
      big: "integer",
      flat: "float8",
      gappy: "float8",
    };
    const columns = Object.keys(types);

    it("Units: equals the moments of the rows, with a mean of 1e9 too, and merges across partitions", async () => {
      await engine.load("people", types, rows);
      const found = await momentsOf({ columns, missing: "drop" }, "people");
      expectSameMoments(found, moments(rows, { missing: "drop" }));
      expect(found.covariance[4]).toEqual([0, 0, 0, 0, 0, 0].map((zero) => expect.closeTo(zero, 300)));
      expect(found.notes[0].message).toMatch("58 rows");
      expectPlainData(found);
      const part = (test) =>
        momentsOf({ columns, missing: "drop" }, { query: `SELECT * FROM people WHERE ${test}` });
      expectSameMoments(mergeMoments([await part("x < 1"), await part("x >= 1")]), found, 1e-6);
    });

    it("stops at a missing cell, and refuses too few rows", async () => {
      await engine.load("people", types, rows.slice(0, 2));
      await expect(momentsOf({ columns }, "people")).rejects.toThrow(/gappy. has a missing cell/);
      const result = await engine.query(momentsSql({ columns, missing: "drop" }, on("people")));
      expectRefusal(() => momentsFromSql(result), "too-few-rows");
    });

    it("takes more columns than one row could hold the covariances of", async () => {
      const names = Array.from({ length: 60 }, (_, i) => `c${i}`);
      const wide = Array.from({ length: 80 }, () =>
        Object.fromEntries(names.map((name) => [name, random.normal()])),
      );
      await engine.load("wide", Object.fromEntries(names.map((name) => [name, "float8"])), wide);
      expectSameMoments(await momentsOf({ columns: names }, "wide"), moments(wide));
    });

    it("goes from events to moments in one query", async () => {
      const course = randomCourse(2);
      await loadCourse(engine, course);
      const options = { ...TERM, variables: { events: "count()", level: "mean(value)" } };
      const query = toSql(options, { dialect: engine.dialect, events: "log", roster: "roster" });
      const wanted = { columns: ["gpa", "events", "level"], missing: "drop" };
      expectSameMoments(
        await momentsOf(wanted, { query }),
        moments(constructVariables(course.events, { ...options, roster: course.roster }), wanted),
      );
    });
  });

  it("countsSql gives the tests, scores and graphs of the rows", async () => {
    const random = createRandom(2);
    const rows = Array.from({ length: 2000 }, (_, i) => {
      const [a, b] = [random.below(3), random.uniform() < 0.5];
      const c = random.uniform() < 0.1 + 0.2 * a + 0.4 * b ? "pass" : "fail";
      return { a: "xyz"[a], b, c, d: i % 50 === 0 ? "" : random.uniform() < 0.8 ? c : "other" };
    });
    await engine.load("people", { a: "text", b: "boolean", c: "text", d: "text" }, rows);
    const counts = await engine.query(countsSql({ columns: ["a", "b", "c", "d"] }, on("people")));
    expect(counts.length).toBeLessThanOrEqual(36);
    const table = expandCounts(counts);
    const [found, expected] = [table, rows].map((data) => ({
      test: gSquare(data, { missing: "perTest" }).run("a", "d", ["c"]),
      pc: pc(data, { missing: "perTest" }).graph,
      ges: ges(bdeuScore(data, { missing: "drop" })),
    }));
    expect([found.pc, found.ges.graph]).toEqual([expected.pc, expected.ges.graph]);
    expect(found.pc.edges.length).toBe(3);
    expectClose(
      [found.test.statistic, found.test.rows, found.ges.score],
      [expected.test.statistic, 1960, expected.ges.score],
    );
  });

  describe("sequencesSql", () => {
    const log = tutorLog();
    const types = {
      student: "integer",
      item: "integer",
      order: "integer",
      attempt: "integer",
      skill: "text",
      correct: "integer",
    };
    const sequences = (options) => engine.query(sequencesSql(options, on("answers")));

    it.each([{}, { order: "text", correct: "boolean" }])(
      "gives the model that the log does, with types %j",
      async (changed) => {
        await engine.load("answers", { ...types, ...changed }, log);
        expect(fitBkt(await sequences({ attempt: "attempt" })).skills).toEqual(fitBkt(log).skills);
      },
    );

    it("orders by several columns, and reads other codes", async () => {
      const rows = [
        ["2024-01-02", 1, "HINT"],
        ["2024-01-01", 2, "OK"],
        ["2024-01-01", 1, "BAD"],
        [null, 1, "OK"],
      ].map(([at, n, correct]) => ({ student: "s", skill: "k", at, n, correct }));
      await engine.load(
        "answers",
        { student: "text", skill: "text", at: "timestamp", n: "integer", correct: "text" },
        rows,
      );
      const options = {
        order: ["at", "n"],
        answerCodes: { right: ["OK"], wrong: ["BAD", "HINT"] },
        missing: "drop",
      };
      expect(await sequences(options)).toEqual([{ skill: "k", answers: "010", count: 1 }]);
      await expect(sequences({ ...options, order: "at" })).rejects.toThrow("tells them apart");
      await expect(sequences({ ...options, missing: "error" })).rejects.toThrow("missing cell");
      await expect(sequences({ ...options, answerCodes: undefined })).rejects.toThrow(
        "neither right nor wrong",
      );
    });

    it("stops at an attempt column that runs on across items", async () => {
      await engine.load("answers", types, log);
      await expect(sequences({ attempt: "order" })).rejects.toThrow("keeps rising");
    });
  });

  it("Seeds: sampleSql keeps the students whose hash is low, whatever the type of their ids", async () => {
    const rows = Array.from({ length: 1000 }, (_, student) => ({ student }));
    const samples = [];
    for (const [seed, type] of [
      [1, "integer"],
      [1, "float8"],
      ["11", "text"],
    ]) {
      await engine.load("people", { student: type }, rows);
      const found = await engine.query(sampleSql({ share: 0.25, seed }, on("people")));
      const isLow = ({ student }) => createHash("md5").update(`"${seed}":${student}`).digest()[0] < 64;
      samples.push(found.map(({ student }) => Number(student)).sort((a, b) => a - b));
      expect(samples.at(-1)).toEqual(rows.filter(isLow).map(({ student }) => student));
    }
    expect(samples[2]).not.toEqual(samples[0]);
  });
}
