import * as aq from "arquero";
import { describe, expect, it } from "vitest";
import {
  bootstrapGraph,
  column,
  compareGroups,
  constructVariables,
  createGraph,
  createTable,
  deriveColumns,
  estimateEffect,
  filterRows,
  fitMixed,
  fitRegression,
  fitScm,
  fitSem,
  joinTables,
  moments,
  parseCsv,
  pc,
  predictOutcome,
  searchVariables,
  standardVariables,
  toCsv,
  toRows,
} from "../../src/index.ts";
import { expectRefusal } from "../support/assertions.ts";

const range = (count, make) => Array.from({ length: count }, (_, i) => make(i));
/** Uniform on [0, 1), and the same at every run. */
const noise = (i) => Math.abs(Math.sin(12.9898 * i + 1) * 43758.5453) % 1;
const count = (events, options = {}) =>
  column(constructVariables(events, { timeUnit: "days", variables: { n: "count()" }, ...options }), "n");
const eventsOf = (ids) => ids.map((student, i) => ({ student, time: i % 7 }));

describe("labels in formulas", () => {
  const results = { result: ["Pass", "Fail", "PASS", null] };

  it.each([
    'oneOf(result, "pass")',
    'result == "Pass"',
    '"pass" == result',
    'result != "pass"',
    'coalesce(result, "x") == "pass"',
  ])("refuses %s on other spellings", (passed) =>
    expectRefusal(() => deriveColumns(results, { passed }), "ambiguous-data", "only by case"),
  );

  it("takes every spelling listed, and ignores those that were filtered out", () => {
    const passed = deriveColumns(results, { passed: 'oneOf(result, "Pass", "PASS")' });
    expect(column(passed, "passed")).toEqual([true, false, true, null]);
    expect(filterRows(filterRows(results, 'not contains(result, "SS")'), 'result == "Pass"').rows).toBe(1);
  });

  it("shows an invisible character", () => {
    const events = [{ student: "a", time: 1, type: "post\u200b" }];
    expectRefusal(
      () => count(events, { variables: { n: 'count(type == "post")' } }),
      "ambiguous-data",
      "\\u{200b}",
    );
  });
});

describe("ids", () => {
  const ids = range(50, (i) => `José${i}`);
  const damage = {
    "a zero-width space": (id) => `${id}\u200b`,
    "a byte-order mark": (id) => `\ufeff${id}`,
    "UTF-8 read as Latin-1": (id) => Buffer.from(id).toString("latin1"),
    "UTF-8 read as Mac Roman": (id) => id.replace("é", "√©"),
    "a question mark": (id) => id.replace("é", "?"),
    "a lost accent": (id) => id.replace("é", "e"),
    "a decomposed accent": (id) => id.normalize("NFD"),
  };

  it.each(Object.entries(damage))("refuses a few with %s", (_, change) => {
    const events = eventsOf(ids.map((id, i) => (i % 8 === 0 ? change(id) : id)));
    expectRefusal(() => count(events, { roster: { student: ids } }), "unmatched-ids", "José");
    expectRefusal(() => joinTables(events, { student: ids }), "unmatched-ids", "José");
  });

  it("refuses two spellings in a log, unless the roster lists both", () => {
    expectRefusal(() => count(eventsOf(["s1", "S1"])), "ambiguous-data", '"S1"');
    expect(count(eventsOf(["s1", "S1", "S1"]), { roster: { student: ["s1", "S1"] } })).toEqual([1, 2]);
  });

  it.each([
    [["1.23457E+11", "1.23458E+11"]],
    [["123457000000", "123458000000"]],
    [["123456789012345000", "123456789012346000"]],
    [range(12, (i) => 1.2345e18 + 987654321 * i)],
  ])("refuses ids that lost their ends: %j", (lost) => {
    expectRefusal(() => count(eventsOf(lost)), "invalid-value", "lost");
    expectRefusal(
      () => count(parseCsv(`student,time\n${lost.join(",1\n")},1`), { roster: { student: ["a"] } }),
      "invalid-value",
      "lost",
    );
  });

  it("refuses an id that lost letters", () => {
    expectRefusal(() => count(eventsOf(["Jos\ufffd", "Ann"])), "invalid-value", "encoding");
  });

  it("takes long ids that are whole", () => {
    expect(count(eventsOf(["123456789012345678", "123456789012345679", "202400000001"]))).toEqual([1, 1, 1]);
  });

  it("refuses a roster that matches little of its log, but not a part of it", () => {
    const named = (from, size) => range(size, (i) => `s${from + i}`);
    const roster = { student: named(0, 100) };
    expectRefusal(() => count(eventsOf(named(95, 100)), { roster }), "unmatched-ids", "Only 5 ids");
    expectRefusal(() => joinTables(eventsOf(named(95, 100)), roster), "unmatched-ids", "Only 5 ids");
    expect(count(eventsOf(named(10, 2000)), { roster }).filter(Boolean)).toHaveLength(90);
    expect(count(eventsOf([...named(0, 20), "staff"]), { roster }).filter(Boolean)).toHaveLength(20);
  });
});

describe("a category of numbers", () => {
  const table = createTable(
    range(120, (i) => {
      const level = [0, 5, 1, 4][i % 4];
      const ses = level + noise(i);
      return { school: 1000 + (i % 4), ses, math: 2 * ses + 3 * level };
    }).map((row, i) => ({ ...row, math: row.math + 0.001 * noise(i + 500) })),
    { types: { school: "category" } },
  );
  const effect = (data) =>
    estimateEffect(data, { treatment: "ses", outcome: "math", adjustFor: ["school"] }).estimate;

  it("stays one through toRows", () => {
    expect(effect(toRows(table))).toBeCloseTo(2, 2);
    expect(effect(toRows(table).filter((_, i) => i > 6))).toBeCloseTo(2, 2);
  });

  it("is refused in copies of those rows, until its type is given back", () => {
    for (const copy of [JSON.parse(JSON.stringify(toRows(table))), aq.from(toRows(table)).slice(3)]) {
      expectRefusal(() => effect(copy), "ambiguous-data", '"school"');
      expect(effect(createTable(copy, { typesFrom: table }))).toBeCloseTo(2, 2);
    }
  });
});

describe("copied rows", () => {
  const roster = range(80, (i) => ({
    "Student ID": `s${i}`,
    x: Number(noise(i) < 0.5),
    y: Math.round(3 * noise(i + 99)),
  }));
  const twice = [...roster, ...roster];
  const methods = {
    estimateEffect: (data, options?) =>
      estimateEffect(data, { treatment: "x", outcome: "y", adjustFor: [], ...options }),
    fitRegression: (data, options?) => fitRegression(data, "y ~ x", options),
    fitSem: (data, options?) => fitSem(data, "y ~ x", options),
    compareGroups: (data) => compareGroups(data, { outcome: "y", groups: ["x"] }),
    fitScm: (data) => fitScm(data, createGraph({ edges: [["x", "y"]] })),
    moments: (data) => moments(data, { columns: ["x", "y"] }),
    pc: (data) => pc(data, { columns: ["x", "y"] }),
  };

  it.each(Object.entries(methods))("%s refuses a roster pasted twice, but not discrete data", (_, run) => {
    const numbered = twice.map((row, i) => ({ row: i + 1, ...row }));
    for (const data of [twice, parseCsv(toCsv(twice)), numbered, [...twice, ...roster]])
      expectRefusal(() => run(data), "duplicate-name", "pasted twice");
    expect(run(twice.map(({ x, y }) => ({ x, y })))).toBeDefined();
  });

  it("suggests cluster only where there is such an option", () => {
    expectRefusal(() => methods.fitRegression(twice), "duplicate-name", "meant, set cluster");
    expectRefusal(() => methods.pc(twice), "duplicate-name", "meant, add a column");
    expectRefusal(() => fitMixed(twice, "y ~ 1 + (1 | x)"), "duplicate-name", "meant, add a column");
  });

  it("takes copies with cluster, and resamples", () => {
    const once = methods.estimateEffect(roster);
    expect(methods.estimateEffect(twice, { cluster: "Student ID" }).se / once.se).toBeCloseTo(1, 1);
    for (let seed = 1; seed <= 50; seed++) {
      const resample = range(80, (i) => roster[Math.floor(80 * noise(100 * seed + i))]);
      expect(methods.moments(resample).rows).toBe(80);
    }
    const sections = range(100, (i) => ({ section: i % 10, x: noise(i), y: noise(i + 200) }));
    expect(bootstrapGraph(sections, pc, { cluster: "section", replicates: 100 }).notes).not.toContainEqual(
      expect.objectContaining({ code: "replicates-failed" }),
    );
  });

  it("refuses a log exported twice, but not one with many identical events", () => {
    const log = range(600, (i) => ({ student: `s${i % 20}`, time: Math.floor(14 * noise(i)) }));
    expect(count(log)).toEqual(range(20, () => 30));
    expectRefusal(() => count([...log, ...log]), "duplicate-name", "exported twice");
    const numbered = [...log, ...log].map((event, order) => ({ ...event, order }));
    expectRefusal(() => count(createTable(numbered)), "duplicate-name", "exported twice");
  });
});

describe("filterRows and deriveColumns", () => {
  const table = parseCsv("id,track,exam\n007,1,70\n008,2,\n009,2,40", { types: { track: "category" } });

  it("keep types, and count unknown conditions", () => {
    const kept = filterRows(table, "exam < 50");
    expect(toRows(kept)).toEqual([{ id: "009", track: "2", exam: 40 }]);
    expect(kept.notes).toMatchObject([{ code: "rows-dropped" }]);
    const derived = deriveColumns(table, { exam: "exam / 10", high: "exam > 5", group: "track" });
    expect(toRows(derived)[0]).toEqual({ id: "007", track: "1", exam: 7, high: true, group: "1" });
    expect(derived.columns.at(-1).type).toBe("category");
  });

  it("refuse what is no condition", () => {
    expectRefusal(() => filterRows(table, "exam"), "wrong-type", "condition");
    expectRefusal(() => filterRows(table, "count() > 1"), "invalid-formula", "count");
  });
});

describe("keys of several columns", () => {
  const student = ["term", "student"];
  const roster = { term: ["a", "b", "a|b", "a"], student: ["1", "1", "c", "b|c"] };
  const events = {
    term: ["b", "b", "a", "a|b"],
    student: ["1", "1", "b|c", "c"],
    recipient: [null, null, "1", "1"],
    time: [1, 2, 3, 4],
  };

  it("join tables", () => {
    const joined = joinTables(
      events,
      { t: roster.term, s: roster.student, x: [1, 2, 3, 4] },
      { on: student, otherOn: ["t", "s"] },
    );
    expect(column(joined, "x")).toEqual([2, 2, 4, 3]);
    expectRefusal(
      () => joinTables(events, roster, { on: student, otherOn: "term" }),
      "invalid-option",
      "equally",
    );
  });

  it("join a log to its roster", () => {
    const variables = { n: "count() + 10 * received(count())" };
    expect(count(events, { roster, student, variables })).toEqual([10, 2, 1, 1]);
    expect(count(events, { student })).toEqual([1, 1, 2]);
  });

  it("serve a search and its saved model", () => {
    const people = range(80, (i) => ({ term: i % 2, student: i >> 1, exam: 1 + (i % 7) + noise(i) }));
    const log = people.flatMap(({ term, student }, i) =>
      range(1 + (i % 7), (j) => ({ term, student, time: 9 * noise(10 * i + j) })),
    );
    const options = { roster: people, student, timeUnit: "days" };
    expect(Object.values(standardVariables(log, options)).join()).not.toContain("term");
    const found = JSON.parse(
      JSON.stringify(searchVariables(log, { ...options, outcome: "exam", crossValidate: false })),
    );
    const errors = predictOutcome(found, log, people).map((value, i) => Math.abs(value - people[i].exam));
    expect(Math.max(...errors)).toBeLessThan(1);
  });
});

it("refuses a log that runs over more terms than its roster", () => {
  const roster = Array.from({ length: 20 }, (_, i) => ({
    student: `s${i}`,
    term: "fall",
    type: "full-time",
  }));
  const events = [...roster, { student: "s1", term: "spring" }].map(({ student, term }) => ({
    student,
    term,
    type: "view",
  }));
  const count = (student) =>
    column(constructVariables(events, { roster, student, variables: { n: "count()" } }), "n");
  expectRefusal(() => count("student"), "ambiguous-data", '"term"', '"spring"');
  expect(count(["term", "student"])).toEqual(Array(20).fill(1));
});
