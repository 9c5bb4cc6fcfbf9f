/** Why a call was refused. Codes are stable; messages are not. */
export type ErrorCode =
  /** An option key that the function does not have. */
  | "unknown-option"
  /** An argument or option of the wrong type, out of range, missing, or at odds with another. */
  | "invalid-option"
  /** A name that is no column of the data. */
  | "unknown-column"
  /** A name that is no node, variable, skill or item of a graph or model. */
  | "unknown-name"
  /** A category level that the fitted model has not seen. */
  | "unknown-level"
  /** A column, node or id given twice. */
  | "duplicate-name"
  /** Data or a file with the wrong shape: ragged rows, no rows, an unclosed quote. */
  | "malformed-data"
  /** A cell that its column cannot hold, such as "twelve" among numbers or February 30. */
  | "invalid-value"
  /** Input that can be read in two ways; the message names the option that settles it. */
  | "ambiguous-data"
  /** A missing cell where no `missing` policy was chosen. */
  | "missing-value"
  /** A column whose type does not suit its use. */
  | "wrong-type"
  /** A column that never varies. */
  | "constant-column"
  /** Columns of which one is an exact function of the others. */
  | "dependent-columns"
  /** Too few rows, students, clusters or distinct points. */
  | "too-few-rows"
  /** Ids in a log that fail to match the roster. */
  | "unmatched-ids"
  /** A formula, model or file that does not parse. */
  | "syntax"
  /** A formula that parses but has no meaning. */
  | "invalid-formula"
  /** A graph of the wrong kind, or an edge that it cannot hold. */
  | "invalid-graph"
  /** A directed cycle where none is allowed. */
  | "cyclic-graph"
  /** Background knowledge that contradicts itself. */
  | "contradictory-knowledge"
  /** An effect or parameter that the model and data do not determine. */
  | "not-identified"
  /** An adjustment set that would bias the effect. */
  | "bad-control"
  /** Treated and untreated rows too unlike to compare. */
  | "poor-overlap"
  /** Observations to which the model gives probability zero. */
  | "zero-likelihood"
  /** A fit that diverged, collapsed or ran out of iterations. */
  | "not-converged"
  /** A saved model that is damaged, of another kind or from a newer version. */
  | "invalid-model"
  /** A feature of another tool, or a combination of options, that is not implemented. */
  | "unsupported"
  /** Input past a stated limit. */
  | "limit-exceeded"
  /** The caller's `signal` was aborted. */
  | "aborted";

/**
 * The only error that the library throws on purpose.
 * The ESM and CommonJS builds hold different classes, so test `name` and `code`, not `instanceof`.
 *
 * @example
 * ```ts
 * try {
 *   parseCsv(text);
 * } catch (error) {
 *   if ((error as CausalError).code === "ambiguous-data") parseCsv(text, { dateOrder: "dmy" });
 *   else throw error;
 * }
 * ```
 */
export class CausalError extends Error {
  override readonly name = "CausalError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

/** The result of `work`, or the refusal that it met. An abort is no refusal, and goes on up. */
export function attempt<T>(work: () => T): T | CausalError {
  try {
    return work();
  } catch (error) {
    if (error instanceof CausalError && error.code !== "aborted") return error;
    throw error;
  }
}
