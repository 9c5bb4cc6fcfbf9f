import * as arrow from "apache-arrow";
import * as arquero from "arquero";
import { describe, expect, it } from "vitest";
import { column, createTable, moments, toRows } from "../../src/data/index.ts";

const tableOf = (values, type?) => new arrow.Table({ x: arrow.vectorFromArray(values, type) });

describe("Arrow tables", () => {
  it.each([
    [[1.5, null, -3], new arrow.Float64()],
    [[1.5, null, -3], new arrow.Float16()],
    [[1, null, -3], new arrow.Int8()],
    [[true, null, false], new arrow.Bool()],
    [["b", null, "007"], new arrow.Utf8()],
    [["b", null, "007"], new arrow.Dictionary(new arrow.Utf8(), new arrow.Int32())],
  ])("reads %j as %s, also sliced and in chunks", (values, type) => {
    const many = Array.from({ length: 7 }, () => values).flat();
    const table = tableOf(many, type).slice(10).concat(tableOf(values.toReversed(), type));
    expect(column(table, "x")).toEqual([...many.slice(10), ...values.toReversed()]);
  });

  it("reads 64-bit integers as numbers while they fit, and else as ids", () => {
    expect(column(tableOf([-5n, 2n ** 40n + 1n, null], new arrow.Int64()), "x")).toEqual([
      -5,
      2 ** 40 + 1,
      null,
    ]);
    expect(column(tableOf([2n ** 63n + 1n, 1n], new arrow.Uint64()), "x")).toEqual([
      "9223372036854775809",
      "1",
    ]);
  });

  it("reads timestamps in any unit, as wall-clock readings where they have no zone", () => {
    const at = new Date("2024-03-04T09:30:00Z");
    for (const Type of [
      arrow.TimestampSecond,
      arrow.TimestampMillisecond,
      arrow.TimestampMicrosecond,
      arrow.TimestampNanosecond,
    ]) {
      expect(column(tableOf([at, null], new Type("UTC")), "x")).toEqual([at.toISOString(), null]);
      expect(column(tableOf([at], new Type()), "x")).toEqual(["2024-03-04T09:30:00.000"]);
    }
    expect(column(tableOf([new Date("2024-03-04")], new arrow.DateDay()), "x")).toEqual([
      "2024-03-04T00:00:00.000",
    ]);
  });

  it("keeps the milliseconds of nanosecond timestamps", () => {
    const dates = Array.from({ length: 50 }, (_, i) => new Date(1_709_544_600_000 + 37 * i));
    expect(column(tableOf(dates, new arrow.TimestampNanosecond("UTC")), "x")).toEqual(
      dates.map((date) => date.toISOString()),
    );
  });

  it("reads decimals and lists of skills", () => {
    const data = arrow.makeData({
      type: new arrow.Decimal(2, 10, 128),
      length: 2,
      data: Uint32Array.of(7150, 0, 0, 0, -5, -1, -1, -1),
    });
    expect(column(new arrow.Table({ x: arrow.makeVector(data) }), "x")).toEqual([71.5, -0.05]);
    const list = new arrow.List(new arrow.Field("item", new arrow.Utf8()));
    expect(column(tableOf([["a", "b"], null], list), "x")).toEqual(["a~~b", null]);
  });

  it("gives the same as rows after a trip through a file", () => {
    const rows = [
      { student: "a", exam: 1, time: "2024-01-01T00:00:00.000Z" },
      { student: "b", exam: 3, time: "2024-01-02T00:00:00.000Z" },
    ];
    const table = arrow.tableFromIPC(arrow.tableToIPC(arrow.tableFromJSON(rows)));
    expect(createTable(table)).toEqual(createTable(rows));
    expect(toRows(table.batches[0])).toEqual(rows);
  });
});

describe("Arquero tables", () => {
  it("follows their filter and order", () => {
    const table = arquero
      .table({ student: ["a", "b", "c"], exam: [3, 1, 2] })
      .filter(arquero.escape((row) => row.exam > 1))
      .orderby("exam");
    expect(toRows(table)).toEqual([
      { student: "c", exam: 2 },
      { student: "a", exam: 3 },
    ]);
    expect(moments(table, { columns: ["exam"] }).means).toEqual([2.5]);
  });
});
