// Item response models and item analyses, in words.

import { formatFixed } from "../../core/number-format.ts";
import { counted, listWords } from "../../core/wording.ts";
import type { Description, Page } from "../../view/document.ts";
import { facts, formatScore, list, longTable, paragraph, section } from "../../view/document.ts";
import { type Audience, mayShow, shownParts, WITHHELD } from "../../view/privacy.ts";
import type { ItemAnalysis } from "./analysis/types.ts";
import { FEWEST_ANSWERS } from "./flags.ts";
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
const MOST_NAMED = 40;

const fixed = (value?: number | null) => (typeof value === "number" ? formatFixed(value) : undefined);

const withError = (value: number, se?: number | null) => `${fixed(value)} (${fixed(se) ?? "–"})`;

const isThin = ({ flagCodes }: Item) => flagCodes.includes("few-answers");

/** Those that could be judged come first, since a long table is cut. */
export const shownItems = <T extends Item>(items: readonly T[], audience?: Audience) =>
  items.filter(({ answers }) => mayShow(answers, audience)).sort((a, b) => +isThin(a) - +isThin(b));

function introduce(
  { items: all, students }: { items: readonly Item[]; students: number },
  reliability: string | false,
) {
  const judged = all.filter((item) => !isThin(item));
  const flagged = judged.filter(({ flags }) => flags.length > 0);
  const keysFirst = (item: Item) => Number(item.flagCodes[0] !== "wrong-key");
  const byWords = new Map<string, string[]>();
  for (const { item, flags } of flagged.sort((a, b) => keysFirst(a) - keysFirst(b))) {
    const words = flags.join(" ");
    byWords.set(words, [...(byWords.get(words) ?? []), item]);
  }
  const lines = [...byWords].map(([words, names]) => `${listWords(names, MOST_NAMED)}: ${words}`);
  return [
    paragraph(
      `${counted(all.length, "item")}, ${counted(students, "student")}.`,
      reliability,
      judged.length < all.length &&
        `Too few answers to judge: ${counted(all.length - judged.length, "item")}.`,
    ),
    section(`Items to check: ${flagged.length}`, list(lines)),
    flagged.length === 0 &&
      students >= FEWEST_ANSWERS &&
      judged.length > 0 &&
      paragraph("No item is flagged."),
  ];
}

const FIRST_COLUMNS = [
  ["Item", ({ item }: Item) => item],
  ["Answers", ({ answers }: Item) => answers],
  ["Mean score", ({ mean }: Item) => fixed(mean)],
] as const;

const flagsOf = ({ flagCodes }: Item) => flagCodes.join(", ") || null;

/** Where everybody has one score, the parameters are the priors'. */
export const varies = ({ flagCodes }: Item) => !flagCodes.includes("no-variation");

/** A flat curve, or an item that nearly all get right, has no place on the scale worth showing. */
export const isPlaced = (item: IrtItem) => varies(item) && (item.se?.difficulty ?? 0) <= 3;

export function describeIrt(fit: IrtModel, page: Page<"map" | "curves" | "information">): Description {
  return {
    title: `${MODELS[fit.model]} item response model`,
    content: [
      introduce(
        fit,
        `Abilities have mean 0, SD ${fixed(Math.sqrt(fit.variance))}, typical error ${fixed(fit.typicalSe)} and reliability ${fixed(fit.reliability)}.`,
      ),
      page.figure("map"),
      page.figure("information"),
      section(
        "Items",
        longTable(shownItems(fit.items, page), [
          ...FIRST_COLUMNS,
          [
            "Difficulty (SE)",
            (item) => (isPlaced(item) ? withError(item.difficulty, item.se?.difficulty) : null),
          ],
          [
            "Slope (SE)",
            (item) => (fit.model !== "rasch" && varies(item) ? withError(item.a, item.se?.a) : null),
          ],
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
  const { alpha, measurementError: error, items } = analysis;
  const choices = items.flatMap(({ item, choices: own }) =>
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
      page.figure("items"),
      section(
        "Items",
        longTable(shownItems(items, page), [
          ...FIRST_COLUMNS,
          ["Discrimination", ({ itemRest }) => fixed(itemRest)],
          ["Alpha without", ({ alphaWithout }) => fixed(alphaWithout)],
          ["Flags", flagsOf],
        ]),
      ),
      section(
        "Options",
        longTable(choices, [
          ["Item", ({ item }) => item],
          ["Option", ({ choice, isKey }) => (isKey ? `${choice} (key)` : choice)],
          ["Share", ({ share }) => fixed(share)],
          ["Discrimination", ({ itemRest }) => fixed(itemRest)],
        ]),
        choices.length < items.flatMap((own) => own.choices).length && paragraph(WITHHELD),
      ),
    ],
  };
}
