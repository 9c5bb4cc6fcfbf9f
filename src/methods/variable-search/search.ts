// The search for variables: selection, the graph that checks it, cross-validation and the result.

import type { Note } from "../../core/note.ts";
import { reportProgress, withPasses } from "../../core/progress.ts";
import { createRandom } from "../../core/random.ts";
import { describeFormula } from "../../data/formula/describe.ts";
import { eventKindsOf } from "../../data/formula/inspect.ts";
import { pickLogOptions } from "../../data/formula/options.ts";
import { parseFormula } from "../../data/formula/parse.ts";
import { makeTable, numberColumn } from "../../data/table/build.ts";
import type { Data } from "../../data/table/types.ts";
import type { Graph } from "../../graph/graph.ts";
import { type Folds, mapFolds, type Split } from "../../model/folds.ts";
import { areaUnderCurve, rSquared } from "../../model/metrics.ts";
import { type Units, unitsById } from "../../model/units.ts";
import { gather, rowNumbers } from "../../numeric/grouping.ts";
import { dot } from "../../numeric/summary.ts";
import { pc } from "../discovery/constraint/pc.ts";
import { valuesOf } from "../variables/evaluate.ts";
import { addNote, indexRoster, type Log, matchOwners, openLog } from "../variables/log/open.ts";
import { openStore } from "../variables/log/store.ts";
import { camelCase, claimName } from "../variables/profile.ts";
import type { Candidate } from "./candidates.ts";
import { parseSearchOptions, type SearchVariablesOptions, type Settings } from "./options.ts";
import { type FoundVariable, fitOutcomeModel, predictByModel, type VariableSearch } from "./predict.ts";
import { chooseFolds, findCopies, onePerUnit, readSearchSample, type SearchSample } from "./sample.ts";
import { createTraining, extendBasis } from "./scorer.ts";
import { selectByObjective, selectVariables } from "./select.ts";
import { buildSpace, createAllows, type Space } from "./space/space.ts";

/** Conditioning on more than this many takes long, and selection has already conditioned on everything at once. */
const DEPTH = 3;

/** The background's columns, less any that is constant or follows from the others on these rows. */
function independentBackground({ background, filled, outcome }: SearchSample, rows: Int32Array) {
  let basis = extendBasis([], [new Float64Array(outcome.length).fill(1)], rows);
  return filled.flatMap((values, j) => {
    const before = basis.length;
    basis = extendBasis(basis, [values], rows);
    return basis.length > before ? [{ label: background.names[j], values }] : [];
  });
}

/** PC over background, variables and outcome, in those tiers. `names` has one per variable, and then the outcome's. */
function searchGraph(
  chosen: readonly Candidate[],
  names: readonly string[],
  sample: SearchSample,
  rows: Int32Array,
): Graph {
  const background = independentBackground(sample, rows);
  const tiers = [background.map(({ label }) => label), names.slice(0, -1), names.slice(-1)].filter(
    (tier) => tier.length > 0,
  );
  const columns = [...background, ...chosen, { values: sample.outcome }].map(({ values }) =>
    numberColumn(gather(values, rows)),
  );
  return pc(makeTable(tiers.flat(), columns), { knowledge: { tiers }, depth: DEPTH }).graph;
}

/** Drops the variables that the graph does not join to the outcome, until all that are left are. */
function keepAdjacent(chosen: readonly Candidate[], sample: SearchSample, rows: Int32Array): Candidate[] {
  if (chosen.length === 0) return [];
  const taken = [...sample.background.names];
  const names = [...chosen.map(({ formula }) => formula), "the outcome"].map((name) =>
    claimName(name, taken),
  );
  const { edges } = searchGraph(chosen, names, sample, rows);
  const outcome = names[chosen.length];
  const kept = chosen.filter((_, index) =>
    edges.some(({ from, to }) => [from, to].includes(outcome) && [from, to].includes(names[index])),
  );
  return kept.length === chosen.length ? kept : keepAdjacent(kept, sample, rows);
}

interface Search {
  readonly settings: Settings & { readonly onPass: () => void };
  readonly sample: SearchSample;
  readonly log: Log;
  readonly space: Space;
  readonly copies: Units;
  readonly clusters: Units | undefined;
}

const SAME_VARIABLE = 0.9;

/** Everything that looks at the outcome happens here, on the given rows alone. */
function choose({ settings, sample, space, copies, clusters }: Search, given: Int32Array): Candidate[] {
  const rows = onePerUnit(given, copies);
  const training = createTraining(rows, sample.filled, sample.outcome, clusters?.unitOfRow, settings.onPass);
  if (typeof settings.objective === "function")
    return selectByObjective(space, training, sample, settings.objective, settings);
  const chosen = selectVariables(space, training, settings, createRandom(settings.seed, "shuffles"));
  return settings.objective === "causal" ? keepAdjacent(chosen, sample, rows) : chosen;
}

function crossValidate(search: Search, folds: Folds) {
  const { outcome, isBinary, background } = search.sample;
  const [full, baseline] = [new Float64Array(outcome.length), new Float64Array(outcome.length)];
  const predict = (into: Float64Array, variables: readonly Float64Array[], { train, test }: Split) => {
    const model = fitOutcomeModel(search.sample, variables, train);
    const predicted = predictByModel(model, [...background.columns, ...variables], outcome.length);
    for (const row of test) into[row] = predicted[row];
  };
  const chooseAndPredict = (split: Split) => {
    const chosen = choose(search, split.train);
    // Models use the formulas' own values, exactly as `predictOutcome` will compute them.
    predict(full, valuesOf(search.log, chosen), split);
    predict(baseline, [], split);
    return chosen;
  };
  const choices = mapFolds(folds, chooseAndPredict, search.settings);
  const [auc, baselineAuc] = [full, baseline].map((predictions) =>
    isBinary ? areaUnderCurve(outcome, predictions) : null,
  );
  return {
    choices,
    scores: { r2: rSquared(outcome, full), baselineR2: rSquared(outcome, baseline), auc, baselineAuc },
  };
}

function describeFound(candidate: Candidate, name: string, choices: readonly Candidate[][]): FoundVariable {
  const { formula, values } = candidate;
  const isAlike = (other: Candidate) =>
    dot(values, other.values) ** 2 >
    SAME_VARIABLE ** 2 * dot(values, values) * dot(other.values, other.values);
  const stability =
    choices.length > 0 ? choices.filter((chosen) => chosen.some(isAlike)).length / choices.length : null;
  return {
    name,
    formula,
    description: describeFormula(formula),
    about: eventKindsOf(parseFormula(formula)),
    stability,
  };
}

/** The log was joined to the students with an outcome, but the others' ids are no strangers. */
function notesOnLog({ log, sample, settings }: Search): Note[] {
  const { student = "student" } = settings;
  const everyone = openStore(settings.roster);
  if (everyone.rows === sample.roster.rows) return log.notes;
  const { notes } = matchOwners(log.events, student, indexRoster(everyone, student));
  return [...notes, ...log.notes.filter(({ code }) => code !== "unmatched-ids")];
}

function addClosingNotes({ log, settings }: Search, found: number, isNoBetter: boolean): void {
  if (found > 0 && isNoBetter)
    addNote(
      log.notes,
      "no-better-than-background",
      "Out of sample, searching did no better than the background alone. Do not rely on these variables.",
    );
  if (found === 0)
    addNote(
      log.notes,
      "nothing-found",
      "No formula explains the outcome better than the best of so many would by chance.",
    );
  if (found === settings.maxVariables)
    addNote(log.notes, "work-limit", `The search stopped at maxVariables, ${found}.`);
  if (!settings.crossValidate)
    addNote(log.notes, "not-cross-validated", "The scores are null, because crossValidate is false.");
  if (settings.cutoff === undefined)
    addNote(
      log.notes,
      "no-cutoff",
      "With no cutoff, events after the outcome may have been used. Give one if the log runs past it.",
    );
}

/**
 * Searches formulas over a log for a few that explain an outcome beyond the background.
 * It returns none unless the best formula beats the best found on shuffled outcomes.
 *
 * @remarks
 * **What is tried.**
 * - Filters: all events, the 40 commonest values of each category, 0/1 flags, questions in free text, and pairs of
 *   kinds.
 * - Volume: counts, their logarithms, shares, whether there is any, and ratios of two kinds.
 * - Amounts: the mean, sum, median, extremes, spread, first and last of numeric columns, of word counts, and of the
 *   time before a deadline.
 * - Rhythm: active days and weeks, streaks, sessions, gaps, trend, first and latest activity, and time of day and week.
 * - Variety and order: distinct values and entropy of categories, and one kind of event followed by another.
 * - With a `recipient` column: counts, shares, senders, means and sums of the events addressed to a student.
 * - Windows: counts, shares, active days, means and sums over every run of weeks; of days in a period under three
 *   weeks, and of longer steps past twelve weeks.
 * - Variants of the best: window ends moved day by day, logarithms, roots, squares, ratios, and sums of two correlated,
 *   standardized variables.
 *
 * Numbers are amounts unless their column is declared a category. Two defaults follow names. Whole numbers are labels
 * in an id column, or in `type`, `action`, `resource`, `forum`, `activity`, `component`, `event`, `chapter`, `module`
 * or `page`. With numeric times, a column whose name starts with `due` or `deadline` is a deadline.
 *
 * Up to 12 columns of each type are used, and the 5,000 simplest formulas, or fewer above 5,000 students; a note says
 * when some were left untried. It skips a log column with the outcome's name, one in which most events have a value of
 * their own, and formulas that are known for under a fifth of the students or on which fewer than five differ.
 *
 * **How it chooses.**
 * 1. Each formula has a prior weight, smaller for each filter, window and transform in it. Its evidence is the p-value
 *    of its partial correlation with the outcome, divided by that weight: a weighted Bonferroni correction.
 * 2. The best formula must beat the best found on shuffled outcomes, at the 4% level with 199 shuffles. The shuffles
 *    are skipped when the evidence is hopeless, or overwhelming and spread over many students.
 * 3. Formulas are added, swapped and dropped until no single change helps. Each needs a corrected p-value, given the
 *    others, below 0.2 for `"prediction"` and 0.05 for `"causal"`. A proxy is dropped once the variable that it stands
 *    in for is present.
 * 4. For `"causal"`, one formula replaces two where it fits as well, and a sum of two kinds of event gives way to its
 *    parts unless it clearly fits better. Then PC runs with the tiers background, variables and outcome, and only
 *    variables adjacent to the outcome stay.
 * 5. The model is a linear or logistic ridge regression, whose penalties are estimated from the training students.
 *
 * Missing cells of the background count as average, with a note. Students with exactly the same event times, as copied
 * records have, count once as evidence and share a dealt fold.
 *
 * @throws CausalError `too-few-rows` below 20 students plus one per background column, `missing-value` for a
 * missing outcome under `missing: "error"`, and whatever `constructVariables` throws.
 * @example
 * ```ts
 * const found = searchVariables(events, { roster: students, outcome: "exam", background: ["gpa"], cutoff: "2024-03-04" });
 * found.variables; // { activeDays: "distinct(date())", ... }
 * ```
 */
export function searchVariables(
  events: Data,
  options: SearchVariablesOptions & { readonly crossValidate?: true },
): VariableSearch;
export function searchVariables(events: Data, options: SearchVariablesOptions): VariableSearch<number | null>;
export function searchVariables(
  events: Data,
  options: SearchVariablesOptions,
): VariableSearch<number | null> {
  const settings = withPasses(parseSearchOptions(options));
  const sample = readSearchSample(settings);
  const log = openLog(events, sample.roster, settings, settings);
  const copies = findCopies(log);
  const clusters = settings.cluster === undefined ? undefined : unitsById(sample.roster, settings.cluster);
  const folds = settings.crossValidate ? chooseFolds(sample, clusters ?? copies, settings) : undefined;
  const space = buildSpace(log, settings, createAllows(log, settings), sample.outcomeColumns);
  const search = { settings, sample, log, copies, clusters, space };
  reportProgress(settings, "selection", 0, 1);
  const everyone = rowNumbers(sample.outcome.length);
  const chosen = choose(search, everyone);
  const validation = folds && crossValidate(search, folds);
  const taken = [...sample.roster.names];
  const names = chosen.map(({ words, isGiven }) =>
    claimName(isGiven ? words[0] : camelCase(...words), taken),
  );
  const { start, cutoff } = log.clock.stated;
  const { r2, baselineR2 } = validation?.scores ?? {};
  addClosingNotes(search, chosen.length, (r2 ?? 1) <= (baselineR2 ?? 0));
  return {
    kind: "variableSearch",
    version: 1,
    objective: typeof settings.objective === "function" ? "custom" : settings.objective,
    outcome: settings.outcome,
    variables: Object.fromEntries(chosen.map(({ formula }, index) => [names[index], formula])),
    found: chosen.map((candidate, index) =>
      describeFound(candidate, names[index], validation?.choices ?? []),
    ),
    graph:
      settings.objective === "causal" && chosen.length > 0
        ? searchGraph(chosen, [...names, settings.outcome], sample, onePerUnit(everyone, copies))
        : null,
    ...(validation?.scores ?? { r2: null, baselineR2: null, auc: null, baselineAuc: null }),
    rows: everyone.length,
    formulasTried: space.candidates.length,
    folds: folds?.count ?? 0,
    model: fitOutcomeModel(sample, valuesOf(log, chosen), everyone, names),
    background: sample.codings,
    log: pickLogOptions({ ...settings, start: start ?? undefined, cutoff: cutoff ?? undefined }),
    notes: [...sample.notes, ...notesOnLog(search)],
  };
}
