// The regressions between students: robust or clustered, within groups, and pooled over imputations.

import { type ProgressOptions, reportProgress } from "../../core/progress.ts";
import { quote } from "../../core/wording.ts";
import { splitFilter } from "../../data/formula/functions.ts";
import { aggregatesOf, columnsRead } from "../../data/formula/inspect.ts";
import type { Call } from "../../data/formula/tree.ts";
import { isCall } from "../../data/formula/tree.ts";
import { spellColumn } from "../../methods/regression/formula.ts";
import { remember } from "../../methods/variables/log/store.ts";
import type { Transform } from "../../model/terms.ts";
import { transformColumn } from "../../model/terms.ts";
import { correlationOf } from "../../numeric/covariance.ts";
import type { Columns } from "../../numeric/least-squares.ts";
import { observedValues } from "../../numeric/missing.ts";
import { dot, extent, mean, quantile, skewness, standardDeviation } from "../../numeric/summary.ts";
import { dependenceOf } from "../discover.ts";
import type { Activity, EventKind } from "../measure/activity.ts";
import { mayCount } from "../measure/activity.ts";
import type { Cohort, CohortVariable } from "../measure/cohort.ts";
import type { Group } from "../measure/groups.ts";
import { variesWithin } from "../measure/groups.ts";
import { isAmount } from "../measure/variables.ts";
import { FEWEST_DF_FOR_NONLINEAR, NONLINEAR_T, SKEWED, TRAIT_CORRELATION, WIDE } from "../policy.ts";
import { behaviorsOf } from "./adjustment.ts";
import type { Comparison, Curve, Fitted, Slope } from "./comparison.ts";
import {
  chooseCurve,
  compareWithin,
  curveColumn,
  fitCopies,
  fitWithin,
  inferSlope,
  inferSlopeAmong,
  meanSlopeOf,
  zWithout,
  zWithoutHandful,
} from "./comparison.ts";
import { createSharedFit } from "./shared-fit.ts";
import { findTraits, partialCovariance, scoreOf } from "./traits.ts";

export interface Regressions {
  /** The students, within all of their groups. */
  readonly comparison: Comparison;
  /** The columns of all that came before the behavior. */
  readonly earlier: Columns;
  /** The hidden traits that are allowed for, each as the names of its measures. */
  readonly traits: readonly (readonly string[])[];
  /** The behaviors that go with such a trait. */
  readonly carriers: readonly number[];
  /** The variables with which the outcome is clearly nonlinear. As covariates, they get a second term. */
  readonly nonlinear: readonly number[];
  /** The slope of one of a variable's columns, adjusted for other variables; for a pass/fail outcome, in log-odds. */
  slopeOf(question: Question): Slope;
  /** That slope among some of the students. */
  slopeAmong(question: Question, rows: Int32Array): Slope;
  /** That slope without adjustment, groups or traits, in the outcome's own units. */
  rawSlopeOf(question: Question): number;
  /** The regression on a column, which comes first, and `earlier`. */
  fitAfterEarlier(column: Float64Array): Fitted;
  /** The same adjustment for another outcome, in a linear model. */
  slopeOn(question: Question, outcome: Float64Array): Slope;
  /** How a number's returns diminish, and its mean slope along that curve. */
  curveOf(question: Question, periods?: Columns): { curve: Curve | null; slope: Slope };
  /** The slope's z value among the students of weight 1; by default, without the handful who favor it most. */
  zAmong(question: Question, weights?: Float64Array): number;
  /** The model as `fitRegression` takes it; `without` leaves out the behavior. */
  formulaOf(question: Question, without?: boolean): string;
  groupsOf(variable: number): readonly Group[];
}

export interface Question {
  readonly variable: number;
  /** Which of its columns, from 0. */
  readonly index: number;
  readonly adjustFor: readonly number[];
}

const MOST_KEPT_FITS = 12;

/** What may show a trait: a kind of event, or a behavior that is no amount of those events. */
interface TraitMeasure {
  readonly name: string;
  readonly kind?: EventKind;
  read(columns: Columns): Float64Array;
}

/** The likeliest nonlinear term: a logarithm for a skewed amount, else a square. Null for few values. */
function proposeTransform(column: Float64Array): Transform | null {
  const values = observedValues(column);
  if (new Set(values).size < 4) return null;
  const [center, sd, [origin]] = [mean(values), standardDeviation(values), extent(values)];
  // Any center gives the same fit; one is needed only to keep the digits of a column far from zero.
  if (skewness(values) < SKEWED) return { name: "square", center: Math.abs(center) > 100 * sd ? origin : 0 };
  return { name: "log", origin, unit: Number(((quantile(values, 0.5) - origin || sd) / 4).toPrecision(3)) };
}

function spellTransform(name: string, transform: Transform): string {
  const less = (value: number) =>
    value === 0 ? name : `(${name} ${value < 0 ? "+" : "-"} ${Math.abs(value)})`;
  if (transform.name === "square") return `I(${less(transform.center)}^2)`;
  return transform.name === "log" ? `log1p(${less(transform.origin)}/${transform.unit})` : name;
}

function spellTerms(
  { name, levels, hasMergedLevels, undefinedRows, spelling }: CohortVariable,
  transform?: Transform,
): string[] {
  if (spelling) return [spelling];
  const column = spellColumn(name);
  if (levels && hasMergedLevels)
    return levels.slice(1).map((level) => `I(${column} == ${JSON.stringify(level)})`);
  const terms = transform ? [column, spellTransform(column, transform)] : [column];
  return undefinedRows ? [...terms.map((term) => `coalesce(${term}, 0)`), `isMissing(${column})`] : terms;
}

/** A roster's column, or the mean of something that events record. Any other formula repeats the counts of the log. */
function isOwnMeasure({ role, levels, expression }: CohortVariable): boolean {
  if (role !== "behavior" || levels) return false;
  const isOfValues = (aggregate: Call) =>
    isCall(aggregate, "mean", "median") &&
    splitFilter(aggregate).operands.some(
      (operand) => columnsRead(operand).length > 0 && !isCall(operand, "==", "oneOf"),
    );
  return expression === null || aggregatesOf(expression).every(isOfValues);
}

function listMeasures(cohort: Cohort, first: Columns, activity: readonly Activity[]): TraitMeasure[] {
  const own = cohort.variables.filter(isOwnMeasure);
  const readers = own.map(({ columns: [column], values }) => {
    const transform = proposeTransform(values[0]);
    const straight = (columns: Columns) => columns[column];
    return [
      straight,
      transform?.name === "log"
        ? (columns: Columns) => transformColumn(columns[column], transform)
        : straight,
    ];
  });
  // Skewed amounts may follow a trait in their logarithms.
  const [straight, logged] = [0, 1].map((scale) =>
    own.length > 1 ? dependenceOf(readers.map((pair) => pair[scale](first))) : 0,
  );
  return [
    ...activity.map(({ kind, counts }) => {
      const logs = counts.map(Math.log1p);
      return { name: `${kind.value} events`, kind, read: () => logs };
    }),
    ...own.map(({ name }, j) => ({ name, read: readers[j][Number(logged > straight || own.length < 2)] })),
  ];
}

/** The groups within which students are compared: for each behavior, and for all else. */
function createSettings(cohort: Cohort) {
  const { variables, passFail, units, isClustered, groups } = cohort;
  const outcome = cohort.columns[variables[cohort.outcome].columns[0]];
  const compare = (among: readonly Group[]) =>
    compareWithin(among, outcome, passFail ? "binomial" : "gaussian", isClustered ? units : undefined);
  const suits = (group: Group, { values }: CohortVariable) =>
    group.isDeclared || values.every((column) => variesWithin(column, group));
  // Clusters within which no behavior varies, such as those of one student, would leave nothing to show a trait.
  const usual = groups.filter(
    (group) =>
      group.isDeclared ||
      variables.some((variable) => variable.role === "behavior" && suits(group, variable)),
  );
  const [comparison, pooled] = [compare(usual), compare([])];
  // A behavior that whole clusters share can only be compared between them.
  const comparisons = new Map<number, { groups: readonly Group[]; comparison: Comparison }>();
  function settingOf(variable: number) {
    const known = comparisons.get(variable);
    if (known) return known;
    const own = usual.filter((group) => suits(group, variables[variable]));
    const setting = { groups: own, comparison: own.length === usual.length ? comparison : compare(own) };
    comparisons.set(variable, setting);
    return setting;
  }
  return { comparison, pooled, settingOf };
}

/** The columns that stand for variables in a regression, with the nonlinear terms that the outcome calls for. */
function createDesign(
  { variables }: Cohort,
  first: Columns,
  comparison: Comparison,
  progress: ProgressOptions,
) {
  const causes = [...variables.keys()].filter(
    (node) => !["outcome", "laterMark"].includes(variables[node].role),
  );
  const transforms = variables.map(({ levels, values, spelling }, node) =>
    levels || spelling || !causes.includes(node) ? null : proposeTransform(values[0]),
  );
  const curves = new Map<Float64Array, Float64Array>();

  /** Flags of undefined values and nonlinear terms come last, so that they give way if the columns before them determine them. */
  function columnsOf(columns: Columns, among: readonly number[], curved: readonly number[]): Float64Array[] {
    const second = curved.flatMap((node) => {
      const [values, transform] = [columns[variables[node].columns[0]], transforms[node]];
      if (transform && !curves.has(values)) curves.set(values, transformColumn(values, transform));
      return curves.get(values) ?? [];
    });
    const flags = among.flatMap((node) => variables[node].undefinedRows ?? []);
    return [
      ...among.flatMap((node) => variables[node].columns.map((column) => columns[column])),
      ...flags,
      ...second,
    ];
  }

  const straight = columnsOf(first, causes, []);
  const fitWith = createSharedFit({ ...comparison, clusters: undefined }, straight);
  const nonlinear = causes.filter((node, done) => {
    if (!transforms[node]) return false;
    reportProgress(progress, "curves", done, causes.length);
    const position = straight.length;
    const { slopeAt, loadingsAt, dispersion, workingWeights, residualDf } = fitWith(
      columnsOf(first, causes, [node]),
      position,
    );
    const loadings = loadingsAt(position);
    const weighted = workingWeights
      ? loadings.map((loading, row) => loading * workingWeights[row])
      : loadings;
    const se = Math.sqrt(dispersion * dot(weighted, loadings));
    return residualDf > FEWEST_DF_FOR_NONLINEAR && Math.abs(slopeAt(position)) > NONLINEAR_T * se;
  });
  const adjusted = (columns: Columns, among: readonly number[], adjustFor = among) =>
    columnsOf(
      columns,
      among,
      nonlinear.filter((node) => adjustFor.includes(node)),
    );

  const earlier = adjusted(
    first,
    causes.filter((node) => variables[node].role !== "behavior"),
  );
  return { causes, transforms, nonlinear, earlier, columnsOf, adjusted };
}

/** The hidden traits, with their measures and scores in each imputed copy. */
function findEngagement(
  cohort: Cohort,
  imputations: readonly Columns[],
  activity: readonly Activity[],
  comparison: Comparison,
  earlier: Columns,
  progress: ProgressOptions,
) {
  const { variables } = cohort;
  const [first] = imputations;
  const measures = listMeasures(cohort, first, activity);
  const measured = imputations.map((columns) => measures.map(({ read }) => read(columns)));
  const traits = findTraits(comparison, measured[0], earlier, activity.length, progress);
  const traitsIn = measured.map((columns) =>
    traits.map((trait) => ({ ...trait, score: scoreOf(trait, columns) })),
  );
  const behaviors = traits.length > 0 ? behaviorsOf(cohort) : [];
  const compared = [
    ...behaviors.map((node) => first[variables[node].columns[0]]),
    ...traits.map(({ score }) => score),
  ];
  const size = compared.length;
  const correlation = size > 0 ? correlationOf(partialCovariance(comparison, compared, earlier), size) : [];
  const carriers = behaviors.filter((_, i) =>
    traits.some((_, k) => Math.abs(correlation[i * size + behaviors.length + k]) > TRAIT_CORRELATION),
  );
  const kinds = traits.flatMap(({ members }) => members).filter((member) => measures[member].kind);
  /** The other kinds of event go with the behavior through the trait, so any effect of theirs would pass for its own. */
  const otherKinds = (variable: number) =>
    kinds.filter((member) => {
      const { kind } = measures[member];
      return kind && !mayCount(variables[variable].expression, kind);
    });

  return { measures, measured, traits, traitsIn, carriers, kinds, otherKinds };
}

export function createRegressions(
  cohort: Cohort,
  imputations: readonly Columns[],
  activity: readonly Activity[],
  progress: ProgressOptions,
): Regressions {
  const { variables } = cohort;
  const { comparison, pooled, settingOf } = createSettings(cohort);
  const { causes, transforms, nonlinear, earlier, columnsOf, adjusted } = createDesign(
    cohort,
    imputations[0],
    comparison,
    progress,
  );
  const {
    measures,
    measured,
    traits,
    traitsIn,
    carriers,
    kinds: allKinds,
    otherKinds,
  } = findEngagement(cohort, imputations, activity, comparison, earlier, progress);
  const pools = imputations.map((columns, copy) => [
    ...adjusted(columns, causes),
    ...allKinds.map((kind) => measured[copy][kind]),
  ]);
  const isWide = pools[0].length > WIDE;
  const sharedFits = pools.map((pool, copy) => createSharedFit(comparison, pool, traitsIn[copy]));
  const fitBesideEarlier = createSharedFit(comparison, earlier);

  function pose({ variable, index, adjustFor }: Question) {
    const among = [variable, ...adjustFor].sort((a, b) => a - b);
    const kinds = otherKinds(variable);
    const setting = settingOf(variable);
    const own = setting.comparison;
    const position = among
      .flatMap((node) => variables[node].columns)
      .indexOf(variables[variable].columns[index]);
    const isShared = isWide && own === comparison;
    return {
      comparison: own,
      isShared,
      key: `${among} ${nonlinear.includes(variable) && variable} ${kinds} ${setting.groups.length} ${isShared && position}`,
      position,
      subject: quote(variables[variable].name),
      columnsIn: (copy: number) => [
        ...adjusted(imputations[copy], among, adjustFor),
        ...kinds.map((kind) => measured[copy][kind]),
      ],
      /** In the first copy. */
      fit: (columns: Columns, weights?: Float64Array) =>
        isShared ? sharedFits[0](columns, position, weights) : fitWithin(own, columns, traits, weights),
    };
  }

  type Posed = ReturnType<typeof pose>;

  function fitEachCopy(
    { comparison: own, isShared, position }: Posed,
    columnsIn: Posed["columnsIn"],
  ): Fitted[] {
    const copies = traitsIn.map((terms, copy) => ({ columns: columnsIn(copy), traits: terms }));
    const derive = (copy: number) => {
      if (copy > 0) reportProgress(progress, "imputations", copy, copies.length);
      return sharedFits[copy](copies[copy].columns, position);
    };
    const first = isShared ? derive(0) : undefined;
    return first && !first.isRough
      ? copies.map((_, copy) => (copy > 0 ? derive(copy) : first))
      : fitCopies(own, copies, progress);
  }

  // Most behaviors share one regression, on everything. Those of a wide study are too many to keep.
  const cache = new Map<string, Fitted[]>();
  function fitsOf(posed: Posed): Fitted[] {
    const fits = cache.get(posed.key) ?? fitEachCopy(posed, posed.columnsIn);
    if (isWide && cache.size >= MOST_KEPT_FITS) cache.clear();
    cache.set(posed.key, fits);
    return fits;
  }

  function slopeOf(question: Question): Slope {
    const posed = pose(question);
    return inferSlope(fitsOf(posed), posed.position, posed.subject, traits);
  }

  function curveOf(question: Question, periods?: Columns): ReturnType<Regressions["curveOf"]> {
    const posed = pose(question);
    const { position, subject, columnsIn } = posed;
    const { expression, values, levels } = variables[question.variable];
    const isAmounts = expression !== null && isAmount(expression);
    const curve = levels
      ? null
      : chooseCurve(
          columnsIn(0)[position].map((value, row) =>
            Number.isNaN(values[0][row]) ? Math.max(0, value) : value,
          ),
          isAmounts,
          (column) => posed.fit(columnsIn(0).with(position, column)),
          periods,
        );
    if (!curve) return { curve, slope: slopeOf(question) };
    const fits = fitEachCopy(posed, (copy) => {
      const columns = columnsIn(copy);
      return columns.with(position, curveColumn(periods ?? [columns[position]], curve.offset));
    });
    return { curve, slope: meanSlopeOf(inferSlope(fits, position, subject, traits), curve) };
  }

  // The levels of a category share one fit.
  const rawSlopes = new Map<number, number[]>();
  function fitRawSlopes(variable: number): number[] {
    const copies = imputations.map((columns) => ({ columns: columnsOf(columns, [variable], []) }));
    const fits = fitCopies(pooled, copies);
    return variables[variable].columns.map(
      (_, index) => mean(fits.map(({ slopeAt }) => slopeAt(index))) * fits[0].scale,
    );
  }

  return {
    comparison,
    earlier,
    traits: traits.map(({ members }) => members.map((member) => measures[member].name)),
    carriers,
    nonlinear,
    slopeOf,
    curveOf,
    groupsOf: (variable) => settingOf(variable).groups,
    rawSlopeOf: ({ variable, index }) => remember(rawSlopes, variable, () => fitRawSlopes(variable))[index],
    fitAfterEarlier: (column) => fitBesideEarlier([column, ...earlier], 0),
    slopeAmong(question, rows) {
      const { comparison: own, position, subject, columnsIn } = pose(question);
      const copies = traitsIn.map((copy, index) => ({ columns: columnsIn(index), traits: copy }));
      return inferSlopeAmong(own, rows, copies, position, subject);
    },
    slopeOn(question, other) {
      const { comparison: own, position, subject, columnsIn } = pose(question);
      return inferSlope(
        [fitWithin({ ...own, outcome: other, family: "gaussian" }, columnsIn(0))],
        position,
        subject,
      );
    },
    zAmong(question, weights) {
      const posed = pose(question);
      const [fitted] = fitsOf(posed);
      const refit = (kept: Float64Array) => posed.fit(posed.columnsIn(0), kept);
      return weights
        ? zWithout(refit, weights, posed.position, Math.sign(slopeOf(question).estimate))
        : zWithoutHandful(refit, fitted, posed.position, cohort.individuals);
    },
    formulaOf({ variable, adjustFor }, without = false) {
      const terms = [
        ...(without ? [] : spellTerms(variables[variable])),
        ...adjustFor.flatMap((node) =>
          spellTerms(variables[node], (nonlinear.includes(node) && transforms[node]) || undefined),
        ),
        ...otherKinds(variable).map((member) => `log1p(${spellColumn(measures[member].name)})`),
        ...settingOf(variable).groups.map(({ columns }) =>
          columns.map((name) => `factor(${spellColumn(name)})`).join(" * "),
        ),
        ...traits.map((_, index) => `offset(trait${traits.length > 1 ? index + 1 : ""})`),
      ];
      const { name } = variables[cohort.outcome];
      return `${cohort.isOutcomeColumn ? spellColumn(name) : `I(${name})`} ~ ${terms.join(" + ") || "1"}`;
    },
  };
}
