// The boundary: names, options and data become a model and its samples.
import { CausalError } from "../core/error.ts";
import { checkDistinct, indexOfName } from "../core/names.ts";
import type { Note } from "../core/note.ts";
import { quote, quoteAll } from "../core/wording.ts";
import type { Graph } from "../graph/graph.ts";
import { hasMissing } from "../numeric/missing-patterns.ts";
import { type Coding, codeColumns, codedNames, learnCodings } from "../regression/coding.ts";
import { readCountedMoments } from "../regression/counted-moments.ts";
import { readClusters } from "../regression/errors.ts";
import { isMoments, type Moments } from "../table/moments.ts";
import { readNumbers } from "../table/read.ts";
import type { Data, Table } from "../table/types.ts";
import { categoriesOf, categoryNotes, expandCategories } from "./categories.ts";
import { specifyGraph } from "./graph-terms.ts";
import { compileModel, type Model } from "./model.ts";
import { selectRows, splitGroups } from "./read-rows.ts";
import { assignRoles, type Roles } from "./roles.ts";
import { checkMoments, type Sample, summarizeRows, toLikelihoodMoments } from "./sample.ts";
import type { Settings } from "./settings.ts";
import { parseModel, type Specification } from "./syntax.ts";
import { refuseSyntax } from "./syntax-tokens.ts";

export interface Problem {
  readonly model: Model;
  readonly samples: readonly Sample[];
  readonly codings: readonly Coding[];
  /** The categories of each ordered variable, ascending. */
  readonly categories: ReadonlyMap<string, readonly number[]>;
  readonly clusters: number | null;
  readonly notes: readonly Note[];
}

type Reading = Omit<Problem, "model"> & { readonly specification: Specification; readonly roles: Roles };

const MAX_VARIABLES = 300;
const MAX_CATEGORIES = 20;

function checkSize({ observed, latent }: Roles): void {
  const count = observed.length + latent.length;
  if (count <= MAX_VARIABLES) return;
  throw new CausalError(
    "limit-exceeded",
    `The model has ${count} variables, dummies included; the limit is ${MAX_VARIABLES}.`,
  );
}

function readCategories(
  table: Table,
  { observed, predictors }: Roles,
  { ordered }: Settings,
): Map<string, number[]> {
  const dependent = observed.filter((name) => !predictors.includes(name));
  const names = ordered === true ? dependent : ordered || [];
  checkDistinct(names, "ordered");
  for (const name of names) indexOfName(name, dependent, "dependent variable");
  const entries = dependent
    .filter((name) => names.includes(name))
    .map((name): [string, number[]] => {
      const values = [...new Set(readNumbers(table, name))].sort((a, b) => a - b);
      if (values.length <= MAX_CATEGORIES) return [name, values];
      const problem = `${quote(name)} has ${values.length} values, and an ordered variable may have ${MAX_CATEGORIES}`;
      throw new CausalError("limit-exceeded", `${problem}. Leave it out of ordered.`);
    });
  return new Map(entries);
}

function readFromRows(data: Data, written: Specification, writtenRoles: Roles, settings: Settings): Reading {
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
  const samples = groups.map((group) => summarizeRows(group, roles.observed));
  return { specification, roles, samples, codings, categories, clusters: clusters?.count ?? null, notes };
}

function readFromMoments(
  data: Moments,
  specification: Specification,
  roles: Roles,
  settings: Settings,
): Reading {
  const { estimator, bootstrap, bootstrapParts, group, cluster } = settings;
  if (estimator !== "ml" || bootstrap > 0 || bootstrapParts || group !== undefined || cluster !== undefined) {
    const message =
      "Robust estimators, ordered, group, cluster and bootstrap need the rows, not their moments.";
    throw new CausalError("invalid-option", message);
  }
  if (asksForMeans(specification, settings) && !data.means) {
    throw new CausalError(
      "invalid-option",
      "The model has means, but the moments have none. Give means to createMoments.",
    );
  }
  const counted = readCountedMoments(data, roles.observed);
  const moments = toLikelihoodMoments(counted);
  checkMoments(moments, roles.observed, null);
  const samples = [{ label: null, columns: [], clusters: null, hasGaps: false, ...moments }];
  const codings = roles.observed.map((name) => ({ name, type: "number" as const }));
  return {
    specification,
    roles,
    samples,
    codings,
    categories: new Map(),
    clusters: null,
    notes: counted.notes,
  };
}

function asksForMeans({ terms }: Specification, settings: Settings): boolean {
  const { meanStructure, growth, missing, group, cluster, estimator } = settings;
  const isImplied = missing === "ml" || group !== undefined || cluster !== undefined || estimator === "wlsmv";
  return meanStructure || growth || isImplied || terms.some(({ op }) => op === "~1");
}

/** Predictors with gaps, or with a `<->` edge, must be modeled like any other variable. */
function chooseFixedX(
  { specification, roles, samples }: Reading,
  settings: Settings,
  notes: Note[],
): boolean {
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

export function readProblem(data: Data | Moments, source: string | Graph, settings: Settings): Problem {
  const written = typeof source === "string" ? parseModel(source) : specifyGraph(source);
  const writtenRoles = assignRoles(written);
  checkSize(writtenRoles);
  if (writtenRoles.observed.length === 0) refuseSyntax(1, "it has no observed variable");
  const reading = isMoments(data)
    ? readFromMoments(data, written, writtenRoles, settings)
    : readFromRows(data, written, writtenRoles, settings);
  const { specification, roles, samples, codings, categories, clusters } = reading;
  const notes = [...reading.notes];
  const thresholds = new Map([...categories].map(([name, values]) => [name, values.length - 1]));
  checkThresholdTerms(specification, thresholds);
  const model = compileModel({
    specification,
    roles,
    settings,
    groups: samples.length,
    hasMeans: asksForMeans(specification, settings),
    fixedX: chooseFixedX(reading, settings, notes),
    thresholds,
    families: categoriesOf(codings).map(codedNames),
  });
  return { model, samples, codings, categories, clusters, notes };
}
