// The table of parameters: those written, those that lavaan's defaults add, and the ties among them.

import { CausalError } from "../../../core/error.ts";
import { counted, quote } from "../../../core/wording.ts";
import { checkLimit } from "../../../data/table/limits.ts";
import type { Settings } from "../schema.ts";
import type { SemGroupEquality } from "../types.ts";
import {
  keyOf,
  type Operator,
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
  /** The parameters that `groupPartial` names. */
  readonly exceptions: readonly Term[];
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

/** Whether `groupEqual` holds a parameter of this kind equal, with no exception made for it. */
function isHeldEqual({ settings, exceptions }: Design, kind: SemGroupEquality, relation: Relation): boolean {
  if (!settings.groupEqual.includes(kind)) return false;
  return exceptions.every((term) => keyOf(term) !== keyOf(relation));
}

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
  const isScaleCarried = (lhs: string) =>
    isReleased(design, group, "loadings") &&
    !isHeldEqual(design, "lv.variances", { lhs, op: "~~", rhs: lhs });
  const { defaults, stdLv } = design.settings;
  const usual = defaults ? null : 0;
  const observedValue = (name: string) => (design.thresholds.has(name) ? 1 : sole.has(name) ? 0 : usual);
  return [
    ...modeled.map((name) => row(name, "~~", name, observedValue(name))),
    ...design.roles.latent.map((name) =>
      row(name, "~~", name, stdLv ? (isScaleCarried(name) ? null : 1) : usual),
    ),
  ];
}

function covariances({ specification, roles, settings, families }: Design): Row[] {
  const { observed, latent, predictors, indicators, outcomes, causes } = roles;
  const dummies = families
    .filter(([first]) => !predictors.includes(first))
    .flatMap((names) => pairs(names, 1, null));
  if (specification.graph || !settings.defaults) return dummies;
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
  // Means that only an option brought in must not be held at zero.
  const areUnwrittenZero =
    settings.growth || (!settings.defaults && design.specification.terms.some(({ op }) => op === "~1"));
  const isFree = (name: string) => !areUnwrittenZero && (!thresholds.has(name) || isOrderedFree);
  const isMeanFree = (lhs: string) =>
    settings.growth ||
    (isReleased(design, group, "intercepts") && !isHeldEqual(design, "means", { lhs, op: "~1", rhs: "" }));
  return [
    ...modeled.map((name) => row(name, "~1", "", isFree(name) ? null : 0)),
    ...roles.predictors.map((name) => row(name, "~1", "", null, fixedX)),
    ...roles.latent.map((name) => row(name, "~1", "", isMeanFree(name) ? null : 0)),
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

/**
 * The loading that is fixed to give each factor its scale: the first. That also holds it equal across groups, so
 * where `groupPartial` frees it, the next plain one takes its place.
 */
function chooseMarkers({ specification, roles, settings }: Design, exempt: ReadonlySet<string>): Set<Term> {
  if (settings.stdLv || !settings.defaults) return new Set();
  const markers = roles.latent.map((factor) => {
    const loadings = specification.terms.filter(({ lhs, op }) => op === "=~" && lhs === factor);
    const [first] = loadings;
    if (exempt.size === 0 || !exempt.has(keyOf(first))) return first;
    if (loadings.some(({ modifiers }) => modifiers.fixed?.some((value) => value)) || first.modifiers.fixed)
      return first;
    const isPlain = (term: Term) => !exempt.has(keyOf(term)) && Object.keys(term.modifiers).length === 0;
    return loadings.find(isPlain) ?? first;
  });
  return new Set(markers);
}

function userRows(
  { specification, groups, thresholds }: Design,
  group: number,
  markers: ReadonlySet<Term>,
): Row[] {
  return specification.terms.map((term) => {
    const { lhs, op, rhs, modifiers } = term;
    if (op === "~~" && lhs === rhs && thresholds.has(lhs)) {
      const feature = `a residual variance for the ordered ${quote(lhs)} (the theta parameterization)`;
      refuseFeature(term.line, feature);
    }
    const given = entryFor(modifiers.fixed, term, group, groups);
    const start = entryFor(modifiers.start, term, group, groups);
    const label = entryFor(modifiers.labels, term, group, groups) ?? "";
    const fixed = given === undefined && markers.has(term) ? (start ?? 1) : (given ?? null);
    const written = { label, added: false, value: fixed ?? start ?? Number.NaN };
    return Object.assign(createRow(term, fixed, group), written);
  });
}

function rowsOfGroup(design: Design, group: number, markers: ReadonlySet<Term>): Row[] {
  const rows = userRows(design, group, markers);
  const present = new Set(rows.map(keyOf));
  for (const relation of defaultParameters(design, group)) {
    const key = keyOf(relation);
    if (present.has(key)) continue;
    present.add(key);
    rows.push(Object.assign(relation, { group }));
  }
  return rows;
}

/** Null for what `groupEqual` leaves alone, as it does the moments of predictors. */
export function kindOf({ lhs, op, rhs, added }: Row, { latent, predictors }: Roles): SemGroupEquality | null {
  if (added && predictors.includes(lhs)) return null;
  const isLatent = latent.includes(lhs);
  if (op === "=~") return "loadings";
  if (op === "~") return "regressions";
  if (op === "|") return "thresholds";
  if (op === "~1") return isLatent ? "means" : "intercepts";
  if (op !== "~~") return null;
  if (lhs === rhs) return isLatent ? "lv.variances" : "residuals";
  return isLatent || latent.includes(rhs) ? "lv.covariances" : "residual.covariances";
}

/** The pairs of rows that a shared label, `equal("y~x")` or `groupEqual` holds equal. */
function findTies(
  rows: readonly Row[],
  { settings, roles }: Design,
  exempt: ReadonlySet<string>,
): [number, number][] {
  const firstWith = new Map<string, number>();
  const ties: [number, number][] = [];
  const tie = (key: string, index: number) => {
    const first = firstWith.get(key);
    if (first === undefined) firstWith.set(key, index);
    else ties.push([first, index]);
  };
  for (const [index, row] of rows.entries()) {
    if (row.label !== "") tie(`label ${row.label}`, index);
    // As in lavaan, labels decide for themselves which groups are equal, and a value written for one group holds for all.
    const isOpen = row.label === "" && (row.free || !row.added);
    const kind = isOpen && settings.groupEqual.length > 0 ? kindOf(row, roles) : null;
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
  const exempt = new Set(design.exceptions.map(keyOf));
  const markers = chooseMarkers(design, exempt);
  const rows = Array.from({ length: design.groups }, (_, group) =>
    rowsOfGroup(design, group, markers),
  ).flat();
  const leaders = resolveTies(rows, findTies(rows, design, exempt));
  let count = 0;
  for (const [index, row] of rows.entries()) {
    const leader = rows[leaders[index]];
    if (leader.free) row.parameter = leader === row ? count++ : leader.parameter;
    else [row.free, row.value] = [false, leader.value];
  }
  checkLimit(count, MAX_PARAMETERS, "free parameters", `The model has ${count}. Fix or remove some.`);
  return { rows, count };
}
