// Opens a model and a stored state, and sees that they belong together.

import { CausalError } from "../../core/error.ts";
import {
  aCount,
  aNameList,
  anObject,
  checkSaved,
  isRecord,
  objectWith,
  once,
  oneOf,
} from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { cellOfRow, idOfCell } from "../../data/responses/row.ts";
import { sum } from "../../numeric/summary.ts";
import { type BktState, openState } from "../bkt/state.ts";
import { openBktEngine } from "./engines/bkt.ts";
import type { Engine } from "./engines/engine.ts";
import { openIrtEngine } from "./engines/irt.ts";
import { openTracingEngine } from "./engines/tracing.ts";
import type { LearnerModel, LearnerState } from "./types.ts";

const MAKERS = { bkt: "BKT", logisticTracing: "logistic tracing", irt: "IRT" } as const;
/** Enough to go round the items of a skill, and few enough to keep a state small. */
const ITEMS_KEPT = 30;

/** Checking and indexing a model takes milliseconds, so it is done once for each. Models are read-only. */
const engines = /* @__PURE__ */ new WeakMap<LearnerModel, Engine>();

function createEngine(model: LearnerModel): Engine {
  if (model?.kind === "bkt" || model?.kind === "contextualBkt") return openBktEngine(model);
  if (model?.kind === "logisticTracing") return openTracingEngine(model);
  if (model?.kind === "irt") return openIrtEngine(model);
  const given: unknown = model;
  const got =
    isRecord(given) && typeof given.kind === "string"
      ? `a result of kind ${quote(given.kind)}`
      : quote(given);
  throw new CausalError(
    "invalid-model",
    `Expected a model from fitBkt, fitContextualBkt, fitLogisticTracing or fitIrt, got ${got}. Pass saved text through JSON.parse first.`,
  );
}

export function engineOf(model: LearnerModel): Engine {
  let engine = engines.get(model);
  if (!engine) {
    engine = createEngine(model);
    engines.set(model, engine);
  }
  return engine;
}

export function createState(
  family: LearnerState["family"],
  memory: LearnerState["memory"],
  answers = 0,
  lastItems: readonly string[] = [],
): LearnerState {
  return { kind: "learner", version: 1, family, answers, lastItems, memory };
}

const savedLearner = /* @__PURE__ */ once(() => {
  const schema = objectWith({
    family: oneOf(...Object.keys(MAKERS)),
    answers: aCount(),
    lastItems: aNameList(),
    memory: anObject(),
  });
  return { kind: "learner", version: 1, madeBy: "startLearner", schema: () => schema };
});

/** A state from `startBkt` is taken too. The engine checks the memory, as far as it reads it. */
export function openLearner(model: LearnerModel, state: LearnerState | BktState): LearnerState {
  const { family } = engineOf(model);
  if (state?.kind !== "bktState") checkSaved(state, savedLearner());
  else if (model.kind === "bkt" || model.kind === "contextualBkt") {
    const memory = openState(model, state, true);
    return createState(family, memory, sum(memory.skills.map(({ answers }) => answers)));
  }
  if (state.kind === "learner" && state.family === family) return state;
  throw new CausalError(
    "invalid-model",
    `The state was made under ${MAKERS[state.kind === "learner" ? state.family : "bkt"]}, and the model is one of ${MAKERS[family]}, which keeps other things of a student's past. Make it anew from the log, with rebuildLearners.`,
  );
}

export const itemOfRow = ({ itemColumn }: Engine, row: object) =>
  idOfCell("item", cellOfRow(row, "item", itemColumn));

export function withLastItem(items: readonly string[], item: string | null): readonly string[] {
  return item === null ? items : [item, ...items.filter((other) => other !== item).slice(0, ITEMS_KEPT - 1)];
}

/** What `withLastItem` makes of the items of all these rows in turn. */
export function listLastItems(
  rows: ArrayLike<number>,
  itemAt: (row: number) => string | undefined,
): string[] {
  const items = new Set<string>();
  for (let at = rows.length - 1; at >= 0 && items.size < ITEMS_KEPT; at--) {
    const item = itemAt(rows[at]);
    if (item !== undefined) items.add(item);
  }
  return [...items];
}
