// Which behaviors may be advised.
import { CausalError } from "../../core/error.ts";
import { indexOfName, lookUp } from "../../core/names.ts";
import { quote } from "../../core/wording.ts";
import { splitFilter } from "../../data/formula/functions.ts";
import { eventKindsOf } from "../../data/formula/inspect.ts";
import { type Expression, isCall, nodesOf } from "../../data/formula/tree.ts";
import type { AllowedAction } from "../../methods/counterfactual/plans/actions.ts";
import type { Cohort } from "../measure/cohort.ts";
import { measuresMarks } from "../measure/marks.ts";
import type { Measured } from "../measure/variables.ts";
import type { Spec } from "../spec.ts";

const NOT_ADVISABLE = {
  background: "is background, which no student can change",
  mark: 'is a mark, and "score higher" is not advice',
  laterMark: 'is a mark, and "score higher" is not advice',
  history: "is measured before the decision day, so it is past",
  outcome: "is the outcome",
} as const;

/** Whether doing more of what the formula is about raises it: an amount, a size or a share, perhaps transformed. */
function risesWithActivity(formula: Expression): boolean {
  if (formula.node !== "call") return false;
  if (isCall(formula, "log", "log1p", "sqrt", "standardize")) return risesWithActivity(formula.args[0]);
  if (isCall(formula, "count", "sessions", "streak", "distinct")) return true;
  if (isCall(formula, "share")) return eventKindsOf(formula).length > 0;
  if (!isCall(formula, "sum", "mean", "median", "max")) return false;
  return !splitFilter(formula)
    .operands.flatMap(nodesOf)
    .some((node) => isCall(node, "day", "daysLeft", "gapMinutes", "hour", "weekday", "date"));
}

/** The action for a formula, if every kind of event that it singles out may be advised in one direction. */
function actionByKind(formula: Expression, eventActions: Spec["eventActions"]): AllowedAction | undefined {
  const kinds = eventKindsOf(formula);
  const actionsOf = (values: readonly string[]) => values.map((value) => lookUp(eventActions, value));
  // One column says what kind of event it is; any other only narrows it.
  const declared = (
    kinds.length > 0 ? kinds.map(({ values }) => actionsOf(values)) : [actionsOf(["*"])]
  ).find((actions) => actions.every((action) => action && action.direction === actions[0]?.direction))?.[0];
  return declared && (declared.direction === "any" || risesWithActivity(formula))
    ? { direction: declared.direction }
    : undefined;
}

/** Refuses an action or bound on a name that is unknown or cannot be advised. */
export function checkActionNames(
  { variables }: Measured,
  { actions = {}, bounds = {}, outcome }: Spec,
): void {
  const all = [...variables, { name: outcome, role: "outcome" as const }];
  const find = (name: string) =>
    all[
      indexOfName(
        name,
        all.map((variable) => variable.name),
        "studied variable",
        "unknown-column",
      )
    ];
  for (const name of Object.keys(bounds)) find(name);
  for (const name of Object.keys(actions)) {
    const { role } = find(name);
    if (role !== "behavior")
      throw new CausalError(
        "invalid-option",
        `${quote(name)} ${NOT_ADVISABLE[role]}. Take it out of actions.`,
      );
  }
}

/** The allowed action on each of the cohort's variables that has one. */
export function findActionable({ variables }: Cohort, spec: Spec): Map<number, AllowedAction> {
  const { actions, eventActions } = spec;
  const allowed = new Map<number, AllowedAction>();
  for (const [node, { name, role, expression, levels }] of variables.entries()) {
    const action =
      lookUp(actions, name) ??
      (role === "behavior" && expression !== null && !levels
        ? actionByKind(expression, eventActions)
        : undefined);
    if (!action || measuresMarks(variables[node], spec)) continue;
    if (levels && !(levels.length === 2 && /^(yes|y|true)$/i.test(levels[1]))) {
      throw new CausalError(
        "wrong-type",
        `${quote(name)} is a category, so it has no up or down. To advise one of its levels, make that a column of 0 and 1.`,
      );
    }
    allowed.set(node, action);
  }
  return allowed;
}
