// Mixtures, autoencoders, clusters of items, and those beside the course's own map, in words.

import { formatNumber, formatPercent } from "../../core/number-format.ts";
import { counted, listWords } from "../../core/wording.ts";
import { mean } from "../../numeric/summary.ts";
import {
  type Audience,
  type Column,
  type Content,
  type Description,
  facts,
  formatP,
  list,
  type Page,
  paragraph,
  section,
  studentSection,
  table,
  tableSection,
} from "../../view/document.ts";
import { countWords, mayShow, shownParts, withheldWords } from "../../view/privacy.ts";
import { criteriaOf } from "../../view/sections.ts";
import { describeProposals } from "../afm/proposals/words.ts";
import type { Autoencoder } from "./autoencoder/fit.ts";
import type { Gmm, GmmPrediction } from "./gmm/fit.ts";
import type { ItemClustering } from "./items/cluster.ts";
import type { ItemVectors } from "./items/vectors.ts";
import type { MapComparison } from "./map/compare.ts";
import type { Silhouette } from "./silhouette.ts";

export type ClusteringResult =
  Gmm | GmmPrediction | Autoencoder | ItemVectors | ItemClustering | MapComparison | Silhouette;

/** A table of a mixture's components, whose rows may be students. */
function describeComponents(
  sizes: readonly number[],
  audience: Audience,
  columns: readonly Column<number>[],
): Content {
  const shown = shownParts([...sizes.keys()], (component) => sizes[component], audience);
  return [
    table(shown, [["Component", (component) => component], ...columns]),
    paragraph(withheldWords(shown.length, sizes.length)),
  ];
}

export function describeGmm(model: Gmm, page: Page<"mixture">): Description {
  const { components, weights, means, covariances, columns } = model;
  const spellMean = (component: number) =>
    listWords(
      means[component].map((value, axis) => {
        // Every row has some membership of every component, so a mean of zeros comes out as 1e-132.
        const isZero = Math.abs(value) < 1e-6 * Math.sqrt(covariances[component][axis][axis]);
        return `${columns ? `${columns[axis]} ` : ""}${formatNumber(isZero ? 0 : value)}`;
      }),
    );
  return {
    title: "Gaussian mixture",
    content: [
      list([!model.converged && "The fit did not converge."], "cautions"),
      paragraph(
        `It has ${counted(components, "component")} with ${model.covariance} covariance, fitted to ${counted(model.rows, "row")}.`,
      ),
      describeComponents(
        weights.map((weight) => Math.round(weight * model.rows)),
        page,
        [
          ["Weight", (component) => formatPercent(weights[component])],
          ["Mean", spellMean],
        ],
      ),
      page.figure("mixture"),
      facts(criteriaOf(model)),
    ],
  };
}

export function describeGmmPrediction(
  { labels, memberships }: GmmPrediction,
  audience: Audience,
): Description {
  const certainties = (memberships[0] ?? []).map((_, component) =>
    memberships.filter((_, row) => labels[row] === component).map((shares) => shares[component]),
  );
  return {
    title: "Rows assigned to a mixture",
    content: describeComponents(
      certainties.map(({ length }) => length),
      audience,
      [
        ["Rows", (component) => certainties[component].length],
        [
          "Mean membership",
          (component) =>
            certainties[component].length > 0 ? formatPercent(mean(certainties[component])) : null,
        ],
      ],
    ),
  };
}

export function describeAutoencoder(model: Autoencoder, page: Page<"loss">): Description {
  const { losses, penalties, bestEpoch } = model;
  return {
    title: "Autoencoder",
    content: [
      facts({
        Variant: model.variant,
        Rows: model.rows,
        "Hidden units": model.hidden,
        "Latent units": model.latent,
        Epochs: losses.length,
        "Epoch kept": bestEpoch + 1,
        "Squared error": losses[bestEpoch] - penalties[bestEpoch],
        "Squared error, held out": model.validationLosses?.[bestEpoch],
        "Squared error of principal components": model.linearLoss,
      }),
      page.figure("loss"),
    ],
  };
}

export function describeItemVectors({ items, students }: ItemVectors): Description {
  return {
    title: "Item vectors",
    content: paragraph(
      `There are ${counted(items.length, "item")}, each with a value for ${counted(students.length, "student")}.`,
    ),
  };
}

const errorColumn = (audience: Audience): Column<{ errorRate: number | null; students: number }> => [
  "Wrong at first",
  ({ errorRate, students }) => (errorRate && mayShow(students, audience) ? formatPercent(errorRate) : null),
];

export function describeItemClustering(result: ItemClustering, page: Page<"map" | "loss">): Description {
  const { items, clusters, groups, stability, trustworthy, skippedItems, lossCurves } = result;
  return {
    title: "Clusters of items",
    content: [
      list([!trustworthy && "These clusters are not trustworthy: the notes say why."], "cautions"),
      paragraph(
        `The search put ${counted(items.length, "item")} into ${counted(clusters, "cluster")}.`,
        clusters > 1 && `An item kept its cluster in ${formatPercent(stability)} of resamples.`,
        skippedItems.length > 0 && `Not clustered: ${listWords(skippedItems)}.`,
      ),
      page.figure("map"),
      table(groups, [
        ["Cluster", ({ cluster }) => cluster],
        ["Size", (group) => group.items.length],
        errorColumn(page),
        ["Stability", (group) => (clusters > 1 ? formatPercent(group.stability) : null)],
        ["Items", (group) => listWords(group.items, 30)],
      ]),
      lossCurves.length > 0 &&
        section(
          "Training",
          paragraph(
            `The consensus draws on ${counted(lossCurves.length, "network")}, each trained for ${counted(lossCurves[0].losses.length, "epoch")}.`,
          ),
          page.figure("loss"),
        ),
    ],
  };
}

/** The proposals list those at the level that is revised. */
function describeOtherLevels({ misplaced, splits, merges, skillLevel }: MapComparison): Content {
  const changes = [
    ...misplaced.map(({ level, item, mapped, suggested }) => [
      level,
      `move ${item} from ${mapped} to ${suggested}`,
    ]),
    ...splits.map(({ level, label, parts }) => [level, `split ${label} in ${parts.length}`]),
    ...merges.map(({ level, labels }) => [level, `merge ${listWords(labels)}`]),
  ];
  return section(
    "Changes at other levels",
    list(changes.map(([level, change]) => level !== skillLevel && `${level}: ${change}.`)),
  );
}

export function describeMapComparison(result: MapComparison, page: Page<"map" | "proposal">): Description {
  return {
    title: "Clusters against the course's map",
    content: [
      result.proposals && describeProposals(result.proposals, page),
      describeOtherLevels(result),
      section(
        "Agreement",
        paragraph(
          "It is the adjusted Rand index: 1 where clusters and labels are the same, and 0 by chance.",
        ),
      ),
      table(result.levels, [
        ["Level", ({ level }) => level],
        ["Labels", ({ labels }) => labels],
        ["Agreement", ({ ari }) => ari],
        ["Chance can reach", ({ chanceAri }) => chanceAri],
        ["p", ({ pValue }) => formatP(pValue)],
      ]),
      page.figure("map"),
      tableSection("Clusters", result.clusters, [
        ["Cluster", ({ cluster }) => cluster],
        ["Items", ({ items }) => items],
        errorColumn(page),
        ["Difficulty", ({ order }) => order],
        [
          "Commonest labels",
          ({ labels }) => labels.map(({ label, share }) => `${label} (${formatPercent(share)})`).join(", "),
        ],
      ]),
      studentSection(page, result.proficiency, [
        ["Student", ({ student }) => student],
        ["Level", ({ level }) => level],
        ["Label", ({ label }) => label],
        ["Proficiency", ({ proficiency }) => proficiency],
        ["Against the class", ({ relative }) => relative],
      ]),
    ],
  };
}

export function describeSilhouette({ values, mean }: Silhouette, audience: Audience): Description {
  const strays = values.filter((value) => value < 0).length;
  return {
    title: "Silhouette",
    content: paragraph(
      `The mean over ${counted(values.length, "point")} is ${formatNumber(mean, 2)}, where 1 is fully separate clusters and 0 is none.`,
      `Points nearer to another cluster than to their own: ${countWords(strays, values.length, audience)}.`,
    ),
  };
}
