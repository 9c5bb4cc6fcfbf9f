import type { Note } from "../core/note.ts";
import { reportProgress } from "../core/progress.ts";
import { parseOptions } from "../core/schema.ts";
import { restrictToDays } from "../data/formula/inspect.ts";
import { rowCount } from "../data/table/read.ts";
import type { Data } from "../data/table/types.ts";
import type { Graph } from "../graph/graph.ts";
import { ancestors } from "../graph/relatives.ts";
import type { SemFit } from "../methods/sem/types.ts";
import { imputeColumns } from "../model/impute.ts";
import { gather } from "../numeric/grouping.ts";
import type { Columns } from "../numeric/least-squares.ts";
import { hasMissing } from "../numeric/missing.ts";
import { sum } from "../numeric/summary.ts";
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
import { findStructure, fitPathModel, readKnowledge, type Structure } from "./discover.ts";
import type { StudyEffect } from "./estimate/effects.ts";
import { collectResampledEffects, estimateEffects, withDoubt } from "./estimate/effects.ts";
import { createRegressions } from "./estimate/regressions.ts";
import type { JointAssociation } from "./estimate/together.ts";
import { findJointAssociations } from "./estimate/together.ts";
import { compareWithinStudents } from "./estimate/within-student.ts";
import { buildModel } from "./forecast/build.ts";
import type { StudyModel } from "./forecast/model.ts";
import type { EventKind } from "./measure/activity.ts";
import { listKinds, measureAll } from "./measure/activity.ts";
import { buildCohort, type Cohort, MOST_COLUMNS } from "./measure/cohort.ts";
import { createWithin, fillByGroup, variesWithin } from "./measure/groups.ts";
import { checkMarksDeclared } from "./measure/marks.ts";
import type { Prepared } from "./measure/measure.ts";
import { addSearchedVariables, measure } from "./measure/measure.ts";
import type { Measured, StudyVariable } from "./measure/variables.ts";
import { DECIDING_SEED, FEWEST_PER_NODE_LEVEL } from "./policy.ts";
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
  /** The students who left, of whom effects and advice say nothing, and whether the roster or a silent log showed it. */
  readonly left: { readonly students: number; readonly source: "roster" | "silence" } | null;
  /** The columns within whose levels students are compared, apart from those in the graph. */
  readonly groups: readonly string[];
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
  /** Each hidden trait, such as general engagement, that the data show and the effects allow for: its measures. */
  readonly traits: readonly (readonly string[])[];
  readonly together: readonly JointAssociation[];
  /** One entry per student below the goal, in roster order. */
  readonly advice: readonly StudyAdvice[];
  /** The causes of the outcome that cannot be advised, but that advisable behaviors affect. */
  readonly upstream: readonly { readonly cause: string; readonly actions: readonly string[] }[];
  readonly model: StudyModel;
  readonly notes: readonly Note[];
}

/** Completed copies of the cohort's columns: as they are, and within the groups in which every behavior varies. */
function completeColumns({ columns, variables, groups }: Cohort) {
  const varying = variables.filter(({ role }) => role === "behavior" || role === "outcome");
  const shared = groups.filter((group) =>
    varying.every(({ values }) => values.every((column) => variesWithin(column, group))),
  );
  const within = createWithin(shared);
  const centered = columns.map((values) =>
    within(values).some((value) => Math.abs(value) > 0) ? within(values) : values,
  );
  const imputations = imputeColumns(centered, DECIDING_SEED);
  const groupMeans = columns.map((values, j) => {
    const means = values.map((value, row) => value - centered[j][row]);
    return centered[j] === values || !hasMissing(values) ? undefined : fillByGroup(means, shared);
  });
  const restore = (copy: Columns) =>
    copy.map((values, j) =>
      hasMissing(columns[j])
        ? values.map((value, row) =>
            Number.isNaN(columns[j][row]) ? value + (groupMeans[j]?.[row] ?? 0) : columns[j][row],
          )
        : columns[j],
    );
  return {
    imputations: shared.length > 0 ? imputations.map(restore) : imputations,
    centered: { imputations, absorbed: sum(shared.map(({ count }) => count - 1)) },
  };
}

/** From the cohort's columns to its graph and effects. */
function findEffects(cohort: Cohort, { measured, leaving, spec }: Prepared) {
  const { log, lastDay } = measured;
  const { tiers, resolved: knowledge } = readKnowledge(spec.knowledge, measured, cohort);
  const { imputations, centered } = completeColumns(cohort);
  const resampled = collectResampledEffects(cohort, knowledge);
  const structure = findStructure(cohort, centered, knowledge, spec, resampled.add);
  reportProgress(spec, "effects", 0, 1);
  const kinds = log ? listKinds(log, measured.variables, spec.log) : [];
  const inWindow = ({ formula }: EventKind) =>
    spec.decisionDay === undefined
      ? formula
      : restrictToDays(formula, { from: spec.decisionDay, to: lastDay ?? Infinity });
  const counts = log ? measureAll(log, kinds.map(inWindow)) : [];
  const regressions = createRegressions(
    cohort,
    imputations,
    kinds.map((kind, k) => ({ kind, counts: gather(counts[k], cohort.rosterRows) })),
  );
  const background = cohort.variables.flatMap(({ role, columns }) =>
    role === "background" ? columns.map((column) => imputations[0][column]) : [],
  );
  const within = compareWithinStudents(
    { cohort, measured, kinds, between: regressions.comparison, background },
    spec,
  );
  const wasThere = leaving?.wasThere
    ? Float64Array.from(cohort.rosterRows, (row) => leaving.wasThere?.[row] ?? 1)
    : null;
  const estimated = estimateEffects({
    cohort,
    knowledge,
    structure,
    regressions,
    resampled,
    within,
    wasThere,
  });
  const open = new Set(
    estimated
      .filter(({ effect, within: own }) => !effect.supported && !(own && effect.doubt))
      .map(({ variable }) => variable),
  );
  const together = findJointAssociations(cohort, imputations[0], regressions, [...open]);
  const position = (name: string) => measured.variables.findIndex((variable) => variable.name === name);
  const found = estimated
    .map((entry) =>
      withDoubt(
        entry,
        entry.effect.doubt ??
          (together.some(({ variables }) => variables.includes(entry.effect.variable)) ? "together" : null),
      ),
    )
    .sort((a, b) => position(a.effect.variable) - position(b.effect.variable));
  const pathModel = fitPathModel(cohort, imputations[0], structure.dag);
  const notes = [
    ...structure.notes,
    ...pathModel.notes,
    ...noteFloorBlocks(cohort, imputations[0], found),
    ...noteCurves(found, regressions.nonlinear),
    ...noteUnusedMarks(within, spec),
  ];
  return { tiers, structure, regressions, found, together, fit: pathModel.fit, notes };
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
  checkMarksDeclared(initial.measured.variables, spec);
  const { measured, choosing, notes: searchNotes } = addSearchedVariables(students, initial);
  const isFresh = (row: number) => !choosing.has(row);
  const cohort = buildCohort(measured, initial.stayed.filter(isFresh), population, spec);
  const actionable = findActionable(cohort, spec);
  const { tiers, structure, regressions, found, together, fit, notes } = findEffects(cohort, {
    ...initial,
    measured,
  });
  const effects = found.map(({ effect }) => effect);

  const isGroup = (name: string, most = Infinity) =>
    cohort.groups.some((group) => group.name === name && group.count <= most);
  const keep = (mostLevels?: number) => ({
    ...measured,
    variables: measured.variables.filter(
      ({ name }) => structure.graph.nodes.includes(name) || isGroup(name, mostLevels),
    ),
  });
  const prepared = {
    ...initial,
    measured: keep(Math.min(MOST_COLUMNS, cohort.rows / FEWEST_PER_NODE_LEVEL)),
  };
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
    rules,
    logOdds: logOdds && gather(logOdds, cohort.rosterRows),
  });
  const { goal } = model;
  const wantsAdvice = goal !== null && (spec.actions ?? spec.eventActions) !== undefined;
  const below = wantsAdvice ? listBelowGoal(prepared, { cohort, rules, usable, goal, logOdds }) : [];
  const advisable = rules.levers.map(({ variable }) => variable);
  return {
    kind: "study",
    outcome,
    passFail,
    goal,
    rows: cohort.rows,
    rosterRows: rowCount(students),
    left: leaving && {
      students: population.eligible.filter((row) => leaving.hasLeft[row] === 1).length,
      source: leaving.listed ? "roster" : "silence",
    },
    groups: cohort.groups
      .map(({ name }) => name)
      .filter((name) => effects.some(({ adjustedFor }) => adjustedFor.includes(name))),
    variables: listVariables(keep(), outcome),
    tiers,
    graph: structure.graph,
    edges: structure.edges,
    dag: structure.dag,
    fit,
    effects,
    traits: regressions.traits,
    together,
    advice: wantsAdvice
      ? advise({ rules, outcome, passFail, goal, threshold: model.threshold ?? goal }, below, spec)
      : [],
    upstream: regressions.traits.length > 0 ? [] : findUpstream(structure, outcome, advisable, effects),
    model,
    notes: [
      ...initial.notes,
      ...searchNotes,
      ...measured.notes,
      ...cohort.notes,
      ...notes,
      ...noteMarkFormulas(cohort, spec),
      ...noteUnusedActions(found, actionable),
    ],
  };
}
