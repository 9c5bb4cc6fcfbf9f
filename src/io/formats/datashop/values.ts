import { CausalError } from "../../../core/error.ts";
import type { Note } from "../../../core/note.ts";
import { quote } from "../../../core/wording.ts";
import { checkFileText } from "../../../data/csv/split.ts";
import { parseWrittenNumber } from "../../../data/table/number-text.ts";

/** DataShop's own fit of an additive factors model. A value that it gives as N/A is null. */
export interface DataShopValues {
  readonly kind: "dataShopValues";
  readonly aic: number | null;
  readonly bic: number | null;
  /** What DataShop labels "Log Likelihood": it includes the penalty on abilities. */
  readonly penalizedLogLikelihood: number | null;
  readonly parameters: number | null;
  readonly rows: number | null;
  readonly skills: { skill: string; intercept: number | null; slope: number | null }[];
  readonly students: { student: string; ability: number | null }[];
  readonly notes: Note[];
}

/** The rows under the header that starts with `firstHeader`, up to the next empty line. */
function readSection(lines: readonly string[][], firstHeader: string) {
  const at = lines.findIndex((cells) => cells[0] === firstHeader);
  if (at < 0) {
    const message = `The text has no table that starts with ${quote(firstHeader)}. Pass DataShop's export of model values.`;
    throw new CausalError("syntax", message);
  }
  const below = lines.slice(at + 1);
  const end = below.findIndex((cells) => cells[0] === "");
  return below.slice(0, end < 0 ? undefined : end).map((cells, row) => ({
    name: cells[0],
    numberAt(header: string): number | null {
      const cell = cells[lines[at].findIndex((name) => name.startsWith(header))] ?? "";
      const value = parseWrittenNumber(cell, ".");
      if (Number.isFinite(value) || cell === "N/A") return cell === "N/A" ? null : value;
      throw new CausalError(
        "invalid-value",
        `Line ${at + row + 2} has ${quote(cell)} for ${quote(header)}, which is no number.`,
      );
    },
  }));
}

/** Reads the "model values" report that DataShop exports for a skill model, to compare it with `fitAfm`. */
export function parseDataShopValues(text: string): DataShopValues {
  const lines = checkFileText("parseDataShopValues", text)
    .split("\n")
    .map((line) => line.split("\t").map((cell) => cell.trim()));
  const [fit] = readSection(lines, "AIC");
  if (fit === undefined) throw new CausalError("syntax", "The text has no values under its AIC header.");
  return {
    kind: "dataShopValues",
    aic: fit.numberAt("AIC"),
    bic: fit.numberAt("BIC"),
    penalizedLogLikelihood: fit.numberAt("Log Likelihood"),
    parameters: fit.numberAt("Number of Parameters"),
    rows: fit.numberAt("Number of Observations"),
    skills: readSection(lines, "KC Name").map((row) => ({
      skill: row.name,
      intercept: row.numberAt("Intercept (logit)"),
      slope: row.numberAt("Slope"),
    })),
    students: readSection(lines, "Anon Student Id").map((row) => ({
      student: row.name,
      ability: row.numberAt("Intercept"),
    })),
    notes: [],
  };
}
