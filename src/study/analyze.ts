import type { Note } from "../core/note.ts";
import { reportProgress } from "../core/progress.ts";
import { parseOptions } from "../core/schema.ts";
import { rowCount } from "../data/table/read.ts";
import type { Data } from "../data/table/types.ts";
import type { Graph } from "../graph/graph.ts";
import { ancestors } from "../graph/relatives.ts";
import type { SemFit } from "../methods/sem/types.ts";
import { imputeColumns } from "../model/impute.ts";
import { gather } from "../numeric/grouping.ts";
import { checkActionNames, findActionable } from "./advise/actionable.ts";
import type { StudyAdvice } from "./advise/advice.ts";
import { advise, hindsightLogOdds, listBelowGoal } from "./advise/advice.ts";
import { buildRules } from "./advise/rules.ts";
import { noteCurves, noteFloorBlocks, noteLeavers, noteMarkFormulas, noteUnusedActions } from "./cautions.ts";
import { findStructure, fitPathModel, readKnowledge, type Structure } from "./discover.ts";
import type { StudyEffect } from "./estimate/effects.ts";
import { collectResampledEffects, estimateEffects } from "./estimate/effects.ts";
import { createRegressions } from "./estimate/regressions.ts";
import { buildModel } from "./forecast/build.ts";
import type { StudyModel } from "./forecast/model.ts";
import { buildCohort, type Cohort } from "./measure/cohort.ts";
import { checkMarksDeclared } from "./measure/marks.ts";
import { addSearchedVariables, measure } from "./measure/measure.ts";
import type { Measured, StudyVariable } from "./measure/variables.ts";
import type { Spec } from "./spec.ts";
import { type AnalyzeOptions, analyzeFields, resolveSpec } from "./spec.ts";
import type { StudyEdge } from "./stability.ts";

export interface Study {
  readonly kind: "study";
  /** The outcome's name: its column or its formula. */
  readonly outcome: string;
  readonly passFail: boolean;
  readonly goal: number | null;
  /** The students behind the estimates, out of `rosterRows`. */
  readonly rows: number;
  readonly rosterRows: number;
  /** The variables studied, in time order. */
  readonly variables: readonly StudyVariable[];
  readonly tiers: readonly (readonly string[])[];
  /** The class of graphs that fits best: `---` joins two variables where either direction would do. */
  readonly graph: Graph;
  readonly edges: readonly StudyEdge[];
  /** One member of the class, and its fit as a path model. */
  readonly dag: Graph;
  readonly fit: SemFit;
  readonly effects: readonly StudyEffect[];
  /** One entry per student below the goal, in roster order. */
  readonly advice: readonly StudyAdvice[];
  /** The causes of the outcome that cannot be advised, but that advisable behaviors affect. */
  readonly upstream: readonly { readonly cause: string; readonly actions: readonly string[] }[];
  readonly model: StudyModel;
  readonly notes: readonly Note[];
}

/** From the cohort's columns to its graph and effects. */
function findEffects(cohort: Cohort, measured: Measured, spec: Spec) {
  const { tiers, resolved: knowledge } = readKnowledge(spec.knowledge, measured, cohort);
  const imputations = imputeColumns(cohort.columns, spec.seed);
  const resampled = collectResampledEffects(cohort, knowledge);
  const structure = findStructure(cohort, imputations, knowledge, spec, resampled.add);
  reportProgress(spec, "effects", 0, 1);
  const regressions = createRegressions(cohort, imputations);
  const position = (name: string) => measured.variables.findIndex((variable) => variable.name === name);
  const found = estimateEffects({ cohort, knowledge, structure, regressions, resampled }).sort(
    (a, b) => position(a.effect.variable) - position(b.effect.variable),
  );
  const cautions = [
    ...noteFloorBlocks(cohort, imputations[0], found),
    ...noteCurves(cohort, found, regressions.nonlinear),
  ];
  return {
    tiers,
    structure,
    found,
    cautions,
    pathModel: fitPathModel(cohort, imputations[0], structure.dag),
  };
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

function listVariables({ variables }: Measured, outcome: string): StudyVariable[] {
  const studied = variables.map(({ name, role, formula, description }) => ({
    name,
    role,
    formula,
    description,
  }));
  return [...studied, { name: outcome, role: "outcome", formula: null, description: null }];
}

/**
 * From a roster, and perhaps a log, to causes, effects and advice. It builds variables, searches for the graph under
 * the time order, fits it as a path model, estimates each behavior's effect, and finds for each student below the
 * goal the smallest allowed change that would have reached it. It assumes that no common cause is left unmeasured.
 *
 * @example
 * const study = analyze(students, { events, outcome: "exam", background: ["gpa"] });
 * study.effects.filter((effect) => effect.supported);
 */
export function analyze(students: Data, options: AnalyzeOptions): Study {
  const spec = resolveSpec(parseOptions("analyze", options, analyzeFields()));
  const { outcome, cluster } = spec;
  const initial = measure(students, spec);
  checkActionNames(initial.measured, spec);
  checkMarksDeclared(initial.measured.variables, spec);
  const { population } = initial;
  const { passFail } = population;
  const { measured: everything, rows, notes } = addSearchedVariables(students, initial, spec);
  const cohort = buildCohort({
    measured: everything,
    rows,
    cluster,
    outcome: { name: outcome, values: population.outcome, passFail },
  });
  const actionable = findActionable(cohort, spec);
  const { tiers, structure, found, cautions, pathModel } = findEffects(cohort, everything, spec);
  const effects = found.map(({ effect }) => effect);

  const variables = everything.variables.filter(({ name }) => structure.graph.nodes.includes(name));
  const prepared = { population, measured: { ...everything, variables } };
  const { lastDay } = everything;
  const rules = buildRules(
    { cohort, covariance: structure.covariance, effects: found, actionable, lastDay },
    spec,
  );
  const logOdds = passFail ? hindsightLogOdds(prepared, rows, spec) : null;
  const model = buildModel(
    { ...prepared, rows, cohort, effects, rules, logOdds: logOdds && gather(logOdds, rows) },
    spec,
  );
  const { goal } = model;
  const wantsAdvice = goal !== null && (spec.actions ?? spec.eventActions) !== undefined;
  const below = wantsAdvice ? listBelowGoal(prepared, { cohort, rules, goal, logOdds }, spec) : [];
  return {
    kind: "study",
    outcome,
    passFail,
    goal,
    rows: rows.length,
    rosterRows: rowCount(students),
    variables: listVariables(prepared.measured, outcome),
    tiers,
    graph: structure.graph,
    edges: structure.edges,
    dag: structure.dag,
    fit: pathModel.fit,
    effects,
    advice: wantsAdvice ? advise({ rules, outcome, passFail, goal }, below, spec) : [],
    upstream: findUpstream(
      structure,
      outcome,
      rules.levers.map(({ variable }) => variable),
      effects,
    ),
    model,
    notes: [
      ...population.notes,
      ...noteLeavers(students, spec, population, lastDay),
      ...notes,
      ...everything.notes,
      ...cohort.notes,
      ...structure.notes,
      ...pathModel.notes,
      ...cautions,
      ...noteMarkFormulas(cohort, spec),
      ...noteUnusedActions(found, actionable),
    ],
  };
}
