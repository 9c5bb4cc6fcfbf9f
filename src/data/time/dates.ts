// Dates as people write them, rewritten as ISO text.

import { CausalError } from "../../core/error.ts";
import { quote } from "../../core/wording.ts";
import { compileFormat, monthNames } from "./formats.ts";
import { DAY, formatIsoTime, parseIsoTime } from "./iso.ts";

/** The order of day, month and year in dates such as 03/04/24. */
export type DateOrder = "dmy" | "mdy" | "ymd";

const MONTHS = "january february march april may june july august september october november december";
/** The languages in which names of months are looked for, when they are not English. */
const LANGUAGES =
  "de de-AT fr es pt it nl ca gl ro sv da nb fi et lv pl cs sk sl hr hu el tr ru uk bg id ms he ar";
const WEEKDAY = /^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |\p{L}[\p{L}.-]*, (?=\d))/iu;
const EAST_ASIAN = /^(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]/;
const CLOCK =
  /(?:,? (?:at )?|T)(\d\d?):(\d\d)(:\d\d(?:[.,]\d+)?)?(?: ?([ap])\.?m\.?)?(?: ?(Z|UTC|GMT)?([+-]\d\d(?::?\d\d)?)?)$/i;
const NUMERIC = /^(\d{1,4})([/.-]) ?(\d\d?)\2 ?(\d{1,4})$/;
const DAY_THEN_NAME =
  /^(\d\d?)(?:st|nd|rd|th|er|\.)?[ /-](?:de )?(\p{L}{3,12})\.?,?[ /-](?:de )?(\d{4}|\d\d)$/iu;
const NAME_THEN_DAY = /^([a-z]{3,9})\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})$/i;

/** A date's three parts as written, of which the second may be a name, their order if the spelling shows it, and its time of day as ISO text. */
interface WrittenDate {
  readonly parts: readonly string[];
  readonly order: DateOrder | undefined;
  readonly isDotted: boolean;
  readonly clock: string;
}

function spellClock([, hours, minutes, seconds = "", half, utc, offset]: RegExpExecArray): string {
  const hour = half && Number(hours) <= 12 ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : hours;
  return `T${String(hour).padStart(2, "0")}:${minutes}${seconds}${offset ?? (utc ? "Z" : "")}`;
}

function readNamedDate(date: string, clock: string): WrittenDate | undefined {
  const dayFirst = DAY_THEN_NAME.exec(date);
  const match = dayFirst ?? NAME_THEN_DAY.exec(date);
  if (!match) return undefined;
  const [day, name] = dayFirst ? [match[1], match[2]] : [match[2], match[1]];
  return { parts: [day, name.toLowerCase(), match[3]], order: "dmy", isDotted: false, clock };
}

/** The number of the one month that has this name, or a name that starts so; else 0. */
function findMonth(name: string, lists: readonly (readonly string[])[]): number {
  const months = new Set(
    lists.flatMap((list) =>
      list.flatMap((full, index) => (full.toLowerCase().startsWith(name) ? index + 1 : [])),
    ),
  );
  return months.size === 1 ? [...months][0] : 0;
}

/** The month of each name: in `locale`, in English, or in the languages that know them all, if those agree. */
function numberMonths(names: readonly string[], locale: string | undefined): number[] {
  const numberIn = (lists: readonly string[][]) => names.map((name) => findMonth(name, lists));
  const isComplete = (months: readonly number[]) => !months.includes(0);
  const given = locale === undefined || names.length === 0 ? [0] : numberIn(monthNames(locale));
  if (isComplete(given)) return given;
  const english = numberIn([MONTHS.split(" ")]);
  if (isComplete(english) || names.length > 24) return english;
  const readings = LANGUAGES.split(" ")
    .map((language) => numberIn(monthNames(language)))
    .filter(isComplete);
  if (new Set(readings.map(String)).size <= 1) return readings[0] ?? english;
  throw new CausalError(
    "ambiguous-data",
    `The month ${quote(names[0])} differs between languages. Set the option dateLocale, such as "pl" or "hr".`,
  );
}

/** Puts numbers for the names of months. A date with a word that names none is no date. */
function replaceNames(dates: readonly (WrittenDate | undefined)[], locale: string | undefined) {
  const names = [...new Set(dates.map((date) => date?.parts[1] ?? ""))].filter((part) => /\D/.test(part));
  if (names.length === 0) return dates;
  const months = new Map(numberMonths(names, locale).map((month, index) => [names[index], month]));
  return dates.map((date) => {
    const month = date && months.get(date.parts[1]);
    if (!date || month === undefined) return date;
    return month > 0 ? { ...date, parts: [date.parts[0], String(month), date.parts[2]] } : undefined;
  });
}

function readWrittenDate(text: string): WrittenDate | undefined {
  if (text.length < 6 || text.length > 60) return undefined;
  const spaced = text
    .replace(/\s{2,}|[^\S ]/g, " ")
    .replace(WEEKDAY, "")
    .replace(EAST_ASIAN, "$1-$2-$3");
  const time = CLOCK.exec(spaced);
  const date = time ? spaced.slice(0, time.index) : spaced;
  const clock = time ? spellClock(time) : "";
  const match = NUMERIC.exec(date);
  if (!match) return readNamedDate(date, clock);
  const [, first, separator, second, third] = match;
  const parts = [first, second, third];
  if (first.length === 4 && third.length <= 2) return { parts, order: "ymd", isDotted: false, clock };
  // 1.2.10 is a section number, and 12-34-56 a code.
  const isShortDate = third.length === 2 && (separator === "/" || clock !== "" || date.length === 8);
  const isPlausible =
    Math.min(Number(first), Number(second)) <= 12 && Math.max(Number(first), Number(second)) <= 31;
  if (first.length > 2 || !(third.length === 4 || (isShortDate && isPlausible))) return undefined;
  return { parts, order: undefined, isDotted: separator === ".", clock };
}

/** Two-digit years run from 1969 to 2068, as in POSIX. */
function spellDate({ parts, clock }: WrittenDate, order: DateOrder): string {
  const partOf = (unit: string) => parts[order.indexOf(unit)].padStart(2, "0");
  const year = partOf("y");
  const century = year.length === 4 ? "" : Number(year) < 69 ? "20" : "19";
  return `${century}${year}-${partOf("m")}-${partOf("d")}${clock}`;
}

/** The order that the column itself shows: by a day above 12, or by dots, which go with the day first. */
function findOrder(dates: readonly WrittenDate[]): DateOrder | undefined {
  if (dates.some(({ parts }) => Number(parts[0]) > 12)) return "dmy";
  if (dates.some(({ parts }) => Number(parts[1]) > 12)) return "mdy";
  return dates.every(({ parts, isDotted }) => isDotted || Number(parts[0]) === Number(parts[1]))
    ? "dmy"
    : undefined;
}

/** Whether dates such as 24/11/15 all exist with the year first too, and then lie closer together. */
function mayStartWithYear(dates: readonly WrittenDate[], order: DateOrder): boolean {
  if (!dates.every(({ parts, isDotted }) => parts[0].length === 2 && parts[2].length === 2 && !isDotted))
    return false;
  const days = [...new Map(dates.map((date) => [date.parts.join(), { ...date, clock: "" }])).values()];
  const spanIn = (candidate: DateOrder) => {
    const times = days.map((date) => parseIsoTime(spellDate(date, candidate))?.value ?? Number.NaN);
    return Math.max(...times) - Math.min(...times);
  };
  return spanIn("ymd") < spanIn(order);
}

function chooseOrder(
  texts: readonly string[],
  dates: readonly (WrittenDate | undefined)[],
  name: string,
): DateOrder {
  const isOpen = (date?: WrittenDate): date is WrittenDate => date !== undefined && date.order === undefined;
  const open = dates.filter(isOpen);
  const order = findOrder(open);
  const hasRival = open.length > 0 && mayStartWithYear(open, order ?? "dmy");
  if (order !== undefined && !hasRival) return order;
  const unclear = dates.findIndex(
    (date) => isOpen(date) && (hasRival || Number(date.parts[0]) !== Number(date.parts[1])),
  );
  const problem = hasRival
    ? 'whose year may come first or last. Set the option dateOrder to "ymd", "dmy" or "mdy"'
    : 'whose day may come first or second. Set the option dateOrder to "dmy" or "mdy"';
  throw new CausalError("ambiguous-data", `Column ${quote(name)} has ${quote(texts[unclear])}, ${problem}.`);
}

/** Maps what stands for each distinct text, of which there may be millions. */
function mapTexts<From, To>(
  items: readonly From[],
  convert: (item: From, code: number) => To,
  onText?: () => void,
): To[] {
  return items.map((item, code) => {
    onText?.();
    return convert(item, code);
  });
}

/** Rewrites the usual spellings of dates as ISO text. A column that is mostly something else is left alone. */
function rewriteDates(
  texts: readonly string[],
  name: string,
  given: DateOrder | undefined,
  locale: string | undefined,
  onText?: () => void,
): readonly string[] {
  const sample = texts.slice(0, 50).filter((text) => text !== "");
  if (2 * sample.filter(readWrittenDate).length < sample.length) return texts;
  const dates = replaceNames(mapTexts(texts, readWrittenDate, onText), locale);
  const order = given ?? chooseOrder(texts, dates, name);
  return mapTexts(dates, (date, code) => (date ? spellDate(date, date.order ?? order) : texts[code]), onText);
}

/** The serial date of 1 January 1970. */
const SERIAL_1970 = 25_569;

/** A spreadsheet's days since 30 December 1899, to the second. Spreadsheets disagree before March 1900, which is day 61. */
function readSerial(text: string): string | null {
  const days = /^\d{2,5}(?:[.,]\d+)?$/.test(text) ? Number(text.replace(",", ".")) : 0;
  return days >= 61 ? formatIsoTime(Math.round(((days - SERIAL_1970) * DAY) / 1000) * 1000, true) : null;
}

function orderOfFormat(format: string): DateOrder | undefined {
  const order = [...new Set(format.match(/[dMy]/g))].join("").toLowerCase();
  return order === "dmy" || order === "mdy" || order === "ymd" ? order : undefined;
}

/** What rewrites a column's dates as ISO text. A format that cannot be used is refused at once. */
export function createDateRewriter(order?: DateOrder, format?: string, locale?: string) {
  const read =
    format === "serial"
      ? readSerial
      : format === undefined
        ? undefined
        : compileFormat(format, locale ?? "en-US");
  // Compiling any format checks the language.
  if (locale !== undefined) compileFormat("MMMM yyyy", locale);
  return (texts: readonly string[], name: string, onText?: () => void): readonly string[] => {
    const formatted = read ? mapTexts(texts, (text) => read(text) ?? text, onText) : texts;
    // Where some cells fit the format, the others must not be read in another order.
    const fits = formatted.some((text, code) => text !== texts[code]);
    return rewriteDates(
      formatted,
      name,
      order ?? (fits ? orderOfFormat(format ?? "") : undefined),
      locale,
      onText,
    );
  };
}
