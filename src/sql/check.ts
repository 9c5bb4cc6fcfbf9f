import { lookUp } from "../core/names.ts";
import { type Columns, checkFormula, type Schema } from "../formula/check.ts";
import type { Checked, CheckedColumn, Expression } from "../formula/tree.ts";
import { inferTypes, type SqlColumnType, type SqlTypes } from "./column-types.ts";
import type { SqlLog } from "./log.ts";

export interface SqlColumn extends CheckedColumn {
  /** Whether nothing shows its type, so that it is read as it is stored. It is checked as text, which allows least. */
  readonly isUntyped?: boolean;
}

type Inferred = ReadonlyMap<string, SqlColumnType>;

/** Any name may be a column, except where there is no roster to hold it, or a stated type puts it in the other table. */
function schemaOf({ stated, student, hasRoster, byWeek }: SqlLog, inferred: Inferred): Schema {
  const isIn = (table: keyof SqlTypes, name: string) => lookUp(stated[table], name) !== undefined;
  const isWeek = (name: string) => byWeek && name === "week";
  const columns = (table: keyof SqlTypes, has: (name: string) => boolean): Columns => ({
    names: () => Object.keys(stated[table] ?? {}),
    find: (name) => (has(name) ? name : undefined),
    typeOf: (name) => lookUp(stated[table], name) ?? inferred.get(name) ?? "text",
  });
  return {
    events: columns(
      "events",
      (name) => isIn("events", name) || !(isWeek(name) || (hasRoster && isIn("roster", name))),
    ),
    roster: columns("roster", (name) => hasRoster || name === student || isWeek(name)),
    timed: true,
  };
}

function markUntyped(node: Checked, inferred: Inferred): Checked | SqlColumn {
  if (node.node === "call") return { ...node, args: node.args.map((arg) => markUntyped(arg, inferred)) };
  return node.node === "column" ? { ...node, isUntyped: !inferred.has(node.name) } : node;
}

/**
 * Checks formulas without their data. Each reads a column in the way that it needs, so that `count(late)` does not turn
 * `last(late)` into a condition. Only that a column holds times carries over from one formula to the others.
 */
export function createChecker(
  log: SqlLog,
  formulas: readonly Expression[],
): (formula: Expression) => Checked {
  const { time = "time", timeUnit } = log.options;
  const known: SqlTypes["events"][] = [
    log.stated.events,
    log.stated.roster,
    { [time]: timeUnit ? "number" : "time" },
    log.byWeek ? { week: "number" } : {},
  ];
  const times = Object.fromEntries([...inferTypes(formulas, known)].filter(([, type]) => type === "time"));
  return (formula) => {
    const inferred = inferTypes([formula], [...known, times]);
    return markUntyped(checkFormula(formula, schemaOf(log, inferred)), inferred);
  };
}
