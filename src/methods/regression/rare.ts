// The coefficients that would give a few students' outcomes away.

import type { Coding } from "../../model/frame.ts";
import { type Term, variablesOf } from "../../model/terms.ts";
import { sum } from "../../numeric/summary.ts";
import { mayShow } from "../../view/privacy.ts";
import type { RegressionProblem } from "./errors.ts";
import { coefficientName } from "./frame.ts";

/**
 * Those of a level that few have and, if it is the baseline, the intercept and all that is measured from it.
 * @param studentOf - By row. Without it, each row is a student.
 */
export function findRareTerms(
  {
    columns,
    outcome,
    weights,
    family,
  }: Pick<RegressionProblem, "columns" | "outcome" | "weights" | "family">,
  terms: readonly Term[],
  codings: readonly Coding[],
  studentOf?: Int32Array,
): string[] {
  // A row of a weighted binomial outcome stands for that many students.
  const sizes = family === "binomial" ? weights : undefined;
  const isFew = (holds: (row: number) => boolean) => {
    let students = 0;
    const seen = new Set<number>();
    for (let row = 0; row < outcome.length && !mayShow(students); row++) {
      const student = studentOf?.[row] ?? row;
      if (!holds(row) || seen.has(student)) continue;
      seen.add(student);
      students += sizes?.[row] ?? 1;
    }
    return students > 0 && !mayShow(students);
  };
  const rareBaselines = codings.flatMap(({ name, type }) => {
    const own = columns.filter((_, j) => terms[j].type !== "product" && variablesOf(terms[j])[0] === name);
    const isRest = (row: number) => sum(own.map((column) => column[row])) !== 1;
    return own.length > 0 && isFew(type === "category" ? isRest : (row) => own[0][row] !== 1) ? name : [];
  });
  const rare = terms.filter(
    (term, j) =>
      isFew((row) => columns[j][row] !== 0) || variablesOf(term).some((name) => rareBaselines.includes(name)),
  );
  return [...(rareBaselines.length > 0 ? ["(Intercept)"] : []), ...rare.map(coefficientName)];
}
