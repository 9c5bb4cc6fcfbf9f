import { it } from "vitest";
import { parseCsv, toRows } from "../../src/data/index.ts";
import { expectAsInMemory, loadCourse } from "../sql/support.ts";
import { expectClose } from "../support/assertions.ts";
import { describeShared, readShared, readSharedJson } from "../support/shared.ts";
import { referenceFormulas } from "./variables-formulas.ts";

const SQL_TYPES = {
  number: "float8",
  boolean: "boolean",
  time: "timestamptz",
  category: "text",
  text: "text",
};

function readRows(path) {
  const table = parseCsv(readShared(path));
  return [
    toRows(table),
    Object.fromEntries(table.names.map((name, index) => [name, SQL_TYPES[table.columns[index].type]])),
  ];
}

export function referenceSuite(engine) {
  describeShared("toSql against pandas and the in-memory evaluator", 6, () => {
    for (const { name, events, students, params, expected } of readSharedJson(
      "reference/variables/cases.json",
    ).cases) {
      it(name, async () => {
        const [[log, types], [roster, rosterTypes]] = [events, students].map(readRows);
        const course = {
          events: log.map((event, row) => ({ ...event, row })),
          eventTypes: { ...types, row: "integer" },
          roster,
          rosterTypes,
        };
        await loadCourse(engine, course);
        const formulas = referenceFormulas(params);
        const rows = await expectAsInMemory(engine, course, {
          variables: Object.fromEntries(
            Object.keys(expected).map((variable) => [variable, formulas[variable]]),
          ),
          order: "row",
          start: params.start,
          cutoff: params.cutoff,
          timeUnit: typeof params.start === "number" ? "days" : undefined,
        });
        const rowOf = new Map(rows.map((row) => [row.student, row]));
        for (const [variable, values] of Object.entries(expected))
          expectClose(
            roster.map(({ student }) => rowOf.get(student)[variable]),
            values,
            1e-9,
            variable,
          );
      });
    }
  });
}
