import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { column, createTable, joinTables, toRows } from "../../src/data/index.ts";
import { numberColumn, takeRows, withColumns } from "../../src/data/table/build.ts";
import { keepComplete } from "../../src/data/table/missing.ts";
import { columnNames, hasColumn, readColumn, readLabels, readNumbers } from "../../src/data/table/read.ts";
import { expectRefusal } from "../support/assertions.ts";

const typeOf = (cells, name = "x") => readColumn({ [name]: cells }, name).type;

describe("createTable", () => {
  it("gives one table for rows and for columns", () => {
    const rows = [
      { id: "007", mark: 1.5, passed: true, at: "2024-03-01T10:00:00.000Z" },
      { id: "a", mark: null, passed: false, at: null },
    ];
    const columns = {
      id: ["007", "a"],
      mark: Float32Array.of(1.5, Number.NaN),
      passed: [true, false],
      at: [new Date("2024-03-01T10:00Z"), undefined],
    };
    expect(toRows(createTable(rows))).toEqual(rows);
    expect(createTable(columns)).toEqual(createTable(rows));
  });

  it("infers types from values and from their text", () => {
    expect(
      [["1", "2.5", "NA"], [1n, 2n], ["TRUE", "false"], ["2024-01-31"], ["yes", "no"], ["007", "8"]].map(
        (cells) => typeOf(cells),
      ),
    ).toEqual(["number", "number", "boolean", "time", "category", "category"]);
    expect(typeOf(Array.from({ length: 200 }, (_, i) => `post ${i}`))).toBe("text");
    expect(typeOf(["K", "K", "1", "2", "3", "K"])).toBe("category");
  });

  it("keeps ids apart that would be one number", () => {
    expect(column({ x: [2n ** 60n, 2n ** 60n + 1n] }, "x")).toEqual([
      "1152921504606846976",
      "1152921504606846977",
    ]);
    expect(column({ item: ["1.1", "1.10"] }, "item")).toEqual(["1.1", "1.10"]);
    expect(column({ student: [1, 2, "guest"] }, "student")).toEqual(["1", "2", "guest"]);
  });

  it("takes in keys that the first row lacks", () => {
    const rows = [{ a: 1 }, { a: 2, constructor: 5 }];
    expect(columnNames(rows)).toEqual(["a", "constructor"]);
    expect(column(rows, "constructor")).toEqual([null, 5]);
  });

  it("reads an array of skills as one cell", () => {
    expect(column([{ skill: ["a", "b"] }, { skill: [] }, { skill: "c" }], "skill")).toEqual([
      "a~~b",
      null,
      "c",
    ]);
  });

  it("selects and converts columns", () => {
    const table = createTable(
      { a: [1], b: ["007"], c: [{}] },
      { columns: ["b", "a"], types: { a: "category", b: "number" } },
    );
    expect(toRows(table)).toEqual([{ b: 7, a: "1" }]);
  });

  it("finds a column in another letter case only if just one fits", () => {
    expect(column({ " Final  Exam": [1] }, "final exam")).toEqual([1]);
    expect(hasColumn({ Exam: [1], EXAM: [2] }, "exam")).toBe(false);
    expect(column({ Exam: [1], exam: [2] }, "exam")).toEqual([2]);
  });

  it("refuses what is no data, naming the remedy", () => {
    expectRefusal(() => createTable("a,b\n1,2"), "malformed-data", "parseCsv");
    for (const data of [null, 3, new Map(), Promise.resolve(), [[1, 2]], [{ a: 1 }, null], { a: 1 }]) {
      expectRefusal(() => createTable(data), "malformed-data");
    }
    expectRefusal(() => createTable([{ a: { b: 1 } }]), "invalid-value", '"a"', "row 1");
    expectRefusal(() => createTable([{ a: new Date(Number.NaN) }]), "invalid-value");
    expectRefusal(() => createTable({ a: [1] }, { types: { a: "time" } }), "wrong-type", "timeUnit");
    expectRefusal(() => createTable({ a: [1] }, { type: {} }), "unknown-option", "types");
    expectRefusal(
      () => toRows(JSON.parse(JSON.stringify(createTable({ a: [1] })))),
      "malformed-data",
      "toRows",
    );
  });

  it("refuses more columns than its limit", () => {
    const wide = Object.fromEntries(Array.from({ length: 100_001 }, (_, i) => [`c${i}`, [1]]));
    expectRefusal(() => createTable(wide), "limit-exceeded", "100000");
  });

  it("reads long rows of numbers with a late gap or word", () => {
    const rows = Array.from({ length: 100 }, (_, i) => ({
      a: i,
      b: i === 70 ? undefined : -i,
      c: i === 99 ? "99" : i,
    }));
    expect(toRows(createTable(rows))).toEqual(rows.map(({ a, b }) => ({ a, b: b ?? null, c: a })));
  });
});

describe("readLabels", () => {
  it("gives the same sorted levels for numbers and their text, whatever the row order", () => {
    const values = fc.array(fc.oneof(fc.nat(20), fc.integer(), fc.constant(null), fc.constant(0.5)), {
      minLength: 1,
    });
    fc.assert(
      fc.property(values, (x) => {
        const { codes, levels } = readLabels({ x }, "x");
        const sorted = [...new Set(x.filter((value) => value !== null))].sort((a, b) => a - b);
        expect(levels).toEqual(sorted.map(String));
        expect(Array.from(codes, (code) => levels[code] ?? null)).toEqual(
          x.map((value) => value?.toString() ?? null),
        );
        expect(readLabels({ x: x.map((value) => value?.toString()).reverse() }, "x").levels).toEqual(levels);
      }),
      { seed: 1 },
    );
  });

  it("lists only the levels in use, and keeps text as it is", () => {
    expect(readLabels(takeRows({ x: ["b", "a", "c"] }, [2, 0]), "x").levels).toEqual(["b", "c"]);
    expect(readLabels({ x: ["NA", "1.50", " a"] }, "x").levels).toEqual([" a", "1.50", "NA"]);
  });
});

describe("building tables", () => {
  it("replaces a column of the same name, and adds the others", () => {
    const table = withColumns([{ a: 1, b: 2 }], ["c", "a"], [numberColumn([3]), numberColumn([4])]);
    expect([table.names, toRows(table)]).toEqual([["a", "b", "c"], [{ a: 4, b: 2, c: 3 }]]);
  });

  it("drops only the rows that lack a wanted column", () => {
    const { table, kept, notes } = keepComplete(
      { a: [1, null, 3], b: ["x", "y", "z"], c: [null, 1, 1] },
      ["a", "b"],
      "drop",
    );
    expect([[...kept], [...readNumbers(table, "a")], column(table, "b")]).toEqual([
      [0, 2],
      [1, 3],
      ["x", "z"],
    ]);
    expect(notes[0].message).toMatch('1 of 3 rows for missing cells in "a"');
  });
});

describe("joinTables", () => {
  const roster = { student: [3, 1, 2], exam: [30, 10, 20] };

  it("keeps the first table's rows, and counts ids on one side only", () => {
    const joined = joinTables(roster, [
      { student: "1", ability: 0.1 },
      { student: "3", ability: 0.3 },
      { student: "9", ability: 0.9 },
    ]);
    expect(column(joined, "ability")).toEqual([0.3, 0.1, null]);
    expect(joined.notes.map(({ code }) => code)).toEqual(["ids-without-match", "unmatched-ids"]);
  });

  it("takes other names for the key and the new columns", () => {
    const joined = joinTables(roster, { id: [1, 2, 3], exam: [5, 6, 7] }, { otherOn: "id", prefix: "mock_" });
    expect(toRows(joined)[0]).toEqual({ student: 3, exam: 30, mock_exam: 7 });
  });

  it("refuses joins that would lose or multiply rows", () => {
    expectRefusal(() => joinTables(roster, { student: [1, 1], a: [1, 2] }), "duplicate-name", '"1"');
    expectRefusal(() => joinTables(roster, { student: [1], exam: [1] }), "duplicate-name", "prefix");
    expectRefusal(() => joinTables(roster, { student: ["001", "2"], a: [1, 2] }), "unmatched-ids", "001");
    expectRefusal(() => joinTables(roster, { student: ["x"], a: [1] }), "unmatched-ids");
  });
});

describe("cells from a program", () => {
  it("keeps as text the ids that came as text", () => {
    const rows = [{ student: "12", item: 3, mark: "7" }];
    expect(toRows(createTable(rows))).toEqual([{ student: "12", item: 3, mark: 7 }]);
  });

  it("takes zeros and ones among booleans, and no other number", () => {
    expect([...readNumbers({ x: [1, false, null, true, 0] }, "x")]).toEqual([1, 0, Number.NaN, 1, 0]);
    expectRefusal(() => readNumbers({ x: [2, false, 1] }, "x"), "invalid-value", '"x"');
  });
});
