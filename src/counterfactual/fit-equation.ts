// Fitting one structural equation to columns.
import { CausalError } from "../core/error.ts";
import { recordOf } from "../core/names.ts";
import { quote, quoteAll } from "../core/wording.ts";
import { type CenteredFit, fitLeastSquares } from "../numeric/least-squares.ts";
import { fitLogistic } from "../numeric/logistic.ts";
import { quantileOfSorted } from "../numeric/summary.ts";
import type { CategoryEquation, Predictor } from "./equations.ts";
import { predictorOf, type Term, type TermSource, termColumn, termsOf, variablesOf } from "./terms.ts";

export interface TermFit {
  readonly terms: readonly Term[];
  readonly fit: CenteredFit;
  /** -2 x the log-likelihood, up to a constant. */
  readonly deviance: number;
  /** What multiplies `fit.inverse` to give the coefficients' covariance. */
  readonly dispersion: number;
}

export type Fitter = (terms: readonly Term[]) => TermFit;

/** Keeps the log-odds finite where a parent predicts a level perfectly: a normal prior, 4 wide per standard deviation. */
const SEPARATION_RIDGE = 1 / 16;

export function linearFitOf(terms: readonly Term[], fit: ReturnType<typeof fitLeastSquares>): TermFit {
  const rows = fit.totalWeight;
  // The floor keeps a perfect fit's rounding error from choosing terms.
  const deviance = rows * Math.log(Math.max(fit.residualSquares, 1e-12 * fit.totalSquares));
  return { terms, fit, deviance, dispersion: fit.residualSquares / (rows - terms.length - 1) };
}

export function linearFitter(source: TermSource, outcome: Float64Array): Fitter {
  return (terms) =>
    linearFitOf(
      terms,
      fitLeastSquares(
        terms.map((term) => termColumn(term, source)),
        outcome,
      ),
    );
}

export function logisticFitter(source: TermSource, outcome: Float64Array, weights?: Float64Array): Fitter {
  return (terms) => {
    const columns = terms.map((term) => termColumn(term, source));
    let fit = fitLogistic(columns, outcome, { weights });
    if (fit.separated || !fit.converged)
      fit = fitLogistic(columns, outcome, { weights, ridge: SEPARATION_RIDGE });
    return { terms, fit, deviance: -2 * fit.logLikelihood, dispersion: 1 };
  };
}

/** A slope per number, and a term per level but the first. */
export function mainTerms(parents: readonly string[], source: TermSource): Term[] {
  return parents.flatMap((variable): Term[] => {
    const levels = source.levelsOf(variable);
    if (levels.length === 0) return [{ type: "slope", variable }];
    return levels.slice(1).map((level) => ({ type: "level", variable, level }));
  });
}

/** Curves of 2, 4, 8 and 16 pieces, with knots at quantiles. The first knot has no term: the intercept is its value. */
function curvesFor(variable: string, values: Float64Array): Term[][] {
  const sorted = values.slice().sort();
  return [2, 4, 8, 16]
    .map((pieces) => [
      ...new Set(Array.from({ length: pieces + 1 }, (_, i) => quantileOfSorted(sorted, i / pieces))),
    ])
    .filter((knots) => knots.length > 2)
    .map((knots) => knots.slice(1).map((_, i): Term => ({ type: "knot", variable, knots, at: i + 1 })));
}

/** Bends a slope into a curve, or adds the product of two parents, for as long as that lowers BIC. */
export function addNonlinearTerms(start: TermFit, fitter: Fitter, source: TermSource, rows: number): TermFit {
  const numbers = start.terms.flatMap((term) => (term.type === "slope" ? [term.variable] : []));
  const curves = numbers.flatMap((variable) => curvesFor(variable, source.columnOf(variable)));
  const products = numbers.flatMap((a, i) =>
    numbers.slice(0, i).map((b): Term => ({ type: "product", variables: [b, a] })),
  );
  const bic = ({ deviance, terms }: TermFit) => deviance + terms.length * Math.log(rows);
  for (let best = start; ; ) {
    const { terms } = best;
    const besides = ([first]: Term[]) =>
      terms.filter((term) => term.type === "product" || term.variable !== variablesOf(first)[0]);
    const moves = [
      ...curves.map((curve) => [...besides(curve), ...curve]),
      ...products.filter((product) => !terms.includes(product)).map((product) => [...terms, product]),
    ];
    const fits = moves.filter((move) => 5 * move.length < rows).map(fitter);
    const next = fits.reduce(
      (a, b) => (b.fit.dependencies.length === 0 && bic(b) < bic(a) - 1e-6 ? b : a),
      best,
    );
    if (next === best) return best;
    best = next;
  }
}

export function checkIndependent(name: string, { terms, fit }: TermFit): void {
  if (fit.dependencies.length === 0) return;
  const dependent = [
    ...new Set(
      fit.dependencies
        .flatMap(({ column, on }) => [...on, column])
        .flatMap((index) => variablesOf(terms[index])),
    ),
  ];
  throw new CausalError(
    "dependent-columns",
    `Among the parents of ${quote(name)}, ${quoteAll(dependent)} determine each other, so their effects cannot be told apart. Remove one of them.`,
  );
}

const termKey = (term: Term) => JSON.stringify(term);

/** The fit in its saved form. Each baseline level is listed with an effect of 0, and no variance. */
export function savedPredictor(
  { terms, fit, dispersion }: TermFit,
  source: TermSource,
): { predictor: Predictor; covariance: number[][] } {
  const baselines = terms.flatMap((term) =>
    term.type === "level"
      ? [{ term: { ...term, level: source.levelsOf(term.variable)[0] }, coefficient: 0 }]
      : [],
  );
  const predictor = predictorOf(fit.intercept, [
    ...baselines,
    ...terms.map((term, i) => ({ term, coefficient: fit.slopes[i] })),
  ]);
  const keys = terms.map(termKey);
  const positions = termsOf(predictor).map(({ term }) => keys.indexOf(termKey(term)));
  const covariance = positions.map((i) =>
    positions.map((j) => (i < 0 || j < 0 ? 0 : dispersion * fit.inverse[i * terms.length + j])),
  );
  return { predictor, covariance };
}

/**
 * A multinomial logit as one logistic fit per level against the commonest one.
 * @see Begg and Gray (1984), "Calculation of polychotomous logistic regression parameters using individualized regressions".
 */
export function fitCategoryEquation(
  name: string,
  shares: readonly number[],
  source: TermSource,
  fitWith: (fitter: Fitter) => TermFit,
): CategoryEquation {
  const codes = source.columnOf(name);
  const reference = shares.indexOf(Math.max(...shares));
  const categories = recordOf(source.levelsOf(name), (_, level): Predictor => {
    if (level === reference) return { intercept: 0, coefficients: {} };
    const weights = codes.map((code) => (code === level || code === reference ? 1 : 0));
    const outcome = codes.map((code) => (code === level ? 1 : 0));
    return savedPredictor(fitWith(logisticFitter(source, outcome, weights)), source).predictor;
  });
  return { categories };
}
