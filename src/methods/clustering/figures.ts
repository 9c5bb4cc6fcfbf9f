// Item maps, loss curves and the choice of a mixture's size.

import { CausalError } from "../../core/error.ts";
import { indexOfName, lookUp } from "../../core/names.ts";
import { formatNumber } from "../../core/number-format.ts";
import { aText, checkValue, optional, optionsWith, parseOptions } from "../../core/schema.ts";
import { counted, listWords } from "../../core/wording.ts";
import { sum } from "../../numeric/summary.ts";
import type { Figure } from "../../view/charts/figure.ts";
import { COLORS, MUTED } from "../../view/charts/labels.ts";
import { drawRowChart } from "../../view/charts/row-chart.ts";
import { drawXyChart, type Panel, type Series } from "../../view/charts/xy-chart.ts";
import { withKind } from "../../view/input.ts";
import { shownParts } from "../../view/privacy.ts";
import type { Autoencoder } from "./autoencoder/fit.ts";
import type { Gmm } from "./gmm/fit.ts";
import type { ItemClustering } from "./items/cluster.ts";
import type { MapComparison } from "./map/compare.ts";
import { groupByKey } from "./points.ts";

export interface PlotItemMapOptions {
  /** For a comparison with a course map, the level of the second panel. Default: the one that agrees best. */
  readonly level?: string;
}

const MOST_GROUPS = 30;

/** Seven colors and six shapes give 42 pairs, and neighbors differ in both. */
const styleOf = (index: number) => ({ color: COLORS[index % COLORS.length], shape: index });

function mapPanel<Item extends { item: string; x: number; y: number }>(
  title: string,
  items: readonly Item[],
  groupOf: (item: Item) => string,
): Panel {
  const pointsOf = (members: readonly Item[]) => members.map(({ x, y, item }) => ({ x, y, name: item }));
  const groups = groupByKey(items, groupOf).sort((a, b) => b.length - a.length);
  const series: Series[] = groups.slice(0, MOST_GROUPS).map((members, index) => ({
    name: groupOf(members[0]),
    points: pointsOf(members),
    symbols: true,
    ...styleOf(index),
  }));
  const rest = pointsOf(groups.slice(MOST_GROUPS).flat());
  if (rest.length > 0)
    series.push({ name: "all others", points: rest, symbols: true, color: MUTED, hollow: true });
  return { title, series };
}

function levelPanel({ items, levels }: MapComparison, wanted: string | undefined): Panel {
  const names = levels.toSorted((a, b) => b.ari - a.ari).map(({ level }) => level);
  const level = names[wanted === undefined ? 0 : indexOfName(wanted, names, "level")];
  return mapPanel(`By ${level}`, items, ({ labels }) => lookUp(labels, level) ?? "not in the map");
}

/**
 * Draws the items by cluster and, for the result of `compareWithMap`, again by the course's own labels.
 *
 * @example
 * ```ts
 * plotItemMap(clusterItems(log)).svg;
 * ```
 */
export function plotItemMap(
  result: ItemClustering | MapComparison,
  options: PlotItemMapOptions = {},
): Figure {
  const wanted = "the result of clusterItems or compareWithMap";
  return withKind("plotItemMap", result, ["itemClustering", "mapComparison"], wanted, () => {
    if (result.kind === "itemClustering") checkValue("plotItemMap", options, optionsWith({}));
    const { level } = parseOptions("plotItemMap", options, { level: optional(aText()) });
    const items = [...result.items].sort((a, b) => a.cluster - b.cluster);
    const panels = [mapPanel("By cluster", items, ({ cluster }) => `cluster ${cluster}`)];
    if (result.kind === "mapComparison") panels.push(levelPanel(result, level));
    const namesOf = ({ points }: Series) => points.map(({ name = "" }) => name);
    const members = (series: Series) => `${series.name} has ${listWords(namesOf(series), 6)}`;
    const doubt =
      result.kind === "itemClustering" && !result.trustworthy ? " These clusters are not trustworthy." : "";
    return drawXyChart({
      title: `Map of ${counted(items.length, "item")}`,
      x: { title: "" },
      y: { title: "" },
      map: true,
      stacked: true,
      panels,
      description: panels
        .map(({ title, series }) => `${title}: ${series.map(members).join("; ")}.`)
        .join(" "),
      footnote: `Items that are hard for the same students lie close together. Names are written where there is room.${doubt}`,
    });
  });
}

function lossesOf(result: Autoencoder | ItemClustering): (readonly [string, readonly number[]])[] {
  if (result.kind === "itemClustering")
    return result.lossCurves.map(({ embedding, losses }) => [embedding, losses]);
  const training = ["training", result.losses] as const;
  return result.validationLosses ? [training, ["held out", result.validationLosses]] : [training];
}

/**
 * Draws the loss per epoch of an autoencoder, or of the networks behind a clustering of items.
 *
 * @example
 * ```ts
 * plotLoss(clusterItems(log, { embedding: "ae" })).svg;
 * ```
 */
export function plotLoss(result: Autoencoder | ItemClustering): Figure {
  const wanted = "the result of fitAutoencoder or clusterItems";
  return withKind("plotLoss", result, ["autoencoder", "itemClustering"], wanted, () => {
    const curves = lossesOf(result);
    if (curves.length === 0)
      throw new CausalError(
        "invalid-option",
        'This clustering trained no network, so it has no loss. Use an embedding such as "ae".',
      );
    const series: Series[] = curves.map(([name, losses], index) => ({
      name,
      points: losses.map((y, epoch) => ({ x: epoch + 1, y })),
      line: index % 2 === 0 ? "solid" : "dashed",
      ...styleOf(index),
    }));
    const sentences = curves.map(
      ([name, losses]) =>
        `${name}: from ${formatNumber(losses[0])} to ${formatNumber(losses[losses.length - 1])} in ${counted(losses.length, "epoch")}.`,
    );
    return drawXyChart({
      title: "Loss during training",
      x: { title: "Epoch", whole: true },
      y: { title: "Loss" },
      panels: [{ series }],
      description: sentences.join(" "),
      footnote:
        result.kind === "autoencoder"
          ? `As many principal components leave a squared error of ${formatNumber(result.linearLoss)}.`
          : "",
    });
  });
}

/**
 * Draws the BIC of each number of components that was tried or, if only one was, the weights.
 *
 * @example
 * ```ts
 * plotMixture(fitGmm(data)).svg;
 * ```
 */
export function plotMixture(model: Gmm): Figure {
  return withKind("plotMixture", model, ["gmm"], "the result of fitGmm", () => {
    const title = `Mixture of ${counted(model.components, "component")}`;
    if (model.candidates.length < 2) {
      const all = model.weights.map((value, index) => ({ label: `component ${index}`, value }));
      const shown = shownParts(all, ({ value }) => Math.round(value * model.rows));
      const rest = { label: "all others", value: 1 - sum(shown.map(({ value }) => value)) };
      const rows = shown.length < all.length ? [...shown, rest] : all;
      return drawRowChart({
        title,
        axis: { title: "Share of rows", percent: true },
        rows,
        names: { value: "weight" },
      });
    }
    const points = (isRejected: boolean) =>
      model.candidates
        .filter(({ rejected }) => (rejected !== null) === isRejected)
        .map(({ components, bic }) => ({ x: components, y: bic }));
    const series: Series[] = [
      { name: "candidate", points: points(false), line: "solid", symbols: true, ...styleOf(0) },
      { name: "passed over", points: points(true), symbols: true, hollow: true, ...styleOf(1) },
    ];
    const scores = model.candidates
      .map(({ components, bic }) => `${components}: ${formatNumber(bic)}`)
      .join("; ");
    return drawXyChart({
      title,
      x: { title: "Components", whole: true },
      y: { title: "BIC (lower is better)" },
      panels: [{ series }],
      description: `BIC by components, ${scores}.`,
    });
  });
}
