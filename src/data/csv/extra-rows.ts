// Rows that are no data: units, question texts and points possible under the header; totals and remarks at the end.
// The rules go by what a row holds, so that they work in any language.

import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { quote } from "../../core/wording.ts";
import { MISSING_MARK, parseWrittenNumber } from "../table/number-text.ts";

/** Its cells are trimmed. */
export interface Row {
  readonly cells: readonly string[];
  readonly line: number;
}

export interface RowsInView {
  readonly header: readonly string[];
  /** The first rows and the last, which overlap in a short file. */
  readonly top: readonly Row[];
  readonly bottom: readonly (readonly string[])[];
  /** A pass through every row. Most files need none. */
  all(): Iterable<Row>;
}

/** The lines to skip, each with its note. */
export type ExtraRows = Map<number, Note>;

const MOST_ABOVE = 3;
const MOST_BELOW = 8;
/** Fewer rows show no pattern. */
const FEWEST_ALIKE = 4;

/** Three words, or a sign that a title has and a column's name seldom does. */
export const HEADING = /\S +\S+ +\S|[:#]|\d{4}/;
export const isNumber = (text: string) => /^[-+]?[.,]?\d[\d.,:/-]*%?$/.test(text);

const UNIT = /^(?:[-%$€£]|\[\D*\]|\(\D*\))$/;
/** Among people's names, only its meaning sets such a label apart. */
const SUMMARY_LABEL =
  /^(?:(?:grand|overall|class) )?(?:totals?|average|avg|mean|median|sum|summe|gesamt|mittelwert|durchschnitt|moyenne|somme|promedio|média|totale|totaal|gemiddelde|итого|合計|合计|总计|平均):?$/i;
/** What ids of one kind all have, or all lack. */
const ID_TRAITS = [/\d/, /[\s,]/, /@/, /\p{L}/u];

const isFilled = (cell = "") => !MISSING_MARK.test(cell);
const labelOf = (cells: readonly string[]) => cells.find((cell) => cell !== "") ?? "";
const isQuantity = (cell: string) => /^\W?\d[\d\s.,:/TZ+-]*(?:%|[AP]M)?$/.test(cell);

/** What the ordinary rows show of each column. */
function profileColumns(header: readonly string[], rows: readonly (readonly string[])[]) {
  return header.map((_, position) => {
    const cells = rows.map((row) => row[position]).filter(isFilled);
    const isComplete = cells.length === rows.length && rows.length >= FEWEST_ALIKE;
    const isNumeric = cells.length > 0 && cells.filter(isQuantity).length >= 0.8 * cells.length;
    // Marks may all differ by chance, so numbers are ids only at the left.
    const isDistinct = (!isNumeric || position < 2) && new Set(cells).size === cells.length;
    const isId =
      isComplete && (position === 0 || (isDistinct && !cells.some((cell) => /^-?\d+[.,]\d+$/.test(cell))));
    const traits = (isId ? ID_TRAITS : []).flatMap((trait) => {
      const has = trait.test(cells[0]);
      return cells.every((cell) => trait.test(cell) === has) ? [{ trait, has }] : [];
    });
    return { position, isNumeric, isId, isLabel: isComplete && !isNumeric, traits };
  });
}

type Profile = ReturnType<typeof profileColumns>;

/** Whether a row lacks an id or label that all others have, or has an id of another form. */
function isUnlikeOthers(cells: readonly string[], profile: Profile): boolean {
  return profile.some(({ position, isId, isLabel, traits }) => {
    const cell = cells[position] ?? "";
    return cell === "" ? isId || isLabel : traits.some(({ trait, has }) => trait.test(cell) !== has);
  });
}

/** Whether a row has only units, or different words such as questions, where the others have numbers. */
function describesColumns(cells: readonly string[], profile: Profile): boolean {
  const isUnit = (cell: string, position: number) => UNIT.test(cell) && profile[position]?.isNumeric;
  if (cells.length > 1 && cells.every((cell, position) => cell === "" || isUnit(cell, position))) return true;
  const words = cells.filter((cell, position) => profile[position]?.isNumeric && isFilled(cell));
  if (words.some((word) => isQuantity(word) || !/\p{L}|%/u.test(word))) return false;
  // A student may be "absent" from one test and "excused" from another, but then has an id like the others.
  return new Set(words).size >= 2 && isUnlikeOthers(cells, profile);
}

/** Running totals of each column, under either decimal mark. */
function createTallies(width: number) {
  const tallies = Array.from({ length: width }, () =>
    ([".", ","] as const).map((mark) => ({ mark, sum: 0, count: 0, min: Infinity, max: -Infinity })),
  );
  type Tally = (typeof tallies)[number][number];
  type Test = (value: number, tally: Tally, rounding: number) => boolean;
  return {
    add(cells: readonly string[]) {
      for (const [position, both] of tallies.entries()) {
        for (const tally of both) {
          const value = parseWrittenNumber(cells[position] ?? "", tally.mark);
          if (!Number.isFinite(value)) continue;
          tally.sum += value;
          tally.count++;
          tally.min = Math.min(tally.min, value);
          tally.max = Math.max(tally.max, value);
        }
      }
    },
    /** For each number of a row, whether it passes. */
    judge: (cells: readonly string[], test: Test) =>
      tallies.flatMap((both, position) => {
        const cell = cells[position] ?? "";
        const verdicts = both.flatMap((tally) => {
          const value = parseWrittenNumber(cell, tally.mark);
          const rounding = 0.5 / 10 ** (cell.split(tally.mark)[1]?.replace(/\D/g, "").length ?? 0);
          const slack = 1e-9 * Math.abs(value);
          return Number.isNaN(value) || tally.count < 2 ? [] : [test(value, tally, rounding + slack)];
        });
        return verdicts.length > 0 ? [verdicts.includes(true)] : [];
      }),
  };
}

type Tallies = ReturnType<typeof createTallies>;

const holdsInHalf = (verdicts: readonly boolean[]) =>
  verdicts.length > 0 && 2 * verdicts.filter(Boolean).length >= verdicts.length;

/** Whether a row's numbers are the sums or means of the tallied rows. A telling label lowers the bar. */
function sumsUp(cells: readonly string[], tallies: Tallies): boolean {
  const isLabeled = SUMMARY_LABEL.test(labelOf(cells));
  const verdicts = tallies.judge(cells, (value, { sum, count, min, max }, rounding) => {
    const isSum = Math.abs(value - sum) <= rounding * (Number.isInteger(sum) ? 1 : Math.sqrt(count));
    const fromMean = Math.abs(value - sum / count);
    if (isLabeled) return isSum || fromMean <= rounding;
    // Any rating from 1 to 5 may be the rounded mean.
    return (isSum && (value > max || value < min)) || (fromMean <= rounding && fromMean < (max - min) / 50);
  });
  return isLabeled ? verdicts.includes(true) : holdsInHalf(verdicts);
}

function refuseUnclear({ cells, line }: Row, guess: string): never {
  throw new CausalError(
    "ambiguous-data",
    `Line ${line}, which begins ${quote(labelOf(cells))}, may be data or ${guess}. List the lines that are no data in parseCsv's option skipRows, as in [${line}], or pass [] to keep all.`,
  );
}

function skip(extra: ExtraRows, { line }: Row, code: Note["code"], reason: string): void {
  extra.set(line, { code, message: `Line ${line} ${reason}, and was skipped.` });
}

function findAbove(view: RowsInView, profile: Profile, extra: ExtraRows): void {
  const top = view.top.slice(0, Math.min(MOST_ABOVE, view.top.length - 1));
  // Qualtrics ends its three rows of names with one of import ids.
  const importIds = top.findIndex(({ cells }) => /^\{["']ImportId/.test(cells[0]));
  for (const [index, row] of top.entries()) {
    const { cells } = row;
    if (index <= importIds || describesColumns(cells, profile)) {
      skip(extra, row, "units-skipped", "holds only units or descriptions");
      continue;
    }
    if (!isUnlikeOthers(cells, profile) || view.top[index + 1].cells[0] === cells[0]) return;
    const tallies = createTallies(profile.length);
    for (const other of view.all()) if (other.line > row.line) tallies.add(other.cells);
    const maxima = tallies.judge(cells, (value, { min, max }) => value >= max && max > min && max > 1);
    const isCeiling = maxima.length > 0 && !maxima.includes(false);
    if (sumsUp(cells, tallies)) skip(extra, row, "totals-skipped", "sums up the other rows");
    else if (holdsInHalf(maxima) && /\b(?:points|possible|maximum|out of)\b/i.test(labelOf(cells)))
      skip(extra, row, "units-skipped", "holds the points possible");
    else if (isCeiling && (maxima.length > 1 || cells.includes("")))
      refuseUnclear(row, "the points possible");
    else return;
  }
}

function findBelow(view: RowsInView, profile: Profile, extra: ExtraRows): void {
  const { bottom } = view;
  const isSuspect = (cells: readonly string[]) =>
    (SUMMARY_LABEL.test(labelOf(cells)) || isUnlikeOthers(cells, profile)) &&
    (cells[0] === "" || bottom.filter((other) => other[0] === cells[0]).length === 1);
  const suspects = Math.min(
    MOST_BELOW,
    bottom.length - 1 - bottom.findLastIndex((cells) => !isSuspect(cells)),
  );
  if (suspects === 0) return;
  const tallies = createTallies(profile.length);
  const last: Row[] = [];
  for (const row of view.all()) {
    if (!extra.has(row.line) && last.push(row) > suspects) tallies.add((last.shift() as Row).cells);
  }
  const isRemark = ({ cells }: Row) =>
    cells.join() === "```" ||
    (profile.length > 1 &&
      cells.filter(Boolean).length === 1 &&
      /\p{L}.*\s|\s.*\p{L}/u.test(cells[0]) &&
      HEADING.test(cells[0]) &&
      profile[0].traits.some(({ trait, has }) => trait.test(cells[0]) !== has));
  while (last.length > 0 && isRemark(last[last.length - 1]))
    skip(extra, last.pop() as Row, "title-skipped", "is a remark below the rows");
  for (const [index, row] of last.entries()) {
    const { cells } = row;
    const isLabeled = SUMMARY_LABEL.test(labelOf(cells));
    const extremes = tallies.judge(cells, (value, { min, max, count }) => [min, max, count].includes(value));
    const rest = last.slice(index);
    // A median, maximum or deviation goes with the total or mean that it stands by.
    const opens = isLabeled || !extremes.includes(false) ? rest : [row];
    if (opens.some((other) => sumsUp(other.cells, tallies))) {
      for (const other of rest) skip(extra, other, "totals-skipped", "sums up the other rows");
      return;
    }
    if (isLabeled && isUnlikeOthers(cells, profile)) refuseUnclear(row, "a summary of other rows");
    tallies.add(cells);
  }
}

/** A Canvas gradebook has rows without an ID under its header, and a student whom teachers use for previews. */
function findInCanvas({ header, all }: RowsInView, extra: ExtraRows, looksAbove: boolean): void {
  const id = header.indexOf("ID");
  let isAbove = looksAbove;
  for (const row of all()) {
    const { cells } = row;
    isAbove &&= cells[id] === "" && !cells.slice(id, header.indexOf("Section") + 1).some(Boolean);
    if (isAbove) skip(extra, row, "units-skipped", "holds the points possible or posting policies");
    else if (/^(?:Student,? Test|Test,? Student)$/i.test(cells.slice(0, id).join(" ")))
      skip(extra, row, "rows-dropped", "is Canvas's test student");
  }
}

/** @param looksAbove - False if the caller has said which rows under the header are no data. */
export function findExtraRows(view: RowsInView, looksAbove: boolean): ExtraRows {
  const { header, top, bottom } = view;
  const extra: ExtraRows = new Map();
  const isCanvas =
    header.indexOf("ID") > 0 &&
    (header.includes("SIS Login ID") ||
      (header.includes("Section") && header.some((name) => /\(\d+\)$/.test(name))));
  if (isCanvas) findInCanvas(view, extra, looksAbove);
  // The rows at either end are on trial, and so are no evidence.
  const margin = (most: number) => Math.max(1, Math.min(most, Math.floor((top.length - FEWEST_ALIKE) / 2)));
  const inner = [
    ...top.slice(margin(MOST_ABOVE), -margin(MOST_BELOW)).map(({ cells }) => cells),
    ...(top[0].cells.join() === bottom[0].join() ? [] : bottom.slice(MOST_ABOVE, -MOST_BELOW)),
  ];
  const profile = profileColumns(header, inner.length > 0 ? inner : bottom.slice(-1));
  if (looksAbove && !isCanvas) findAbove(view, profile, extra);
  findBelow(view, profile, extra);
  return extra;
}
