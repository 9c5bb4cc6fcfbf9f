// The shares of the variance, and the caterpillar plot of the groups.

import { CausalError } from "../../core/error.ts";
import { formatNumber } from "../../core/number-format.ts";
import { aFlag, optional, parseOptions } from "../../core/schema.ts";
import { Z_95 } from "../../numeric/distributions/tails.ts";
import { mean } from "../../numeric/summary.ts";
import type { Figure } from "../../view/charts/figure.ts";
import { type ChartRow, drawRowChart } from "../../view/charts/row-chart.ts";
import { withKind } from "../../view/input.ts";
import { FEWEST_SHOWN, mayShow, shownParts } from "../../view/privacy.ts";
import { SCALES } from "../regression/words.ts";
import { findEffect, type GroupEffectOptions, groupEffectFields } from "./effects.ts";
import type { MixedModel } from "./types.ts";

export interface PlotGroupEffectsOptions extends GroupEffectOptions {
  /** Whether to show and name groups that may hold under five students. Default false. */
  readonly individuals?: boolean;
}

/** Of more groups than a chart holds, this many at either end are named. */
const MOST_NAMED = 60;
const NAMED_AT_END = 20;
const MOST_BANDS = 15;

export function drawShares({ groups, rows, icc, outcome, students, equation }: MixedModel): Figure {
  const between = groups.filter(({ levels }) => levels.length < rows);
  return drawRowChart({
    title: `Where the variation in ${outcome} lies${equation.terms.length > 0 ? ", beyond the predictors" : ""}`,
    axis: { title: "Percent of the variance" },
    rows: [
      ...between.map((own) => ({ label: `Between groups of ${own.group}`, value: 100 * own.icc })),
      {
        label: students === rows ? "Between students within the groups" : "Within the groups",
        value: 100 * (1 - icc),
      },
    ],
    names: { value: "share" },
    reference: 0,
    bars: true,
  });
}

/** The ranks from `first` up to `end`, cut into even runs of five or more. */
function bandsOf(first: number, end: number): [number, number][] {
  const count = Math.min(MOST_BANDS, Math.floor((end - first) / FEWEST_SHOWN));
  // One run of all the groups lies at the average, and would say that they do not differ.
  if (count === 1 && first === 0) return [];
  const edge = (band: number) => first + Math.floor((band * (end - first)) / count);
  return Array.from({ length: count }, (_, band) => [edge(band), edge(band + 1)]);
}

function drawCaterpillar(model: MixedModel, options: PlotGroupEffectsOptions): Figure {
  const [g, a] = findEffect(model, options);
  const { group, levels, students, effects } = model.groups[g];
  const { term, estimates, se } = effects[a];
  const audience = { individuals: options.individuals === true };
  if (!mayShow(model.students ?? model.rows, audience))
    throw new CausalError(
      "too-few-rows",
      "The model rests on too few students to show. Pass individuals: true.",
    );
  const all = [...levels.keys()].sort((one, other) => estimates[other] - estimates[one]);
  // Unless the students were declared, any group may be one of them.
  const nameable = shownParts(all, (level) => students?.[level] ?? 1, audience);
  const isNamed = nameable.length > all.length / 2;
  const ranked = isNamed ? nameable : all;
  const rowOf = ([first, end]: readonly [number, number]): ChartRow => {
    const own = ranked.slice(first, end);
    const [value, margin] = [mean(own.map((at) => estimates[at])), Z_95 * mean(own.map((at) => se[at]))];
    return {
      label: own.length === 1 ? levels[own[0]] : `Ranks ${formatNumber(first + 1)} to ${formatNumber(end)}`,
      value,
      interval: [value - margin, value + margin],
      weak: Math.abs(value) <= margin,
    };
  };
  const count = ranked.length;
  const singles = (first: number, length: number) =>
    Array.from({ length }, (_, at): [number, number] => [first + at, first + at + 1]);
  const runs = !isNamed
    ? bandsOf(0, count)
    : count <= MOST_NAMED
      ? singles(0, count)
      : [
          ...singles(0, NAMED_AT_END),
          ...bandsOf(NAMED_AT_END, count - NAMED_AT_END),
          ...singles(count - NAMED_AT_END, NAMED_AT_END),
        ];
  const slopes = effects.filter((effect) => effect.term !== term).map((effect) => effect.term);
  const subject =
    term === "(Intercept)" ? `Each group of ${group}` : `The slope of ${term} in each group of ${group}`;
  const remarks = [
    `${subject} against the average${term === "(Intercept)" && slopes.length > 0 ? `, at 0 in ${slopes.join(" and ")}` : ""}`,
    runs.length === 0 && "Only the spread that the model gives to all such groups is shown",
    runs.length < count && runs.length > 0 && "A run of ranks shows its mean estimate and interval",
    (count < all.length || runs.length === 0) &&
      `Groups that may have under ${FEWEST_SHOWN} students are left out`,
    !isNamed &&
      students === null &&
      "If the groups are not students, fit with the option student to name them",
  ];
  const reach = Z_95 * Math.sqrt(model.equation.groups[g].covariance[a][a]);
  const spread: ChartRow = { label: "Where 95% of such groups lie", value: 0, interval: [-reach, reach] };
  return drawRowChart({
    title: remarks.filter(Boolean).join(". "),
    axis: { title: `In ${SCALES[model.family]} ${model.outcome}` },
    rows: runs.length > 0 ? runs.map(rowOf) : [spread],
    names:
      runs.length > 0
        ? { value: "shrunken estimate and 95% interval", weak: "interval includes the average" }
        : { value: "the average, and the range" },
    reference: 0,
  });
}

/**
 * Draws a caterpillar plot: the groups of a mixed model by rank, each with its shrunken estimate and interval. A group is
 * shown by name only with `individuals`, or if the fit's option `student` shows that it holds five students.
 * The others, and the middle of a long list, are averaged in runs of five or more.
 *
 * @example
 * plotGroupEffects(fitMixed(students, "math ~ ses + (1 | school)", { student: "id" })).svg;
 */
export function plotGroupEffects(model: MixedModel, options: PlotGroupEffectsOptions = {}): Figure {
  const fields = { ...groupEffectFields(), individuals: optional(aFlag()) };
  return withKind("plotGroupEffects", model, ["mixed"], "the result of fitMixed", () =>
    drawCaterpillar(model, parseOptions("plotGroupEffects", options, fields)),
  );
}
