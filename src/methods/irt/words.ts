// Item response models and item analyses, in words.

import { counted, listWords } from "../../core/wording.ts";
import type { Description, Page } from "../../view/document.ts";
import { facts, formatScore, list, longTable, paragraph, section } from "../../view/document.ts";
import { type Audience, mayShow, shownParts } from "../../view/privacy.ts";
import type { ItemAnalysis } from "./analysis/types.ts";
import type { IrtItem, IrtModel } from "./types.ts";

export type IrtResult = IrtModel | ItemAnalysis;

type Item = IrtResult["items"][number];

const MODELS = {
  rasch: "Rasch",
  "2pl": "2PL",
  "3pl": "3PL",
  graded: "Graded",
  partialCredit: "Partial credit",
};
const MOST_FLAGGED = 40;

const fixed = (value?: number | null) => value?.toFixed(2);

export const shownItems = <T extends Item>(items: readonly T[], audience?: Audience) =>
  items.filter(({ answers }) => mayShow(answers, audience));

function introduce({ items, students }: IrtResult, reliability: string | false) {
  const all: readonly Item[] = items;
  const judged = all.filter(({ flagCodes }) => !flagCodes.includes("few-answers"));
  const flagged = judged.filter(({ flags }) => flags.length > 0);
  const keysFirst = (item: Item) => Number(item.flagCodes[0] !== "wrong-key");
  const byWords = new Map<string, string[]>();
  for (const { item, flags } of flagged.sort((a, b) => keysFirst(a) - keysFirst(b)))
    byWords.set(flags.join(" "), [...(byWords.get(flags.join(" ")) ?? []), item]);
  const lines = [...byWords].map(([words, names]) => `${listWords(names, MOST_FLAGGED)}: ${words}`);
  return [
    paragraph(
      `${counted(all.length, "item")}, ${counted(students, "student")}.`,
      reliability,
      judged.length < all.length &&
        `Too few answers to judge: ${counted(all.length - judged.length, "item")}.`,
    ),
    section(`Items to check: ${flagged.length}`, list(lines.slice(0, MOST_FLAGGED))),
    lines.length > MOST_FLAGGED && paragraph("The table marks the others."),
    lines.length === 0 && judged.length > 0 && paragraph("No item is flagged."),
  ];
}

const FIRST_COLUMNS = [
  ["Item", ({ item }: Item) => item],
  ["Answers", ({ answers }: Item) => answers],
  ["Mean score", ({ mean }: Item) => fixed(mean)],
] as const;

const flagsOf = ({ flagCodes }: Item) => flagCodes.join(", ") || null;

/** A flat curve, or an item that nearly all get right, has no place on the scale worth printing. */
const placed = ({ se }: IrtItem, value?: number) => ((se?.difficulty ?? 0) > 3 ? null : fixed(value));

export function describeIrt(fit: IrtModel, page: Page<"map" | "curves" | "information">): Description {
  return {
    title: `${MODELS[fit.model]} item response model`,
    content: [
      introduce(
        fit,
        `Abilities have mean 0 and standard deviation ${fixed(Math.sqrt(fit.variance))}, a typical error of ${fixed(fit.typicalSe)}, and reliability ${fixed(fit.reliability)}.`,
      ),
      page.figure("map"),
      page.figure("information"),
      section(
        "Items",
        longTable(shownItems(fit.items, page), [
          ...FIRST_COLUMNS,
          ["Difficulty", (item) => placed(item, item.difficulty)],
          ["SE", (item) => placed(item, item.se?.difficulty)],
          ["Slope", ({ a }) => (fit.model === "rasch" ? null : fixed(a))],
          ["SE", ({ se }) => fixed(se?.a)],
          ["Guess", ({ guess }) => fixed(guess)],
          ["Flags", flagsOf],
        ]),
        page.figure("curves"),
      ),
      section("Fit", facts({ "Log-likelihood": formatScore(fit.logLikelihood), BIC: formatScore(fit.bic) })),
    ],
  };
}

export function describeItemAnalysis(analysis: ItemAnalysis, page: Page<"items">): Description {
  const { alpha, measurementError: error, items, comparisons } = analysis;
  const choices = items
    .filter(({ flags }) => flags.length > 0)
    .flatMap(({ item, choices: own }) =>
      shownParts(own, ({ students }) => students, page).map((choice) => ({ item, ...choice })),
    );
  return {
    title: "Item analysis",
    content: [
      introduce(
        analysis,
        alpha !== null &&
          `Reliability (alpha) is ${fixed(alpha)}${error === null ? "" : `, and a total's standard error is ${error.toFixed(1)} points`}.`,
      ),
      paragraph(
        ...comparisons.map(({ group, reference }) => `Group "${group}" was compared with "${reference}".`),
      ),
      page.figure("items"),
      section(
        "Options of the flagged items",
        longTable(choices, [
          ["Item", ({ item }) => item],
          ["Option", ({ choice, isKey }) => (isKey ? `${choice} (key)` : choice)],
          ["Share", ({ share }) => fixed(share)],
          ["Discrimination", ({ itemRest }) => fixed(itemRest)],
        ]),
      ),
      section(
        "Items",
        longTable(shownItems(items, page), [
          ...FIRST_COLUMNS,
          ["Discrimination", ({ itemRest }) => fixed(itemRest)],
          ["Alpha without", ({ alphaWithout }) => fixed(alphaWithout)],
          ["Flags", flagsOf],
        ]),
      ),
    ],
  };
}
