import type { Note } from "../core/note.ts";
import { reportProgress } from "../core/progress.ts";
import { parseOptions } from "../core/schema.ts";
import { rowCount } from "../data/table/read.ts";
import type { Data } from "../data/table/types.ts";
import type { Graph } from "../graph/graph.ts";
import { ancestors } from "../graph/relatives.ts";
import type { SemFit } from "../methods/sem/types.ts";
import { checkActionNames, findActionable } from "./advise/actionable.ts";
import type { StudyAdvice } from "./advise/advice.ts";
import { advise, fitHindsight, listBelowGoal } from "./advise/advice.ts";
import { buildRules, listUsable } from "./advise/rules.ts";
import {
  noteCurves,
  noteFloorBlocks,
  noteMarkFormulas,
  noteUnusedActions,
  noteUnusedMarks,
} from "./cautions.ts";
import type { Structure } from "./discover.ts";
import type { StudyEffect } from "./estimate/effects.ts";
import { findEffects } from "./estimate/find.ts";
import type { EffectAcrossCourses, EffectByGroup } from "./estimate/subgroups.ts";
import { checkSubgroups } from "./estimate/subgroups.ts";
import type { JointAssociation } from "./estimate/together.ts";
import { buildModel } from "./forecast/build.ts";
import { mostForecastLevels } from "./forecast/features.ts";
import type { StudyModel } from "./forecast/model.ts";
import { labelVariables } from "./labels.ts";
import { buildCohort } from "./measure/cohort.ts";
import { checkMarksDeclared } from "./measure/marks.ts";
import { addSearchedVariables, measure } from "./measure/measure.ts";
import type { Measured, StudyVariable } from "./measure/variables.ts";
import { buildOverview, type StudyOverview } from "./overview/overview.ts";
import { createSteps, type EffectStep } from "./overview/steps.ts";
import { fitPathModel } from "./path-model.ts";
import { type AnalyzeOptions, analyzeFields, resolveSpec } from "./spec.ts";
import type { StudyEdge } from "./stability.ts";
import { measureTrialBasis, type TrialBasis } from "./trial-basis.ts";
import { type Outcome, outcomeWords, plainName } from "./words/names.ts";

/** `label` is the variable in plain words, as reports call it. */
type Labeled<T> = T & { readonly label: string };

export interface Study {
  readonly kind: "study";
  /** The outcome's name: its column or its formula. */
  readonly outcome: string;
  readonly passFail: boolean;
  readonly better: "higher" | "lower";
  /** Plain words by name: those given, and for every other variable its name spelled out or its description. */
  readonly labels: Readonly<Record<string, string>>;
  readonly goal: number | null;
  /** The students behind the estimates, out of `rosterRows`. */
  readonly rows: number;
  readonly rosterRows: number;
  /** The students who left, of whom effects and advice say nothing, and whether the roster or a silent log showed it. */
  readonly left: { readonly students: number; readonly source: "roster" | "silence" } | null;
  /**
   * The columns within whose levels students are compared, apart from those in the graph. They are each course or term
   * of a key (all its columns but the one of most levels, which is the id), the `cluster`, and each background category
   * of over 30 levels. Whole numbers under `background` count as labels where a mean for each fits the outcome clearly
   * better than a parabola, as with school codes.
   */
  readonly groups: readonly string[];
  /** The variables studied, in time order. */
  readonly variables: readonly Labeled<StudyVariable>[];
  readonly tiers: readonly (readonly string[])[];
  /** The class of graphs that fits best: `---` joins two variables where either direction would do. */
  readonly graph: Graph;
  readonly edges: readonly StudyEdge[];
  /** One member of the class, and its fit as a path model. */
  readonly dag: Graph;
  readonly fit: SemFit;
  readonly effects: readonly (Labeled<StudyEffect> & { readonly step: EffectStep })[];
  /**
   * Each hidden trait, such as general engagement, that the data show and the effects allow for: its measures. These
   * are three or more that load on one factor that fits, among counts of the log's commonest kinds of event, roster
   * behaviors and means of recorded values. The kinds come from the column that the formulas single out, or else the
   * one that `standardVariables` uses. The trait's strength is the one that leaves the fewest measures with an effect
   * of their own (Miao, Hu, Ogburn and Zhou 2023), and an effect's `formula` takes it off as `offset(trait)`. An
   * interval covers every plausible strength, and a claim must hold at each and at none. The graph allows for no trait.
   */
  readonly traits: readonly (readonly string[])[];
  /**
   * Behaviors correlated by 0.4 or more, of which none is supported but whose mean goes with the outcome among students
   * alike in background, marks and the supported behaviors. Its sign can differ from the raw correlation's.
   */
  readonly together: readonly JointAssociation[];
  /** Each supported effect within the levels of each column of `by`. */
  readonly subgroups: readonly EffectByGroup[];
  /**
   * Each supported effect in each course or term, where the study pools several. Clusters count as courses if they have
   * 100 students on average.
   */
  readonly acrossCourses: readonly EffectAcrossCourses[];
  /**
   * One entry per student who stayed and missed the goal, in roster order: the cheapest change that would have reached
   * it with `probability`, all else about that student kept.
   *
   * @remarks
   * - The chance allows for the uncertainty of the effects, widened for those that only just passed the test.
   * - Only behaviors in `actions` change, in their direction, and only if their effect is supported and points that
   *   way.
   * - The outcome follows ln(offset + x) or a straight line, whichever is the median of their posterior. An amount of
   *   activity diminishes within each unit of work, or else each fortnight, so a plan is to be spread evenly.
   * - Costs are in standard deviations unless an action has a `weight`, and whole-number variables move in whole steps.
   */
  readonly advice: readonly StudyAdvice[];
  /** The causes of the outcome that cannot be advised, but that advisable behaviors affect. */
  readonly upstream: readonly { readonly cause: string; readonly actions: readonly string[] }[];
  /** The variances and curves from which `planTrial` works. */
  readonly trialBasis: TrialBasis;
  /**
   * The dates, counts, gaps and trial of which the report tells. The trial is of the largest finding that may be
   * advised and takes at most ten times the students at hand or, with none, of about 0.2 standard deviations. Gaps are
   * by `by`, and by each background column of two values or up to 12 labels; leavers with a result count in them. A
   * profile has about five groups of students, adjusted to the same mix of courses or clusters.
   */
  readonly overview: StudyOverview;
  readonly model: StudyModel;
  readonly notes: readonly Note[];
}

/** The outcome's causes that cannot be advised themselves, with the advisable behaviors above each. */
function findUpstream(
  { graph, edges }: Structure,
  outcome: string,
  advisable: readonly string[],
  effects: readonly StudyEffect[],
): Study["upstream"] {
  const settled = { ...graph, edges: edges.filter((edge) => edge.settled) };
  return ancestors(settled, outcome)
    .filter((cause) => !advisable.includes(cause))
    .filter((cause) => effects.every(({ variable, supported }) => supported || variable !== cause))
    .map((cause) => ({
      cause,
      actions: ancestors(settled, cause).filter((name) => advisable.includes(name)),
    }))
    .filter(({ actions }) => actions.length > 0);
}

function listVariables({ variables }: Measured, named: Outcome): Study["variables"] {
  const studied = variables.map(({ name, role, formula, description }) => ({
    name,
    label: plainName(name, named.labels),
    role,
    formula,
    description,
  }));
  return [
    ...studied,
    { name: named.outcome, label: outcomeWords(named), role: "outcome", formula: null, description: null },
  ];
}

/**
 * Finds what drives an outcome in a finished course, by how much, and what each student who missed the goal could have
 * changed. It takes a roster and perhaps a log, and uses the strongest evidence that they allow; each effect says
 * which. Hidden causes remain possible.
 *
 * @remarks
 * **Who is studied.** No student is dropped without a note. A study needs 20 students, and 10 more than it has
 * variables and category levels, of which it takes at most 400.
 * - A student with a missing roster cell is kept, by 20 imputations pooled with Rubin's rules. One for whom a formula
 *   is undefined is kept, with a term for having no value.
 * - A variable is set aside if it is constant, a copy, exactly dependent on others, has under 10 values, or is a
 *   behavior with more labels than a quarter of the students. Of two that determine each other, the one listed later
 *   goes.
 * - So is one that follows from the outcome and the others, up to the rounding of its own digits. A nearly exact one
 *   stays, with a note if it shares over 94% of the outcome's variance.
 * - A behavior's level that under 3 students have counts as its baseline. Labels are taken as written, with a note
 *   where two differ only by case or a final period.
 *
 * **The end of the course.** With no `cutoff`, it is the last busy week, and a note counts the later events. The study
 * asks for `cutoff` if the log resumes after three quiet weeks with 5 to 25% of its events, or if most of the class
 * stops at once while the rest go on. Courses of a key, or clusters, whose starts or ends lie two weeks or more apart
 * get their own dates and leavers; one of under 20 students takes those of the nearest larger one. To give the dates
 * yourself, pass `start` and `cutoff` as roster columns.
 *
 * **How effects are found.**
 * 1. The graph comes from BOSS under the tiers, on ranks where those are more linear than the values. The search is
 *    repeated on resamples, and an arrow is `settled` if, in the first 60% of them, 60% of those that have the edge
 *    agree on its direction.
 * 2. One DAG of the class is fitted as a path model.
 * 3. Each behavior is adjusted for every variable that it cannot have changed, since a missed edge is no proof of
 *    independence. The graph decides only which other behaviors it does change. The regression is linear, or logistic
 *    for pass/fail, with HC3 errors. For a numeric outcome and roster columns with no missing cell, `fitRegression` on
 *    the effect's `formula` gives the same estimate. A behavior that `knowledge` leaves no path to the outcome gets 0.
 * 4. An effect is `supported` if every effect that the unsettled edges allow has one sign and is significant at 2.5%
 *    after Holm's correction, and there is no `doubt`. It must survive without the five students (one in 25 of a small
 *    class) who favor it most, and without the five most extreme.
 * 5. A formula's effect must keep its sign without the other formulas that read the same events, since nobody can
 *    change one while holding the others fixed. A longer time since the last event is never claimed to help: it stands
 *    for finishing early.
 *
 * **The report's wording.**
 * - "Appears to raise": supported. "May raise": not supported, but the interval excludes zero.
 * - "Only correlates": the raw correlation is over 3 standard errors from zero, and the interval holds zero but
 *   excludes half the unadjusted slope. "Cannot tell how much": the same, with an interval too wide for that.
 * - "Could mimic such a path": over half of a supported effect passes through other behaviors.
 * - The fit is close with a CFI of at least 0.95 and an RMSEA of at most 0.06, and fair with 0.90 and 0.08. Otherwise
 *   it is poor, or unclear if the chi-square test passes.
 * - With more than 12 variables, the graph shows the outcome, its neighbors and the behaviors, up to 24 in all, and
 *   lists the rest. An edge within a tier of background has no arrowhead.
 *
 * Beyond 40 variables, resamples are searched by XGES in place of BOSS, and a graph that is too dense is sought in what
 * the first principal components leave. Beyond 40 columns, a pass/fail effect that is unclear, or hardly depends on
 * what is adjusted for, is one Newton step from the fit on all columns; and with missing cells, `fit` is that of one
 * imputed copy.
 *
 * @example
 * ```ts
 * const study = analyze(students, { events, cutoff: "2024-03-04", outcome: "exam", background: ["gpa"] });
 * study.effects.filter((effect) => effect.supported);
 * ```
 */
export function analyze(students: Data, options: AnalyzeOptions): Study {
  const initial = measure(students, resolveSpec(parseOptions("analyze", options, analyzeFields())));
  const { spec, population, leaving } = initial;
  const { outcome } = spec;
  const { passFail } = population;
  checkActionNames(initial.measured, spec);
  checkSubgroups(initial);
  checkMarksDeclared(initial.measured.variables, spec);
  const { measured, choosing, notes: searchNotes } = addSearchedVariables(students, initial);
  const labels = labelVariables(measured, spec);
  const isFresh = (row: number) => !choosing.has(row);
  reportProgress(spec, "students", 0, 1);
  const cohort = buildCohort({ ...initial, measured }, initial.stayed.filter(isFresh));
  const actionable = findActionable(cohort, spec);
  const { tiers, structure, regressions, found, together, subgroups, acrossCourses, within, imputed } =
    findEffects(cohort, {
      ...initial,
      measured,
    });
  const { stepOf, bandsOf } = createSteps(cohort, imputed, found);
  const effects = found.map((entry, done) => {
    reportProgress(spec, "steps", done, found.length);
    return {
      ...entry.effect,
      label: plainName(entry.effect.variable, labels),
      step: stepOf(entry),
    };
  });
  const reportPathModel = () => reportProgress(spec, "path model", 0, 1);
  reportPathModel();
  const pathModel = fitPathModel(cohort, imputed, structure.dag, { onProgress: reportPathModel });

  const isGroup = (name: string, most = Infinity) =>
    cohort.groups.some((group) => group.name === name && group.count <= most);
  const keep = (mostLevels?: number) => ({
    ...measured,
    variables: measured.variables.filter(
      ({ name }) => structure.graph.nodes.includes(name) || isGroup(name, mostLevels),
    ),
  });
  const prepared = { ...initial, measured: keep(mostForecastLevels(cohort)) };
  const usable = listUsable({ cohort, measured, regressions, effects: found }, actionable, spec);
  const rules = buildRules(
    { cohort, covariance: structure.covariance, usable, measured, courses: initial.courses },
    spec,
  );
  const hindsight = passFail ? fitHindsight(prepared, cohort.rosterRows, spec) : null;
  const logOdds = hindsight?.logOdds ?? null;
  const model = buildModel({
    ...prepared,
    rows: population.rows.filter(isFresh),
    cohort,
    effects,
    labels,
    rules,
    hindsight,
  });
  const { goal } = model;
  const wantsAdvice = goal !== null && (spec.actions ?? spec.eventActions) !== undefined;
  const below = wantsAdvice ? listBelowGoal(prepared, { cohort, rules, usable, goal, logOdds }) : [];
  const advisable = rules.levers.map(({ variable }) => variable);
  const trialBasis = measureTrialBasis(initial, { cohort, measured, regressions, effects: found }, usable);
  const finding = { outcome, passFail, better: spec.better, labels, effects, trialBasis };
  return {
    kind: "study",
    outcome,
    passFail,
    better: spec.better,
    labels,
    goal,
    rows: cohort.rows,
    rosterRows: rowCount(students),
    left: leaving && {
      students: population.eligible.filter((row) => leaving.hasLeft[row] === 1).length,
      source: leaving.listed ? "roster" : "silence",
    },
    groups: [...new Set(cohort.groups.flatMap(({ columns }) => columns))].filter((name) =>
      effects.some(({ adjustedFor }) => adjustedFor.includes(name)),
    ),
    variables: listVariables(keep(), { outcome, passFail, labels }),
    tiers,
    graph: structure.graph,
    edges: structure.edges,
    dag: structure.dag,
    fit: pathModel.fit,
    effects,
    traits: regressions.traits,
    together,
    subgroups,
    acrossCourses,
    advice: wantsAdvice
      ? advise(
          { rules, outcome, passFail, better: spec.better, labels, goal, threshold: model.threshold ?? goal },
          below,
          spec,
        )
      : [],
    upstream: regressions.traits.length > 0 ? [] : findUpstream(structure, outcome, advisable, effects),
    trialBasis,
    overview: buildOverview(initial, { cohort, found, actionable, bandsOf }, finding),
    model,
    notes: [
      ...initial.notes,
      ...searchNotes,
      ...measured.notes,
      ...cohort.notes,
      ...structure.notes,
      ...pathModel.notes,
      ...noteFloorBlocks(cohort, imputed, found, spec),
      ...noteCurves(found, regressions.nonlinear),
      ...noteUnusedMarks(within, spec),
      ...noteMarkFormulas(cohort, spec),
      ...noteUnusedActions(found, actionable, spec),
    ],
  };
}
