// The boundary: names, options and data become a model and its samples.

import { CausalError } from "../../core/error.ts";
import { checkDistinct, indexOfName } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import { formatCount } from "../../core/number-format.ts";
import { counted, quote, quoteAll } from "../../core/wording.ts";
import { isMoments, type Moments, readCountedMoments } from "../../data/moments.ts";
import { makeTable, takeRows } from "../../data/table/build.ts";
import { checkNotCopied } from "../../data/table/copies.ts";
import { checkLimit } from "../../data/table/limits.ts";
import { checkMeanRows } from "../../data/table/mean-rows.ts";
import {
  checkHasRows,
  findMissing,
  isMissingAt,
  keepComplete,
  refuseMissing,
} from "../../data/table/missing.ts";
import { openSource, readColumn, readLabels, readNumbers } from "../../data/table/read.ts";
import type { Data, Table } from "../../data/table/types.ts";
import { checkEdgeTypes, checkGraph, type Graph } from "../../graph/graph.ts";
import { readClusters } from "../../model/covariance.ts";
import { type Coding, codeColumns, learnCodings, refuseConstant, termsOfCodings } from "../../model/frame.ts";
import { termLabel } from "../../model/terms.ts";
import { groupRows, rowsWhere } from "../../numeric/grouping.ts";
import { hasMissing } from "../../numeric/missing.ts";
import { compileModel, type Model } from "./model.ts";
import {
  checkMoments,
  type GroupRows,
  type GroupSample,
  pickRows,
  summarizeRows,
  toLikelihoodMoments,
} from "./sample.ts";
import type { Settings } from "./schema.ts";
import { assignRoles, type Design, dependentVariables, type Roles } from "./syntax/parameter-table.ts";
import { parseModel, type Specification, type Term, termOf } from "./syntax/parse.ts";
import { checkLabels, checkOptionsAct, readExceptions } from "./syntax/requests.ts";
import { refuseFeature, refuseSyntax } from "./syntax/tokens.ts";

const dummyNames = (category: Coding) => termsOfCodings([category]).map(termLabel);

type Category = Extract<Coding, { type: "category" }>;

export const categoriesAmong = (codings: readonly Coding[]): Category[] =>
  codings.filter((coding) => coding.type === "category");

/** A graph may give a category parents, but model text that does so most likely means an ordered variable. */
function checkUse({ name, levels }: Category, { terms, graph }: Specification): void {
  if (levels.length < 2) refuseConstant(name);
  for (const { lhs, op, rhs, modifiers, line } of terms) {
    if (op === "=~" ? rhs === name : op !== "~~" && lhs === name && !graph) {
      const remedy = "Code it as numbers, and list it in ordered if they are ranks.";
      const message = `Column ${quote(name)} holds labels, so it can only be a predictor. ${remedy}`;
      throw new CausalError("wrong-type", message);
    }
    const isShared = modifiers.labels || modifiers.fixed?.some((value) => value);
    if (levels.length > 2 && isShared && (lhs === name || rhs === name)) {
      refuseFeature(line, `one label or value for the ${levels.length - 1} dummies of ${quote(name)}`);
    }
  }
}

/** Puts each categorical column's dummies in its place. */
function expandCategories(specification: Specification, codings: readonly Coding[]): Specification {
  const categories = categoriesAmong(codings);
  if (categories.length === 0) return specification;
  for (const category of categories) checkUse(category, specification);
  checkDistinct(termsOfCodings(codings).map(termLabel), "the columns and their dummies");
  const dummies = new Map(categories.map((category) => [category.name, dummyNames(category)]));
  const expand = (name: string) => dummies.get(name) ?? [name];
  const expandTerm = (term: Term) =>
    expand(term.lhs).flatMap((lhs) =>
      (term.lhs === term.rhs ? [lhs] : expand(term.rhs)).map((rhs) => ({ ...term, lhs, rhs })),
    );
  const { terms, graph } = specification;
  return {
    ...specification,
    terms: terms.flatMap(expandTerm),
    graph: graph && { ...graph, observed: graph.observed.flatMap(expand) },
  };
}

function categoryNotes(codings: readonly Coding[], outcomes: ReadonlySet<string>): Note[] {
  return categoriesAmong(codings).map(({ name, levels }) => {
    const asOutcome = outcomes.has(name) ? " As an outcome, each is a linear probability model." : "";
    const message = `${quote(name)} enters as 0/1 dummies that compare each level with ${quote(levels[0])}.${asOutcome}`;
    return { code: "dummy-coded", message };
  });
}

/**
 * Reads a graph as a model. A latent node's edges to observed nodes are its loadings;
 * if it has none, it is a second-order factor, measured by its latent children.
 */
function specifyGraph(input: Graph): Specification {
  const graph = checkGraph(input, "fitSem");
  checkEdgeTypes(graph, ["-->", "<->"], "fitSem");
  const latent = new Set(graph.latent);
  const arrows = graph.edges.filter(({ type }) => type === "-->");
  const measured = new Set(arrows.filter(({ to }) => !latent.has(to)).map(({ from }) => from));
  const childless = graph.latent.find((name) => !arrows.some(({ from }) => from === name));
  if (childless !== undefined) {
    const message = `The latent node ${quote(childless)} has no children to measure it. Add some, or remove it.`;
    throw new CausalError("not-identified", message);
  }
  const observed = graph.nodes.filter((name) => !latent.has(name));
  if (observed.length === 0)
    throw new CausalError("invalid-graph", "The graph has no observed nodes to fit.");
  const hasParents = new Set(arrows.map(({ to }) => to));
  const isObservedRoot = (name: string) => !latent.has(name) && !hasParents.has(name);
  const terms = graph.edges.flatMap(({ from, to, type }) => {
    if (type === "<->") return isObservedRoot(from) && isObservedRoot(to) ? [] : [termOf(from, "~~", to)];
    const isLoading = latent.has(from) && !(latent.has(to) && measured.has(from));
    return [isLoading ? termOf(from, "=~", to) : termOf(to, "~", from)];
  });
  return { terms, definitions: [], equalities: [], graph: { observed, latent: graph.latent } };
}

const MAX_GROUPS = 100;

function keepRows(table: Table, keeps: (row: number) => boolean, reason: string, notes: Note[]): Table {
  const kept = rowsWhere(table.rows, keeps);
  if (kept.length === table.rows) return table;
  if (kept.length === 0) throw new CausalError("too-few-rows", `Every row ${reason}.`);
  const message = `Dropped ${formatCount(table.rows - kept.length)} of ${counted(table.rows, "row")}: each ${reason}.`;
  notes.push({ code: "rows-dropped", message });
  return takeRows(table, kept);
}

function applyMissingPolicy(table: Table, variables: number, { missing }: Settings, notes: Note[]): Table {
  if (missing === "drop") {
    const complete = keepComplete(table, table.names, missing);
    notes.push(...complete.notes);
    return complete.table;
  }
  for (const [index, column] of table.columns.entries()) {
    const row = missing === "ml" && index < variables ? -1 : findMissing(column);
    if (row >= 0)
      refuseMissing(table.names[index], row, `pass missing: ${index < variables ? '"ml" or ' : ""}"drop"`);
  }
  if (missing === "error") return table;
  const columns = table.columns.slice(0, variables);
  const hasCell = (row: number) => columns.some((column) => !isMissingAt(column, row));
  return keepRows(table, hasCell, "lacks all of the model's variables", notes);
}

/** The model's columns, then the group and the cluster, in the rows that the fit uses. */
function selectRows(data: Data, variables: readonly string[], settings: Settings, notes: Note[]): Table {
  const { group, groupLabels, cluster } = settings;
  const names = [...variables];
  for (const name of [group, cluster]) {
    if (name === undefined) continue;
    if (names.includes(name)) {
      const message = `${quote(name)} can be only one of: a variable of the model, the group, the cluster.`;
      throw new CausalError("invalid-option", message);
    }
    names.push(name);
  }
  checkMeanRows(data, variables);
  const columns = names.map((name, index) =>
    readColumn(data, name, index < variables.length ? undefined : "text"),
  );
  if (cluster === undefined) checkNotCopied(data, columns, { takesCluster: true });
  const whole = makeTable(names, columns);
  checkHasRows(whole.rows);
  const table = applyMissingPolicy(whole, variables.length, settings, notes);
  if (group === undefined || groupLabels === undefined) return table;
  const { codes, levels } = readLabels(table, group);
  const wanted = new Set(groupLabels.map((label) => indexOfName(label, levels, "group", "unknown-level")));
  return keepRows(table, (row) => wanted.has(codes[row]), "is in none of groupLabels", notes);
}

function splitGroups(
  table: Table,
  columns: readonly Float64Array[],
  clusters: Int32Array | null,
  { group, groupLabels }: Settings,
): GroupRows[] {
  if (group === undefined) return [{ label: null, columns, clusters }];
  const { codes, levels } = readLabels(table, group);
  checkLimit(levels.length, MAX_GROUPS, `groups in column ${quote(group)}`, "For classes, use cluster.");
  const { starts, rows } = groupRows(codes, levels.length);
  const order = groupLabels?.map((label) => levels.indexOf(label)) ?? [...new Set(codes)];
  return order.map((code) =>
    pickRows({ label: levels[code], columns, clusters }, rows.subarray(starts[code], starts[code + 1])),
  );
}

export interface Problem {
  readonly model: Model;
  readonly samples: readonly GroupSample[];
  readonly codings: readonly Coding[];
  /** The categories of each ordered variable, ascending. */
  readonly categories: ReadonlyMap<string, readonly number[]>;
  readonly clusters: number | null;
  readonly notes: readonly Note[];
}

type Inputs = Omit<Problem, "model"> & { readonly specification: Specification; readonly roles: Roles };

const MAX_VARIABLES = 300;
const MAX_CATEGORIES = 20;

function checkSize({ observed, latent }: Roles): void {
  const count = observed.length + latent.length;
  checkLimit(count, MAX_VARIABLES, "variables", `The model has ${count}, dummies included. Leave some out.`);
}

function readCategories(table: Table, roles: Roles, { ordered }: Settings): Map<string, number[]> {
  const dependent = dependentVariables(roles);
  const names = ordered === true ? dependent : ordered || [];
  checkDistinct(names, "ordered");
  for (const name of names) indexOfName(name, dependent, "dependent variable");
  const entries = dependent
    .filter((name) => names.includes(name))
    .map((name): [string, number[]] => {
      const values = [...new Set(readNumbers(table, name))].sort((a, b) => a - b);
      checkLimit(values.length, MAX_CATEGORIES, `values in ${quote(name)}`, "Leave it out of ordered.");
      return [name, values];
    });
  return new Map(entries);
}

function readFromRows(data: Data, written: Specification, writtenRoles: Roles, settings: Settings): Inputs {
  const notes: Note[] = [];
  const table = selectRows(data, writtenRoles.observed, settings, notes);
  const categories = readCategories(table, writtenRoles, settings);
  const codings = learnCodings(table, writtenRoles.observed);
  const specification = expandCategories(written, codings);
  const roles = specification === written ? writtenRoles : assignRoles(specification);
  checkSize(roles);
  notes.push(...categoryNotes(codings, writtenRoles.outcomes));
  const coded = codeColumns(table, codings);
  const columns = roles.observed.map((name) => coded.columns[coded.names.indexOf(name)]);
  const clusters = settings.cluster === undefined ? null : readClusters(table, settings.cluster);
  const groups = splitGroups(table, columns, clusters?.unitOfRow ?? null, settings);
  const samples = groups.map((group) => summarizeRows(group, roles.observed, settings));
  return { specification, roles, samples, codings, categories, clusters: clusters?.count ?? null, notes };
}

function readFromMoments(
  data: Moments,
  specification: Specification,
  roles: Roles,
  settings: Settings,
): Inputs {
  const { estimator, bootstrap, bootstrapParts, group, cluster } = settings;
  if (estimator !== "ml" || bootstrap > 0 || bootstrapParts || group !== undefined || cluster !== undefined) {
    const message =
      "Robust estimators, ordered, group, cluster and bootstrap need the rows, not their moments.";
    throw new CausalError("invalid-option", message);
  }
  if (asksForMeans(specification, settings) && !data.means) {
    const message = "The model has means, but the moments have none. Give means to createMoments.";
    throw new CausalError("invalid-option", message);
  }
  const { notes, ...unbiased } = readCountedMoments(data, roles.observed);
  const moments = toLikelihoodMoments(unbiased);
  checkMoments(moments, roles.observed, null);
  const samples = [{ label: null, columns: [], clusters: null, hasGaps: false, ...moments }];
  const codings = roles.observed.map((name) => ({ name, type: "number" as const }));
  return { specification, roles, samples, codings, categories: new Map(), clusters: null, notes };
}

function asksForMeans({ terms }: Specification, settings: Settings): boolean {
  const { meanStructure, growth, missing, group, cluster, estimator } = settings;
  const isImplied = missing === "ml" || group !== undefined || cluster !== undefined || estimator === "wlsmv";
  return meanStructure || growth || isImplied || terms.some(({ op }) => op === "~1");
}

/** Predictors with gaps, or with a `<->` edge, must be modeled like any other variable. */
function chooseFixedX({ specification, roles, samples }: Inputs, settings: Settings, notes: Note[]): boolean {
  const { observed, predictors } = roles;
  const hasGaps = (name: string) =>
    samples.some((sample) => sample.hasGaps && hasMissing(sample.columns[observed.indexOf(name)]));
  const covaries = (name: string) =>
    specification.terms.some(({ lhs, op, rhs }) => op === "~~" && (lhs === name || rhs === name));
  const gapped = predictors.filter(hasGaps);
  const random = [...gapped, ...predictors.filter(covaries)];
  if (random.length === 0) return settings.fixedX ?? true;
  if (settings.fixedX || settings.estimator === "wlsmv") {
    const message = `${quoteAll(random)} cannot be fixed, as fixedX and ordered require: a fixed predictor has no gaps and no <-> edge.`;
    throw new CausalError("invalid-option", message);
  }
  if (gapped.length > 0 && settings.fixedX === undefined) {
    const message = `To keep the rows that lack ${quoteAll(gapped)}, the predictors' moments are estimated, not fixed.`;
    notes.push({ code: "predictors-modeled", message });
  }
  return false;
}

function checkThresholdTerms({ terms }: Specification, thresholds: ReadonlyMap<string, number>): void {
  for (const { lhs, op, rhs, line } of terms) {
    if (op !== "|" && op !== "~*~") continue;
    const count =
      thresholds.get(lhs) ??
      refuseSyntax(line, `${op} needs ${quote(lhs)} to be listed in the option ordered`);
    const isThreshold = /^t[1-9]\d*$/.test(rhs) && Number(rhs.slice(1)) <= count;
    if (op === "|" && !isThreshold)
      refuseSyntax(line, `${quote(lhs)} has thresholds t1 to t${count}, but no ${quote(rhs)}`);
  }
}

function readRoles(written: Specification): Roles {
  const roles = assignRoles(written);
  checkSize(roles);
  if (roles.observed.length === 0) refuseSyntax(1, "it has no observed variable");
  return roles;
}

/** The design of a model that has no thresholds and no exceptions to `groupEqual`. */
function designOf(inputs: Inputs, settings: Settings, notes: Note[]): Design {
  const { specification, roles, samples, codings } = inputs;
  return {
    specification,
    roles,
    settings,
    groups: samples.length,
    hasMeans: asksForMeans(specification, settings),
    fixedX: chooseFixedX(inputs, settings, notes),
    thresholds: new Map(),
    exceptions: [],
    families: categoriesAmong(codings).map(dummyNames),
  };
}

export function readProblem(data: Data | Moments, source: string | Graph, settings: Settings): Problem {
  const written = typeof source === "string" ? parseModel(source) : specifyGraph(source);
  const writtenRoles = readRoles(written);
  checkLabels(written, (name) => (isMoments(data) ? data.names : openSource(data).names()).includes(name));
  const inputs = isMoments(data)
    ? readFromMoments(data, written, writtenRoles, settings)
    : readFromRows(data, written, writtenRoles, settings);
  const { specification, samples, codings, categories, clusters } = inputs;
  const notes = [...inputs.notes];
  const thresholds = new Map([...categories].map(([name, values]) => [name, values.length - 1]));
  checkThresholdTerms(specification, thresholds);
  const design = designOf(inputs, settings, notes);
  const model = compileModel({ ...design, thresholds, exceptions: readExceptions(settings) });
  checkOptionsAct(model.design, model.rows);
  return { model, samples, codings, categories, clusters, notes };
}

/** As `readProblem` for rows and a graph, where `missing` is the only option given. */
export function readGraphProblem(data: Data, graph: Graph, settings: Settings): Problem {
  const written = specifyGraph(graph);
  const inputs = readFromRows(data, written, readRoles(written), settings);
  const notes = [...inputs.notes];
  return { ...inputs, model: compileModel(designOf(inputs, settings, notes)), notes };
}
