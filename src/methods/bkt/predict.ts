import { checkChoice, checkOptions } from "../../core/options.ts";
import { withAnswerColumns } from "../../data/responses/per-answer.ts";
import type { Data, Table } from "../../data/table/types.ts";
import type { ActionColumns, AnyBktModel } from "./contextual/types.ts";
import { checkModel } from "./model.ts";
import { COLUMN_KEYS, pickColumns } from "./settings.ts";
import type { BktColumns } from "./types.ts";
import { predictAnswers, readActions } from "./walk.ts";

/** How to read a log for a fitted model. Every column defaults to the one that the model was fitted with. */
export interface BktLogOptions extends BktColumns, Pick<ActionColumns, "duration" | "hints"> {
  /** A skill that the model lacks is an error by default; "skip" passes over it. */
  readonly unknownSkills?: "error" | "skip";
}

const READ_KEYS = [...COLUMN_KEYS, "duration", "hints"] as const;
export const LOG_OPTION_KEYS = [...READ_KEYS, "unknownSkills"] as const;

/** Checks a model, and reads a log as that model needs it. */
export function readForModel(model: AnyBktModel, log: Data, options: BktLogOptions) {
  checkModel(model);
  const columns: BktColumns & ActionColumns = { ...model.columns, ...pickColumns(options, READ_KEYS) };
  return {
    columns,
    actions: readActions(log, columns, model.kind === "bkt" ? [] : model.codings),
    unknown: checkChoice("unknownSkills", options.unknownSkills ?? "error", ["error", "skip"]),
  };
}

/**
 * The log's rows, in their order, with `pCorrect` and `knownBefore` (from earlier answers only) and `knownAfter`.
 * A step with several skills gets the mean of their `pCorrect` and the least of their P(known).
 * Retries and rows with no skill get null.
 */
export function predictBkt(model: AnyBktModel, log: Data, options: BktLogOptions = {}): Table {
  checkOptions("predictBkt", options, LOG_OPTION_KEYS);
  const { actions, unknown } = readForModel(model, log, options);
  return withAnswerColumns(log, actions.responses, predictAnswers(model, actions, unknown));
}
