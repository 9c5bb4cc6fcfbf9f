import type { Note } from "../core/note.ts";
import { parseOptions } from "../core/schema.ts";
import { rowCount } from "../data/table/read.ts";
import type { Data } from "../data/table/types.ts";
import type { Graph } from "../graph/graph.ts";
import { ancestors } from "../graph/relatives.ts";
import type { SemFit } from "../methods/sem/types.ts";
import { gather } from "../numeric/grouping.ts";
import { checkActionNames, findActionable } from "./advise/actionable.ts";
import type { StudyAdvice } from "./advise/advice.ts";
import { advise, hindsightLogOdds, listBelowGoal } from "./advise/advice.ts";
import { buildRules, listUsable } from "./advise/rules.ts";
import {
  noteCurves,
  noteFloorBlocks,
  noteMarkFormulas,
  noteUnusedActions,
  noteUnusedMarks,
} from "./cautions.ts";
import { fitPathModel, type Structure } from "./discover.ts";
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
  /** The columns within whose levels students are compared, apart from those in the graph. */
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
  /** Each hidden trait, such as general engagement, that the data show and the effects allow for: its measures. */
  readonly traits: readonly (readonly string[])[];
  readonly together: readonly JointAssociation[];
  /** Each supported effect within the levels of each column of `by`. */
  readonly subgroups: readonly EffectByGroup[];
  /** Each supported effect in each course or term, where the study pools several. */
  readonly acrossCourses: readonly EffectAcrossCourses[];
  /** One entry per student below the goal, in roster order. */
  readonly advice: readonly StudyAdvice[];
  /** The causes of the outcome that cannot be advised, but that advisable behaviors affect. */
  readonly upstream: readonly { readonly cause: string; readonly actions: readonly string[] }[];
  /** The variances and curves from which `planTrial` works. */
  readonly trialBasis: TrialBasis;
  /** The dates, counts, gaps and trial of which the report tells. */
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
 * From a roster, and perhaps a log, to causes, effects and advice. It builds variables, searches for the graph under
 * the time order, fits it as a path model, estimates each behavior's effect, and finds for each student below the
 * goal the smallest allowed change that would have reached it. It uses the strongest evidence that the
 * data allow, and each effect says which: leavers are left out, groups and students are compared with themselves, and a
 * hidden trait behind all activity is allowed for. Other hidden causes remain possible.
 *
 * @example
 * const study = analyze(students, { events, outcome: "exam", background: ["gpa"] });
 * study.effects.filter((effect) => effect.supported);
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
  const cohort = buildCohort({ ...initial, measured }, initial.stayed.filter(isFresh));
  const actionable = findActionable(cohort, spec);
  const { tiers, structure, regressions, found, together, subgroups, acrossCourses, within, imputed } =
    findEffects(cohort, {
      ...initial,
      measured,
    });
  const { stepOf, bandsOf } = createSteps(cohort, imputed, found);
  const effects = found.map((entry) => ({
    ...entry.effect,
    label: plainName(entry.effect.variable, labels),
    step: stepOf(entry),
  }));
  const pathModel = fitPathModel(cohort, imputed, structure.dag);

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
    { cohort, covariance: structure.covariance, usable, lastDay: measured.lastDay },
    spec,
  );
  const logOdds = passFail ? hindsightLogOdds(prepared, cohort.rosterRows, spec) : null;
  const model = buildModel({
    ...prepared,
    rows: population.rows.filter(isFresh),
    cohort,
    effects,
    labels,
    rules,
    logOdds: logOdds && gather(logOdds, cohort.rosterRows),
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
