import { expect, it } from "vitest";
import { column, parseCsv } from "../../src/data/index.ts";
import { numberColumn, withColumns } from "../../src/data/table/build.ts";
import { constructVariables } from "../../src/methods/variables/index.ts";
import { expectClose } from "../support/assertions.ts";
import { describeShared, readShared, readSharedJson } from "../support/shared.ts";
import { referenceFormulas } from "./variables-formulas.ts";

describeShared("constructVariables against pandas", 6, () => {
  for (const { name, events, students, params, expected, studentsWithNoEvents } of readSharedJson(
    "reference/variables/cases.json",
  ).cases) {
    it(name, () => {
      const log = parseCsv(readShared(events));
      const formulas = referenceFormulas(params);
      const table = constructVariables(
        withColumns(log, ["row"], [numberColumn(Array.from({ length: log.rows }, (_, row) => row))]),
        {
          variables: Object.fromEntries(
            Object.keys(expected).map((variable) => [variable, formulas[variable]]),
          ),
          roster: parseCsv(readShared(students)),
          order: "row",
          start: params.start,
          cutoff: params.cutoff,
          timeUnit: typeof params.start === "number" ? "days" : undefined,
        },
      );
      for (const [variable, values] of Object.entries(expected))
        expectClose(column(table, variable), values, 1e-9, variable);
      const note = table.notes.find(({ code }) => code === "students-without-events");
      expect(Number.parseInt(note?.message ?? "0", 10)).toBe(studentsWithNoEvents);
    });
  }
});
