import { CausalError } from "../core/error.ts";
import { counted, quote } from "../core/wording.ts";
import { type Design, defaultParameters } from "./defaults.ts";
import { keyOf, parseModel, type Relation, spellRelation, type Term } from "./syntax.ts";
import { refuseFeature, refuseSyntax } from "./syntax-tokens.ts";
import type { SemGroupEquality } from "./types.ts";

/** One parameter of one group. */
export interface Row extends Relation {
  readonly group: number;
  readonly label: string;
  readonly added: boolean;
  readonly exogenous: boolean;
  free: boolean;
  /** The fixed value; or the user's start, which is NaN if there is none. */
  value: number;
  /** The position among the free parameters, shared by rows that are held equal; -1 if fixed. */
  parameter: number;
}

export interface ParameterTable {
  readonly rows: readonly Row[];
  readonly count: number;
}

const MAX_PARAMETERS = 3000;

function entryFor<T>(
  list: readonly T[] | undefined,
  term: Term,
  group: number,
  groups: number,
): T | undefined {
  if (list === undefined || list.length === 1) return list?.[0];
  if (list.length === groups) return list[group];
  const counts = `${list.length} modifiers for ${counted(groups, "group")}`;
  return refuseSyntax(term.line, `${spellRelation(term)} has ${counts}`);
}

function userRows({ specification, settings, groups, thresholds }: Design, group: number): Row[] {
  const scaled = new Set<string>();
  return specification.terms.map((term) => {
    const { lhs, op, rhs, modifiers } = term;
    const isMarker = op === "=~" && !settings.stdLv && !scaled.has(lhs);
    if (op === "=~") scaled.add(lhs);
    if (op === "~~" && lhs === rhs && thresholds.has(lhs)) {
      refuseFeature(
        term.line,
        `a residual variance for the ordered ${quote(lhs)} (the theta parameterization)`,
      );
    }
    const given = entryFor(modifiers.fixed, term, group, groups);
    const start = entryFor(modifiers.start, term, group, groups);
    const label = entryFor(modifiers.labels, term, group, groups) ?? "";
    const fixed = given === undefined && isMarker ? (start ?? 1) : (given ?? null);
    const value = fixed ?? start ?? Number.NaN;
    return {
      lhs,
      op,
      rhs,
      group,
      label,
      added: false,
      exogenous: false,
      free: fixed === null,
      value,
      parameter: -1,
    };
  });
}

function groupRows(design: Design, group: number): Row[] {
  const rows = userRows(design, group);
  const present = new Set(rows.map(keyOf));
  for (const relation of defaultParameters(design, group)) {
    const key = keyOf(relation);
    if (present.has(key)) continue;
    present.add(key);
    const { lhs, op, rhs, fixed, exogenous } = relation;
    const value = fixed ?? Number.NaN;
    rows.push({
      lhs,
      op,
      rhs,
      group,
      label: "",
      added: true,
      exogenous,
      free: fixed === null,
      value,
      parameter: -1,
    });
  }
  return rows;
}

function kindOf({ lhs, op, rhs }: Row, latent: readonly string[]): SemGroupEquality | null {
  const isLatent = latent.includes(lhs);
  if (op === "=~") return "loadings";
  if (op === "~") return "regressions";
  if (op === "|") return "thresholds";
  if (op === "~1") return isLatent ? "means" : "intercepts";
  if (op !== "~~") return null;
  if (lhs === rhs) return isLatent ? "lv.variances" : "residuals";
  return isLatent ? "lv.covariances" : "residual.covariances";
}

function exemptKeys(entries: readonly string[], rows: readonly Row[]): Set<string> {
  const present = new Set(rows.map(keyOf));
  const keys = entries
    .flatMap((entry) => parseModel(entry).terms)
    .map((term) => {
      if (present.has(keyOf(term))) return keyOf(term);
      throw new CausalError(
        "unknown-name",
        `groupPartial names ${spellRelation(term)}, which is not in the model.`,
      );
    });
  return new Set(keys);
}

/** The pairs of rows that a shared label, `equal("y~x")` or `groupEqual` holds equal. */
function findTies(rows: readonly Row[], { settings, roles }: Design): [number, number][] {
  const exempt = exemptKeys(settings.groupPartial, rows);
  const firstWith = new Map<string, number>();
  const ties: [number, number][] = [];
  const tie = (key: string, index: number) => {
    const first = firstWith.get(key);
    if (first === undefined) firstWith.set(key, index);
    else ties.push([first, index]);
  };
  for (const [index, row] of rows.entries()) {
    if (row.label !== "") tie(`label ${row.label}`, index);
    const kind = row.free && settings.groupEqual.length > 0 ? kindOf(row, roles.latent) : null;
    if (kind && settings.groupEqual.includes(kind) && !exempt.has(keyOf(row))) tie(keyOf(row), index);
    if (!/[~|]/.test(row.label)) continue;
    const named = row.label.replaceAll(" ", "");
    const target = rows.findIndex(({ lhs, op, rhs }) => lhs + op + rhs === named);
    if (target < 0)
      throw new CausalError("unknown-name", `equal() names ${quote(named)}, which is not in the model.`);
    ties.push([target, index]);
  }
  return ties;
}

/** Gives each row the first row of its tied set. A set with a fixed member is fixed as a whole. */
function resolveTies(rows: readonly Row[], ties: readonly [number, number][]): number[] {
  const leaders = rows.map((_, index) => index);
  const leaderOf = (index: number) => {
    let leader = index;
    while (leaders[leader] !== leader) leader = leaders[leader];
    return leader;
  };
  for (const pair of ties) {
    const [first, second] = pair.map(leaderOf).sort((a, b) => a - b);
    const [leader, other] = [rows[first], rows[second]];
    if (!leader.free && !other.free && leader.value !== other.value) {
      const names = `${spellRelation(leader)} and ${spellRelation(other)}`;
      throw new CausalError("invalid-option", `${names} are held equal, but fixed at different values.`);
    }
    if (!other.free) Object.assign(leader, { free: false, value: other.value });
    leaders[second] = first;
  }
  return leaders.map(leaderOf);
}

export function buildParameterTable(design: Design): ParameterTable {
  const rows = Array.from({ length: design.groups }, (_, group) => groupRows(design, group)).flat();
  const leaders = resolveTies(rows, findTies(rows, design));
  let count = 0;
  for (const [index, row] of rows.entries()) {
    const leader = rows[leaders[index]];
    if (leader.free) row.parameter = leader === row ? count++ : leader.parameter;
    else [row.free, row.value] = [false, leader.value];
  }
  if (count > MAX_PARAMETERS) {
    throw new CausalError(
      "limit-exceeded",
      `The model has ${count} free parameters; the limit is ${MAX_PARAMETERS}.`,
    );
  }
  return { rows, count };
}
