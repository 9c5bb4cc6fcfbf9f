import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { takeRows } from "../../src/data/table/build.ts";
import { readLabels, readNumbers } from "../../src/data/table/read.ts";
import {
  column,
  combineLogs,
  constructVariables,
  createTable,
  fitBkt,
  parseCsv,
  toCsv,
  toRows,
} from "../../src/index.ts";
import { modelFrame } from "../../src/model/frame.ts";
import { fitGlm } from "../../src/model/glm.ts";

const NAMES = ["dose", "kc", "step", "item", "user", "id", "site_id", "courseId"];
const csvOf = (name: string, cells: readonly string[]) =>
  parseCsv([`row\t${name}`, ...cells.map((cell, row) => `${row}\t${cell}`)].join("\n"));

describe("a column's name", () => {
  const SPELLINGS: Record<string, (value: number) => string> = {
    shortest: (value) => String(Number(value.toFixed(2))),
    padded: (value) => value.toFixed(2),
    whole: (value) => value.toFixed(0),
    comma: (value) => value.toFixed(2).replace(".", ","),
    percent: (value) => `${value.toFixed(1)}%`,
  };

  it.each(Object.keys(SPELLINGS))("changes no slope on numbers spelled as %s", (spelling) => {
    for (let seed = 0; seed < 5; seed++) {
      const random = createRandom(seed, "names");
      const cells = Array.from({ length: 60 }, () => SPELLINGS[spelling](2 + 20 * random.uniform()));
      const values = Float64Array.from(cells, (cell) => Number.parseFloat(cell.replace(",", ".")));
      const outcome = values.map((value) => value + random.uniform());
      const expected = fitGlm([values], outcome).slopes;
      for (const name of NAMES) {
        const table = csvOf(name, cells);
        for (const data of [table, toRows(table), parseCsv(toCsv(table)), { [name]: cells }])
          expect(fitGlm(modelFrame(data, [name]).matrixOf().columns, outcome).slopes).toEqual(expected);
      }
    }
  });

  it.each([
    [["1.1", "1.10", "1.2"]],
    [["1.10", "1.2", "1.20"]],
    [["1.2", "1.30", "2.0"]],
    [["1,1", "1,10", "1,2"]],
    [["01.01", "01.02", "02.01"]],
    [["0e1", "0e2", "12e3"]],
    [["007", "7", "12"]],
    [["10.11.12", "10.11.13", "10.12.01"]],
  ])("changes no label among %j", (cells) => {
    for (const name of NAMES) {
      for (const table of [csvOf(name, cells), createTable({ [name]: cells })]) {
        expect(readLabels(table, name).levels).toEqual(cells);
        expect(readLabels(takeRows(table, [1]), name).levels).toEqual([cells[1]]);
      }
    }
  });

  it("changes no date, and no id exported as 7.0", () => {
    for (const name of NAMES) {
      expect(csvOf(name, ["15/03/2024"]).columns[1]).toMatchObject({
        values: Float64Array.of(Date.UTC(2024, 2, 15)),
      });
      expect(readLabels(csvOf(name, ["7.0", "8.0"]), name).levels).toEqual(["7", "8"]);
    }
  });
});

describe.each(NAMES)("1.1 and 1.10 in a column %s", (name) => {
  const cells = ["1.1", "1.10", "1.10", "1.2"];
  const log = parseCsv(
    `student,time,correct,${name}\n${cells.map((cell, i) => `a,${i},${i % 2},${cell}`).join("\n")}`,
  );

  it("are two skills, also after being written out", () => {
    for (const data of [log, toRows(log), parseCsv(toCsv(log))])
      expect(fitBkt(data, { skill: name }).skills).toHaveLength(3);
  });

  it("are one quantity", () => {
    expect([...readNumbers(log, name)]).toEqual([1.1, 1.1, 1.1, 1.2]);
  });

  it("are labels or numbers in a formula, by their use", () => {
    const variables = {
      kinds: `distinct(${name})`,
      labeled: `count(${name} == "1.10")`,
      repeats: `count(${name} == previous(${name}))`,
      valued: `count(${name} == 1.1)`,
      most: `max(${name})`,
    };
    for (const events of [log, combineLogs({ log })]) {
      const built = constructVariables(events, { variables, timeUnit: "days" });
      expect(Object.keys(variables).map((key) => column(built, key)[0])).toEqual([3, 2, 1, 3, 1.2]);
    }
  });

  it("must be declared to be a predictor", () => {
    expect(() => modelFrame(log, [name])).toThrow(/1.1 and 1.10, which may be one number or two labels/);
    const widthAs = (type: "number" | "category") =>
      modelFrame(createTable(log, { types: { [name]: type } }), [name]).matrixOf().columns.length;
    expect([widthAs("number"), widthAs("category")]).toEqual([1, 2]);
  });
});
