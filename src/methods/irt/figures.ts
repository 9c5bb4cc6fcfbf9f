// Item curves, information, the person-item map, and items by difficulty and discrimination.

import { CausalError } from "../../core/error.ts";
import { formatCount, formatNumber } from "../../core/number-format.ts";
import { aNameList, optional, parseOptions } from "../../core/schema.ts";
import { counted, listWords, quoteAll } from "../../core/wording.ts";
import { sum } from "../../numeric/summary.ts";
import type { Figure } from "../../view/charts/figure.ts";
import { BLUE, COLORS, RED } from "../../view/charts/labels.ts";
import { drawXyChart, type NamedPoint, type Series } from "../../view/charts/xy-chart.ts";
import { withKind } from "../../view/input.ts";
import { FEWEST_SHOWN, mayShow } from "../../view/privacy.ts";
import type { ItemAnalysis } from "./analysis/types.ts";
import { pickItems, tabulateCurve, testInformation } from "./curves.ts";
import type { Flagged } from "./flags.ts";
import type { IrtModel } from "./types.ts";
import { isPlaced, shownItems, varies } from "./words.ts";

export interface PlotItemsOptions {
  /** Default: all, or for curves the first 12, flagged ones first. */
  readonly items?: readonly string[];
}

const MOST_PANELS = 12;
const ABILITY = { title: "Ability" };

/** Four standard deviations each way, to an even number, where the axis ends. */
const reachOf = ({ variance }: IrtModel) => 2 * Math.max(2, Math.round(2 * Math.sqrt(variance)));

const abilitiesOf = (model: IrtModel) =>
  Array.from({ length: 49 }, (_, at) => reachOf(model) * (at / 24 - 1));

function lineOf(name: string, color: string, xs: readonly number[], ys: ArrayLike<number>): Series {
  return { name, color, line: "solid", points: xs.map((x, at) => ({ x, y: ys[at] })) };
}

function withModel(
  caller: string,
  model: IrtModel,
  options: PlotItemsOptions,
  draw: (items: IrtModel["items"]) => Figure,
) {
  const { items } = parseOptions(caller, options, { items: optional(aNameList()) });
  return withKind(caller, model, ["irt"], "a model from fitIrt", () => {
    const picked = pickItems(model, items);
    const rare = items ? picked.filter(({ answers }) => !mayShow(answers)).map(({ item }) => item) : [];
    if (rare.length === 0) return draw(picked);
    const problem = `A figure of ${quoteAll(rare)} would rest on under ${FEWEST_SHOWN} students.`;
    throw new CausalError("too-few-rows", `${problem} Leave such items out.`);
  });
}

/**
 * Draws the chance of a right answer, or of each score, against ability, with a panel per item. Past seven
 * scores, it draws the expected score.
 *
 * @example
 * ```ts
 * plotItemCurves(fitIrt(log)).svg;
 * ```
 */
export function plotItemCurves(model: IrtModel, options: PlotItemsOptions = {}): Figure {
  return withModel("plotItemCurves", model, options, (items) => {
    const isFlagged = ({ flagCodes }: Flagged) =>
      Number(flagCodes.length > 0 && !flagCodes.includes("few-answers"));
    const ranked = options.items
      ? items
      : shownItems(items)
          .filter(varies)
          .sort((a, b) => isFlagged(b) - isFlagged(a));
    const shown = ranked.slice(0, MOST_PANELS);
    const abilities = abilitiesOf(model);
    const isBinary = shown.every(({ scores }) => scores.join() === "0,1");
    const marks = [...new Set(shown.flatMap(({ scores }) => scores))].sort((a, b) => a - b);
    const isCrowded = marks.length > COLORS.length;
    const panels = shown.map((item) => {
      const title = isFlagged(item) ? `${item.item} (flagged)` : item.item;
      const byLevel = tabulateCurve(model.model, item, abilities).chances;
      if (isCrowded) {
        const expected = abilities.map((_, at) =>
          sum(byLevel.map((chances, level) => chances[at] * item.scores[level])),
        );
        return { title, series: [lineOf("expected score", BLUE, abilities, expected)] };
      }
      const lines = byLevel.map((chances, level) => {
        const score = item.scores[level];
        return lineOf(
          isBinary ? "right answer" : `score ${score}`,
          isBinary ? BLUE : COLORS[marks.indexOf(score)],
          abilities,
          chances,
        );
      });
      return { title, series: isBinary ? lines.slice(1) : lines };
    });
    const facts = shown.map(
      ({ item, a, difficulty }) =>
        `${item} has difficulty ${formatNumber(difficulty, 2)} and slope ${formatNumber(a, 2)}`,
    );
    return drawXyChart({
      title: "Item curves",
      x: ABILITY,
      y: isCrowded ? { title: "Score" } : { title: "Chance", percent: true },
      panels,
      description: `${listWords(facts, MOST_PANELS)}.`,
      footnote:
        shown.length < items.length
          ? `${shown.length} of ${formatCount(items.length)} items are shown.`
          : undefined,
    });
  });
}

/**
 * Draws the information of the whole test, or of some items together and (up to six) one by one.
 *
 * @example
 * ```ts
 * plotInformation(fitIrt(log)).svg;
 * ```
 */
export function plotInformation(model: IrtModel, options: PlotItemsOptions = {}): Figure {
  return withModel("plotInformation", model, options, (items) => {
    const abilities = abilitiesOf(model);
    const total = testInformation(model.model, items, abilities);
    const each = items.length > 1 && items.length < COLORS.length ? shownItems(items) : [];
    const series = [
      lineOf(
        items.length === 1 ? items[0].item : `all ${formatCount(items.length)} items`,
        BLUE,
        abilities,
        total,
      ),
      ...each.map((item, at) =>
        lineOf(item.item, COLORS[at + 1], abilities, testInformation(model.model, [item], abilities)),
      ),
    ];
    const peak = Math.max(...total);
    return drawXyChart({
      title: "Where the items measure best",
      x: ABILITY,
      y: { title: "Information" },
      panels: [{ series }],
      description: `Information peaks at ${formatNumber(peak, 2)}, at an ability of ${formatNumber(abilities[total.indexOf(peak)], 2)}.`,
      footnote: "For a student who answers all of them, the standard error is about 1 / √information.",
    });
  });
}

function splitByFlags<T extends Flagged>(items: readonly T[], place: (item: T) => NamedPoint): Series[] {
  const pointsOf = (isFlagged: boolean) =>
    items.filter(({ flags }) => flags.length > 0 === isFlagged).map(place);
  return [
    // First, so that their names get the room.
    { name: "flagged item", color: RED, shape: 1, symbols: true, points: pointsOf(true) },
    { name: "item", color: BLUE, symbols: true, points: pointsOf(false) },
  ];
}

/**
 * Draws students and items on one scale (a Wright map): the students' distribution above, and below it the items,
 * stacked by difficulty. It shows whether the test is pitched at the class.
 *
 * @example
 * ```ts
 * plotPersonItemMap(fitIrt(log)).svg;
 * ```
 */
export function plotPersonItemMap(model: IrtModel, options: PlotItemsOptions = {}): Figure {
  return withModel("plotPersonItemMap", model, options, (items) => {
    const reach = reachOf(model);
    const { distribution } = model;
    const spacing = distribution[1].ability - distribution[0].ability;
    const band = reach / 8;
    const shown = shownItems(items).filter((item) => isPlaced(item) && Math.abs(item.difficulty) <= reach);
    const stacks = new Map<number, number>();
    const marks = splitByFlags(shown, ({ item, difficulty }) => {
      const column = Math.round(difficulty / band);
      stacks.set(column, (stacks.get(column) ?? 0) + 1);
      return { x: difficulty, y: (-100 * (stacks.get(column) ?? 0)) / shown.length, name: item };
    });
    const points = distribution
      .filter(({ ability }) => Math.abs(ability) <= reach + 1e-9)
      .map(({ ability, share }) => ({ x: ability, y: (100 * share * band) / spacing }));
    const middle = sum(shown.map(({ difficulty }) => difficulty)) / Math.max(1, shown.length);
    const hidden = items.length - shown.length;
    return drawXyChart({
      title: "Students and items on one scale",
      x: { title: "Ability of students, and difficulty of items" },
      y: {
        title: `% of students (up) and of items (down) per ${formatNumber(band, 2)} of the scale`,
        unsigned: true,
      },
      panels: [{ series: [{ name: "students", color: COLORS[2], line: "solid", points }, ...marks] }],
      stacked: true,
      named: true,
      description: `The students' mean ability is 0, and the items' mean difficulty is ${formatNumber(middle, 2)}.`,
      footnote:
        hidden > 0
          ? `Not shown: ${counted(hidden, "item")} with no clear place on the scale, or with under 5 answers.`
          : undefined,
    });
  });
}

export function drawItemAnalysis({ items }: ItemAnalysis): Figure {
  const shown = shownItems(items).filter(({ itemRest }) => itemRest !== null);
  const flagged = shown.filter(({ flags }) => flags.length > 0).map(({ item }) => item);
  const hidden = items.length - shown.length;
  return drawXyChart({
    title: "Items by mean score and discrimination",
    x: { title: "Mean score" },
    y: { title: "Correlation with the other items" },
    panels: [
      {
        series: splitByFlags(shown, ({ item, mean, itemRest }) => ({
          x: mean,
          y: itemRest ?? 0,
          name: item,
        })),
      },
    ],
    stacked: true,
    named: true,
    description: flagged.length > 0 ? `Flagged: ${listWords(flagged)}.` : "No item that is shown is flagged.",
    footnote:
      hidden > 0
        ? `Not shown: ${counted(hidden, "item")} with one score for all, or with under 5 answers.`
        : undefined,
  });
}
