import { describe, expect, it } from "vitest";
import { parseCsv, toRows } from "../../src/index.ts";

const lines = (delimiter: string) => [
  ["student", "exam", "remark"].join(delimiter),
  ...Array.from({ length: 6000 }, (_, i) => [`s${i}`, i % 97, `"said ""no"" ${i % 5}"`].join(delimiter)),
];

describe("parseCsv with a function that gives the pieces", () => {
  it.each([",", "\t", ";"])("gives the table of the whole text, delimited by %j", (delimiter) => {
    const text = `${delimiter === ";" ? "sep=;\r\n" : ""}${lines(delimiter).join("\r\n")}`;
    const table = parseCsv(() => text.match(/.{1,999}/gs) ?? []);
    expect(table).toEqual(parseCsv(text));
    expect(toRows(table).at(-1)).toEqual({ student: "s5999", exam: 5999 % 97, remark: 'said "no" 4' });
  });

  it("refuses a source that grows, or that does not start again", () => {
    const pieces = lines(",").map((line) => `${line}\n`);
    const spent = pieces.values();
    expect(() => parseCsv(() => spent)).toThrow(/changed while/);
    expect(() => parseCsv(() => (pieces.push("x,1,y\n") > 0 ? pieces : []))).toThrow(/changed while/);
  });

  it("picks columns by a function of the names, and reads no other", () => {
    const table = parseCsv("a,b,b,c\n1,2,3,4", { columns: (names) => names.filter((name) => name !== "b") });
    expect(toRows(table)).toEqual([{ a: 1, c: 4 }]);
  });
});
