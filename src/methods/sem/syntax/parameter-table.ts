// The table of parameters: those written, those that lavaan's defaults add, and the ties among them.

import { CausalError } from "../../../core/error.ts";
import { counted, quote } from "../../../core/wording.ts";
import { checkLimit } from "../../../data/table/limits.ts";
import type { Settings } from "../schema.ts";
import type { SemGroupEquality } from "../types.ts";
import {
  keyOf,
  type Operator,
  parseModel,
  type Relation,
  type Specification,
  spellRelation,
  type Term,
} from "./parse.ts";
import { refuseFeature, refuseSyntax } from "./tokens.ts";

/** The part that each variable plays, which decides the defaults. */
export interface Roles {
  /** Predictors come last. */
  readonly observed: readonly string[];
  readonly latent: readonly string[];
  /** Observed variables that the model says nothing about, and which covary freely (lavaan's `ov.x`). */
  readonly predictors: readonly string[];
  readonly indicators: ReadonlySet<string>;
  /** The variables on the left of `~`. */
  readonly outcomes: ReadonlySet<string>;
  /** The variables on the right of `~`. */
  readonly causes: ReadonlySet<string>;
}

/** The observed variables that are not predictors. */
export const dependentVariables = ({ observed, predictors }: Roles): string[] =>
  observed.slice(0, observed.length - predictors.length);

export function assignRoles({ terms, graph }: Specification): Roles {
  const namesOn = (side: "lhs" | "rhs", ...ops: Operator[]) =>
    terms.filter(({ op }) => ops.includes(op)).map((term) => term[side]);
  const latent = new Set(graph?.latent ?? namesOn("lhs", "=~"));
  const indicators = new Set(namesOn("rhs", "=~"));
  const outcomes = new Set(namesOn("lhs", "~"));
  const causes = new Set(namesOn("rhs", "~"));
  const described = new Set([...namesOn("lhs", "~~", "~1", "|", "~*~"), ...namesOn("rhs", "~~")]);
  const names = graph?.observed ?? [...new Set([...indicators, ...outcomes, ...causes, ...described])];
  const observed = names.filter((name) => !latent.has(name));
  const isPredictor = (name: string) =>
    !indicators.has(name) && !outcomes.has(name) && (graph !== undefined || !described.has(name));
  const predictors = observed.filter(isPredictor);
  return {
    observed: [...observed.filter((name) => !isPredictor(name)), ...predictors],
    latent: [...latent],
    predictors,
    indicators,
    outcomes,
    causes,
  };
}

/** What the defaults depend on, beyond the model text. */
export interface Design {
  readonly specification: Specification;
  readonly roles: Roles;
  readonly settings: Settings;
  readonly groups: number;
  readonly hasMeans: boolean;
  readonly fixedX: boolean;
  /** The number of thresholds of each ordered variable. */
  readonly thresholds: ReadonlyMap<string, number>;
  /** The dummies of each categorical column. */
  readonly families: readonly (readonly string[])[];
}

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

/** An unlabeled parameter, which is free if `fixed` is null. */
export function createRow({ lhs, op, rhs }: Relation, fixed: number | null, group = 0): Row {
  const [free, value] = [fixed === null, fixed ?? Number.NaN];
  return { lhs, op, rhs, group, label: "", added: true, exogenous: false, free, value, parameter: -1 };
}

function row(lhs: string, op: Operator, rhs: string, fixed: number | null = null, exogenous = false): Row {
  return Object.assign(createRow({ lhs, op, rhs }, exogenous ? 0 : fixed), { exogenous });
}

/** Every covariance among the names; `offset` 0 includes the variances. */
function pairs(names: readonly string[], offset: number, fixed: number | null, exogenous = false): Row[] {
  return names.flatMap((lhs, i) =>
    names.slice(i + offset).map((rhs) => row(lhs, "~~", rhs, fixed, exogenous)),
  );
}

const isReleased = ({ settings }: Design, group: number, kind: Settings["groupEqual"][number]) =>
  group > 0 && settings.groupEqual.includes(kind);

/** An indicator that alone measures a factor, and measures nothing else, is taken to be free of error. */
function soleIndicators({ terms }: Specification): Set<string> {
  const loadings = terms.filter(({ op }) => op === "=~");
  const isAlone = (side: "lhs" | "rhs", name: string) =>
    loadings.filter((term) => term[side] === name).length === 1;
  return new Set(
    loadings.filter(({ lhs, rhs }) => isAlone("lhs", lhs) && isAlone("rhs", rhs)).map(({ rhs }) => rhs),
  );
}

function variances(design: Design, group: number, modeled: readonly string[]): Row[] {
  const sole = soleIndicators(design.specification);
  const isScaleCarried = isReleased(design, group, "loadings") && !isReleased(design, group, "lv.variances");
  const observedValue = (name: string) => (design.thresholds.has(name) ? 1 : sole.has(name) ? 0 : null);
  return [
    ...modeled.map((name) => row(name, "~~", name, observedValue(name))),
    ...design.roles.latent.map((name) =>
      row(name, "~~", name, design.settings.stdLv && !isScaleCarried ? 1 : null),
    ),
  ];
}

function covariances({ specification, roles, settings, families }: Design): Row[] {
  const { observed, latent, predictors, indicators, outcomes, causes } = roles;
  const dummies = families
    .filter(([first]) => !predictors.includes(first))
    .flatMap((names) => pairs(names, 1, null));
  if (specification.graph) return dummies;
  const rootFactors = latent.filter((name) => !indicators.has(name) && !outcomes.has(name));
  const isSink = (name: string) => outcomes.has(name) && !causes.has(name) && !indicators.has(name);
  const sinks = pairs([...latent, ...observed].filter(isSink), 1, null).map((pair) =>
    settings.orthogonal && latent.includes(pair.rhs) ? createRow(pair, 0) : pair,
  );
  return [...pairs(rootFactors, 1, settings.orthogonal ? 0 : null), ...sinks, ...dummies];
}

function intercepts(design: Design, group: number, modeled: readonly string[]): Row[] {
  const { roles, settings, thresholds, fixedX } = design;
  const isOrderedFree = isReleased(design, group, "thresholds") && !isReleased(design, group, "intercepts");
  const isFree = (name: string) => !settings.growth && (!thresholds.has(name) || isOrderedFree);
  const areMeansFree =
    settings.growth || (isReleased(design, group, "intercepts") && !isReleased(design, group, "means"));
  return [
    ...modeled.map((name) => row(name, "~1", "", isFree(name) ? null : 0)),
    ...roles.predictors.map((name) => row(name, "~1", "", null, fixedX)),
    ...roles.latent.map((name) => row(name, "~1", "", areMeansFree ? null : 0)),
  ];
}

/** One group's parameters in lavaan's sem(), cfa() and growth(), in their order, even those that the text replaces. */
function defaultParameters(design: Design, group: number): Row[] {
  const modeled = dependentVariables(design.roles);
  const ordered = [...design.thresholds];
  const areScalesFree = isReleased(design, group, "thresholds");
  return [
    ...ordered.flatMap(([name, count]) =>
      Array.from({ length: count }, (_, k) => row(name, "|", `t${k + 1}`)),
    ),
    ...variances(design, group, modeled),
    ...covariances(design),
    ...pairs(design.roles.predictors, 0, null, design.fixedX),
    ...ordered.map(([name, count]) => row(name, "~*~", name, areScalesFree && count > 1 ? null : 1)),
    ...(design.hasMeans ? intercepts(design, group, modeled) : []),
  ];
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
      const feature = `a residual variance for the ordered ${quote(lhs)} (the theta parameterization)`;
      refuseFeature(term.line, feature);
    }
    const given = entryFor(modifiers.fixed, term, group, groups);
    const start = entryFor(modifiers.start, term, group, groups);
    const label = entryFor(modifiers.labels, term, group, groups) ?? "";
    const fixed = given === undefined && isMarker ? (start ?? 1) : (given ?? null);
    const written = { label, added: false, value: fixed ?? start ?? Number.NaN };
    return Object.assign(createRow(term, fixed, group), written);
  });
}

function rowsOfGroup(design: Design, group: number): Row[] {
  const rows = userRows(design, group);
  const present = new Set(rows.map(keyOf));
  for (const relation of defaultParameters(design, group)) {
    const key = keyOf(relation);
    if (present.has(key)) continue;
    present.add(key);
    rows.push(Object.assign(relation, { group }));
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
  const terms = entries.flatMap((entry) => parseModel(entry).terms);
  const absent = terms.find((term) => !present.has(keyOf(term)));
  if (!absent) return new Set(terms.map(keyOf));
  const message = `groupPartial names ${spellRelation(absent)}, which is not in the model.`;
  throw new CausalError("unknown-name", message);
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
  const rows = Array.from({ length: design.groups }, (_, group) => rowsOfGroup(design, group)).flat();
  const leaders = resolveTies(rows, findTies(rows, design));
  let count = 0;
  for (const [index, row] of rows.entries()) {
    const leader = rows[leaders[index]];
    if (leader.free) row.parameter = leader === row ? count++ : leader.parameter;
    else [row.free, row.value] = [false, leader.value];
  }
  checkLimit(count, MAX_PARAMETERS, "free parameters", `The model has ${count}. Fix or remove some.`);
  return { rows, count };
}
