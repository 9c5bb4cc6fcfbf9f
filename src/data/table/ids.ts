// Ids and labels that are spelled in two ways, or were damaged on their way here.

import { CausalError } from "../../core/error.ts";
import { quote } from "../../core/wording.ts";

/** The characters that Windows-1252 has for the bytes 128 to 159. */
const WINDOWS_1252 = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";

/** Undoes a reading of UTF-8 as Windows-1252 or Latin-1, which turns é into Ã©. */
function repairEncoding(text: string): string {
  if (!/[Â-ô][^ -~]/.test(text)) return text;
  const escaped = text.replace(/[^ -$&-~]/g, (char) => {
    const position = WINDOWS_1252.indexOf(char);
    const byte = position < 0 ? char.charCodeAt(0) : 128 + position;
    return byte < 256 ? `%${byte.toString(16)}` : "%%";
  });
  try {
    return decodeURIComponent(escaped);
  } catch {
    return text; // Not UTF-8, so it was right as it stood.
  }
}

/** A label without its letter case, width, stray spaces, invisible characters and accidents of encoding. */
export function foldLabel(label: string): string {
  if (!/[^!-~]/.test(label)) return label.toLowerCase();
  const visible = repairEncoding(label).replace(/\p{Default_Ignorable_Code_Point}/gu, "");
  const narrow = visible.replace(/[\uff01-\uff5e]/g, (char) => char.normalize("NFKC"));
  return narrow.normalize().trim().replace(/\s+/g, " ").toLowerCase();
}

/** As `foldLabel`, and also without spaces or what reading an id as a number changes: 007, 7 and 7.0 are alike. */
export function foldId(id: string): string {
  return foldLabel(id)
    .replaceAll(" ", "")
    .replace(/(^|\|)0+(?=\d)/g, "$1")
    .replace(/(^|\|)(\d+)\.0(?=$|\|)/g, "$1$2");
}

/** Quotes text with its invisible characters written out, or two spellings would look the same. */
export function quoteSpelling(text: string): string {
  return quote(text).replace(
    /(?! )[\p{C}\p{Z}\p{M}]/gu,
    (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`,
  );
}

/** Two of some distinct labels that are one after `fold`. */
export function findTwoSpellings(labels: readonly string[], fold = foldLabel): [string, string] | undefined {
  const folded = labels.map((label) => fold(label));
  if (folded.every((label, index) => label === labels[index])) return undefined;
  const seen = new Map<string, string>();
  for (const [index, label] of labels.entries()) {
    const earlier = seen.get(folded[index]);
    if (earlier !== undefined) return [earlier, label];
    seen.set(folded[index], label);
  }
  return undefined;
}

export const SPELLING = "differ only by case, spaces or leading zeros, or by invisible or garbled characters";

/** Refuses a column's distinct labels, such as skills, if one of them is spelled in two ways. */
export function checkSpellings(labels: readonly string[], name: string, fold = foldLabel): void {
  const pair = findTwoSpellings(labels, fold);
  if (!pair) return;
  throw new CausalError(
    "ambiguous-data",
    `Column ${quote(name)} has both ${pair.map(quoteSpelling).join(" and ")}, which ${SPELLING}. Spell them alike, or rename one if they are not the same.`,
  );
}

/** Zeros in this many last places are no coincidence. */
const FEWEST_TELLING_ZEROS = 6;

/** A spreadsheet shows 6 digits of a number that has 12 or more, and stores 15 of any. */
function findRounded(ids: readonly string[]): string | undefined {
  const scientific = ids.find((id) => {
    if (!id.includes("+")) return false;
    const [, decimals = "", exponent] = /^\d(?:[.,](\d+))?e\+(\d\d)$/i.exec(id) ?? [];
    return Number(exponent) > Math.max(10, decimals.length);
  });
  if (scientific !== undefined) return scientific;
  for (const [shortest, kept] of [
    [12, 6],
    [16, 15],
  ]) {
    const long = ids.filter((id) => id.length >= shortest && /^[1-9]\d+$/.test(id));
    const ends = long.map((id) => id.slice(kept)).join("");
    if (long.length > 1 && ends.length >= FEWEST_TELLING_ZEROS && !/[^0]/.test(ends)) return long[0];
  }
  // A double keeps 17 digits, and few longer ids are exactly the text of one.
  const unsafe = ids.filter((id) => id.length > 15 && /^\d+$/.test(id) && !Number.isSafeInteger(Number(id)));
  const lostDigits = unsafe.reduce((sum, id) => sum + Math.max(0.3, id.length - 17), 0);
  const areDoubles = unsafe.length > 1 && unsafe.every((id) => String(Number(id)) === id);
  return areDoubles && lostDigits >= FEWEST_TELLING_ZEROS ? unsafe[0] : undefined;
}

export function refuseRounded(name: string, id: string): never {
  throw new CausalError(
    "invalid-value",
    `Column ${quote(name)} has the id ${quote(id)}, which lost its last digits when a spreadsheet or program read it as a number, so several ids may have become one. Export the ids again, as text.`,
  );
}

/** Refuses ids that have lost digits or letters, since several may have become one. */
export function checkIntact(ids: readonly string[], name: string): void {
  const rounded = findRounded(ids);
  if (rounded !== undefined) refuseRounded(name, rounded);
  const garbled = ids.find((id) => id.includes("\ufffd"));
  if (garbled === undefined) return;
  throw new CausalError(
    "invalid-value",
    `Column ${quote(name)} has the id ${quote(garbled)}, which lost letters when the file was decoded. Read the file in its own encoding, such as windows-1252.`,
  );
}

/** Refuses a column's distinct ids if they are damaged, or one of them is spelled in two ways. */
export function checkIds(ids: readonly string[], name: string): void {
  checkIntact(ids, name);
  checkSpellings(ids, name, foldId);
}

/** A roster of this size that matches little of its log is a mistake, not chance. */
export const FEWEST_TO_EXPECT_A_MATCH = 10;

/** Whether most ids on each side lack a match. One table may well be a small part of the other, but not both. */
export const matchesLittle = (matched: number, unused: number, strangers: number) =>
  matched + unused >= FEWEST_TO_EXPECT_A_MATCH && Math.min(unused, strangers) > matched;

/** What any encoding leaves of an id that is mostly ASCII. */
function asciiPart(id: string): string {
  const part = id.replace(/[^!->@-~]/g, "");
  return 2 * part.length >= id.length ? part : id;
}

const withoutAccents = (id: string) => id.normalize("NFKD").replace(/\p{M}/gu, "");

/**
 * One of `strangers` that is another spelling of one of `known`, and that one.
 * @param unused - Those of `known` that nothing matched, for which a looser likeness is evidence enough.
 */
function findNearMiss(
  strangers: readonly string[],
  known: readonly string[],
  unused: readonly string[],
): [string, string] | undefined {
  const among = (ids: readonly string[], fold: (id: string) => string): [string, string] | undefined => {
    if (ids.length === 0 || strangers.length === 0) return undefined;
    const spellings = new Map(ids.map((id) => [fold(id), id]));
    for (const stranger of strangers) {
      const match = spellings.get(fold(stranger));
      if (match !== undefined) return [stranger, match];
    }
    return undefined;
  };
  return (
    among(known, foldId) ??
    among(unused, (id) => foldId(withoutAccents(id))) ??
    among(unused, (id) => foldId(asciiPart(id)))
  );
}

/**
 * Refuses ids that fail to match only by their spelling.
 * @param places - Where `strangers` and `known` are from, as in "the roster".
 */
export function checkNearMisses(
  strangers: readonly string[],
  known: readonly string[],
  unused: readonly string[],
  places: readonly [string, string],
): void {
  const near = findNearMiss(strangers, known, unused);
  if (!near) return;
  throw new CausalError(
    "unmatched-ids",
    `${places[0]} has ${quoteSpelling(near[0])} where ${places[1]} has ${quoteSpelling(near[1])}. They ${SPELLING}: spell ids the same way in both.`,
  );
}
