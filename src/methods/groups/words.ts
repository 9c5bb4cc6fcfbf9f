// Gaps between groups, and pooled effects, in words.

import { formatChange, formatNumber, formatPercent } from "../../core/number-format.ts";
import { counted, listWords } from "../../core/wording.ts";
import {
  type Audience,
  type Content,
  type Description,
  facts,
  formatP,
  join,
  list,
  longTable,
  type Page,
  paragraph,
  section,
  table,
} from "../../view/document.ts";
import { withheldWords } from "../../view/privacy.ts";
import { ESTIMATE_COLUMNS } from "../../view/sections.ts";
import type { GroupGaps } from "./compare.ts";
import type { Gap, GroupComparison, GroupLevel } from "./gaps.ts";
import type { PooledEffect } from "./pool.ts";

export type GroupResult = GroupGaps | PooledEffect;

/** A label such as "1", "F" or "yes" means nothing without its column. */
export const levelName = ({ labels }: GroupLevel, by: readonly string[]): string =>
  labels
    .map((label, at) => (/^(\d+|true|false|yes|no|.)$/i.test(label) ? `${by[at]} ${label}` : label))
    .join(", ");

/** A share in percent, or a mean. */
export const formatMean = (mean: number, passFail: boolean): string =>
  passFail ? formatPercent(mean) : formatNumber(mean);

/** A study's label for an empty cell. */
export const UNRECORDED = "not recorded";

type Gaps = Pick<GroupGaps, "comparisons" | "passFail">;

/** The widest clear gap of each comparison, on either side of its reference. */
export function listGaps({ comparisons, passFail }: Gaps, nameOf = (name: string) => name): Content {
  const sentences = comparisons.flatMap(({ by, levels, reference, adjustedFor }) => {
    const clear = levels.filter(
      ({ raw, adjusted, withheld }) => !withheld && (raw?.clear || adjusted?.clear),
    );
    const sizeOf = ({ raw, labels }: GroupLevel) => (labels[0] === UNRECORDED ? 0 : (raw?.estimate ?? 0));
    const names = by.map(nameOf);
    const meanOf = (one: GroupLevel) => `${formatMean(one.mean, passFail)} for "${levelName(one, names)}"`;
    return clear
      .sort((a, b) => sizeOf(a) - sizeOf(b))
      .filter((level, at) => !clear[sizeOf(level) < 0 ? at - 1 : at + 1])
      .map(
        (level) =>
          level.raw &&
          join(
            `By ${listWords(names)}: ${meanOf(level)} against ${meanOf(levels[reference])}, a gap of ${formatChange(level.raw, passFail, true)}.`,
            level.adjusted &&
              `Among students alike in ${adjustedFor.length > 3 ? `${adjustedFor.length} other ways` : listWords(adjustedFor.map(nameOf))}, it is ${formatChange(level.adjusted, passFail)}.`,
          ),
      );
  });
  return [
    list(sentences) ||
      list(["No gap shown is larger than chance can explain, which does not show that there is none."]),
    paragraph("A gap says how groups differ, not why: it is no effect of belonging to one."),
  ];
}

function tabulateGaps(
  { by, levels, reference }: GroupComparison,
  passFail: boolean,
  { individuals }: Audience,
): Content {
  const shown = levels.filter(({ withheld }) => individuals || !withheld);
  const spell = (gap: Gap | null) => gap && formatChange(gap, passFail);
  return section(
    `By ${listWords(by)}`,
    longTable(shown, [
      ["Group", (level) => levelName(level, by) + (level === levels[reference] ? " (reference)" : "")],
      ["Students", ({ rows }) => rows],
      [passFail ? "Share" : "Mean", ({ mean }) => formatMean(mean, passFail)],
      ["Gap", ({ raw }) => spell(raw)],
      ["Adjusted gap", ({ adjusted }) => spell(adjusted)],
    ]),
    paragraph(withheldWords(shown.length, levels.length)),
  );
}

export const hasGapToDraw = ({ comparisons }: Gaps): boolean =>
  comparisons.some(({ levels }) => levels.some(({ raw, withheld }) => raw && !withheld));

export function describeGaps(gaps: GroupGaps, page: Page<"gaps">): Description {
  const { outcome, passFail, rows, comparisons } = gaps;
  const adjustedFor = [...new Set(comparisons.flatMap((one) => one.adjustedFor))];
  return {
    title: `Gaps between groups in ${outcome}`,
    content: [
      paragraph(
        `These are ${passFail ? "shares" : "means"} among ${counted(rows, "student")}.`,
        `Gaps are against the reference group${passFail ? ", in percentage points" : ""}, with 95% intervals.`,
        adjustedFor.length > 0 && `Adjusted gaps compare students alike in ${listWords(adjustedFor, 20)}.`,
      ),
      hasGapToDraw(gaps) && [listGaps(gaps), page.figure("gaps")],
      comparisons.map((comparison) => tabulateGaps(comparison, passFail, page)),
    ],
  };
}

export function describePooled(pooled: PooledEffect, page: Page<"forest">): Description {
  const { findings, q, coefficients } = pooled;
  return {
    title: "Pooled effect",
    content: [
      list(findings, "findings"),
      page.figure("forest"),
      coefficients.length > 1 && table(coefficients, [["Term", ({ term }) => term], ...ESTIMATE_COLUMNS]),
      facts({
        "τ², the variance of true effects": pooled.tau2,
        "Its 95% interval": pooled.tau2Interval,
        "Plus, between clusters": pooled.tau2Cluster,
        "I²": formatPercent(pooled.i2),
        [`Q on ${q.df} df`]: q.statistic,
        p: formatP(q.pValue),
      }),
    ],
  };
}
