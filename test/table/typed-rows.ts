// Compiled by tsc, never run.

import {
  type Afm,
  type AnyBktModel,
  type Cell,
  column,
  deriveColumns,
  filterRows,
  parseCsv,
  predictAfm,
  predictBkt,
  studentAbilities,
  summarizeBktStudents,
  type Table,
  toRows,
} from "../../src/index.ts";

declare const bkt: AnyBktModel;
declare const afm: Afm;
const predicted = predictBkt(bkt, parseCsv(""));
const [row] = toRows(predicted);

row.pCorrect satisfies number;
row.student satisfies Cell | undefined;
// @ts-expect-error A misspelled column.
row.pcorect;
// @ts-expect-error It is no text.
row.knownAfter satisfies string;
column(predicted, "pCorrect") satisfies number[];
column(predicted, "anything") satisfies Cell[];
predicted satisfies Table;

const [carried] = toRows(predictAfm(afm, [{ student: "a", unit: 1 }]));
carried.unit satisfies Cell;
// @ts-expect-error The log has no such column.
carried.units;

const [derived] = toRows(
  deriveColumns(filterRows(predicted, "pCorrect > 0.5"), { odds: "pCorrect / (1 - pCorrect)" }),
);
derived.pCorrect satisfies number;
derived.odds satisfies Cell;
// @ts-expect-error Filtering and deriving keep the columns known.
derived.pcorect;

toRows(studentAbilities(afm))[0].ability satisfies number | null;
toRows(summarizeBktStudents(bkt, predicted))[0].guessRate satisfies number | null;
toRows(deriveColumns(parseCsv(""), { a: "1" }))[0].anything satisfies Cell;
toRows([{ a: 1 }])[0].a satisfies Cell;
