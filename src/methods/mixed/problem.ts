// From the user's data and formula to the columns and groupings of a mixed model.

import { CausalError } from "../../core/error.ts";
import { compareText } from "../../core/names.ts";
import { reportProgress } from "../../core/progress.ts";
import { counted, quote, quoteAll } from "../../core/wording.ts";
import { combineLabels } from "../../data/table/keys.ts";
import type { Labels } from "../../data/table/labels.ts";
import type { Data } from "../../data/table/types.ts";
import { checkIndependent } from "../../model/fitted.ts";
import { modelMatrix } from "../../model/frame.ts";
import type { Family } from "../../model/glm.ts";
import type { Term } from "../../model/terms.ts";
import { LARGEST_TAIL } from "../../numeric/sparse/pattern.ts";
import {
  type Component,
  createRandomEffects,
  type Factor,
  type Place,
  weighRows,
} from "../../numeric/sparse/random-effects.ts";
import type { ModelFormula } from "../regression/formula.ts";
import { coefficientName, expandTerms } from "../regression/frame.ts";
import { poseRegression, refuseFewRows } from "../regression/problem.ts";
import { type Basis, orthonormalize, type Rows } from "./basis.ts";
import type { MixedOptions } from "./types.ts";

/** Thirteen correlated terms have 91. */
const MOST_VARIANCES = 100;

/** Correlated effects of one grouping. Null is the intercept. */
export interface Bracket {
  readonly grouping: Grouping;
  readonly terms: readonly (Term | null)[];
  readonly basis: Basis;
}

export interface Grouping extends Factor {
  readonly name: string;
  readonly columns: readonly string[];
  readonly levels: readonly string[];
}

/** One term of one grouping, in the place of a component of the design. */
export interface Effect {
  readonly bracket: Bracket;
  readonly term: Term | null;
  readonly name: string;
  /** It as a combination of the components, which are orthonormal within each bracket. */
  readonly weights: Rows[number];
}

export type MixedProblem = ReturnType<typeof poseMixed>;
type Posed = ReturnType<typeof poseRegression>;

/** One label per row, as lme4 writes it: `child:school`. */
export const joinLevels = (parts: readonly Labels[]) => combineLabels(parts, ":");

export const groupingKey = (columns: readonly string[]) => JSON.stringify(columns.toSorted());

function readGrouping(columns: readonly string[], { labelsIn }: Posed): Grouping {
  const name = columns.join(":");
  const { codes, levels } = joinLevels(columns.map(labelsIn));
  if (levels.length > 1) return { name, columns, codes, levels, count: levels.length };
  throw new CausalError(
    "too-few-rows",
    `${quote(name)} has one group in the rows used, and a variance between groups needs several. Add groups, or leave out its random term.`,
  );
}

function readBrackets(formula: ModelFormula, posed: Posed, ones: Float64Array): Bracket[] {
  const groupings = new Map<string, Grouping>();
  return formula.random.flatMap(({ terms, intercept, group, isCorrelated }) => {
    const grouping = groupings.get(groupingKey(group)) ?? readGrouping(group, posed);
    groupings.set(groupingKey(group), grouping);
    const all = [
      ...(intercept ? [null] : []),
      ...expandTerms({ ...formula, terms, intercept }, posed.saved.codings),
    ];
    checkVariances(isCorrelated ? (all.length * (all.length + 1)) / 2 : all.length);
    return (isCorrelated ? [all] : all.map((term) => [term])).map((own) => {
      const { columns, sources } = modelMatrix(
        own.filter((term) => term !== null),
        posed.source,
      );
      const basis = orthonormalize(columns, ones, own[0] === null);
      checkIndependent(basis.dependencies, sources, ` of the random term of ${quote(grouping.name)}`);
      return { grouping, terms: own, basis };
    });
  });
}

function checkVariances(count: number): void {
  if (count <= MOST_VARIANCES) return;
  throw new CausalError(
    "limit-exceeded",
    `A mixed model may have at most ${MOST_VARIANCES} variances and covariances, and this one has ${count}. Use fewer random slopes, or || for uncorrelated ones.`,
  );
}

function layOutEffects(brackets: readonly Bracket[]) {
  const sorted = brackets.toSorted(
    (a, b) => b.grouping.count - a.grouping.count || compareText(a.grouping.name, b.grouping.name),
  );
  const count = brackets.reduce((total, { terms }) => total + terms.length, 0);
  const components: Component[] = [];
  const effects: Effect[] = [];
  const places: Place[] = [];
  for (const bracket of sorted) {
    const first = components.length;
    for (const [j, term] of bracket.terms.entries()) {
      components.push({ factor: bracket.grouping, values: bracket.basis.columns[j] });
      const weights = new Float64Array(count);
      weights.set(bracket.basis.original[j], first);
      effects.push({ bracket, term, name: term ? coefficientName(term) : "(Intercept)", weights });
      for (let column = first; column <= first + j; column++) places.push({ row: first + j, column });
    }
  }
  checkVariances(places.length);
  return { components, effects, places };
}

export function poseMixed(data: Data, formula: ModelFormula, options: MixedOptions & { family: Family }) {
  if (formula.random.length === 0) {
    throw new CausalError(
      "invalid-formula",
      "The formula has no random term. Add one such as (1 | school), or use fitRegression.",
    );
  }
  const { family, missing, student } = options;
  const ids = [
    ...formula.random.flatMap(({ group }) => group),
    ...(typeof student === "string" ? [student] : []),
  ];
  const posed = poseRegression(data, formula, { family, missing }, ids);
  const { columns, outcome, intercept } = posed.problem;
  const ones = new Float64Array(outcome.length).fill(1);
  const fixed = orthonormalize(columns, ones, intercept, options);
  if (fixed.columns.length === 0)
    throw new CausalError("not-identified", "There is no coefficient to estimate. Keep the intercept.");
  if (outcome.length <= fixed.columns.length + 1)
    refuseFewRows(outcome.length, counted(fixed.columns.length, "coefficient"), posed.notes);
  const brackets = readBrackets(formula, posed, ones);
  const groupings = [...new Set(brackets.map(({ grouping }) => grouping))];
  const { components, effects, places } = layOutEffects(brackets);
  const design = createRandomEffects(components, places);
  if (!design) {
    throw new CausalError(
      "limit-exceeded",
      `${quoteAll(groupings.map(({ name }) => name))} cross too widely: beside the largest grouping, about ${LARGEST_TAIL} effects may all be linked. Fit a part of the data, or absorb a grouping in fitRegression.`,
    );
  }
  weighRows(design);
  reportProgress(options, "preparing", outcome.length, outcome.length);
  const students = typeof student === "string" ? posed.labelsIn(student) : student;
  return { ...posed, formula, family, fixed, brackets, groupings, effects, design, students };
}

/** The positions of a grouping's effects. */
export const effectsOf = ({ effects }: Pick<MixedProblem, "effects">, grouping: Grouping) =>
  [...effects.keys()].filter((a) => effects[a].bracket.grouping === grouping);
