// Dates as people write them, rewritten as ISO text.

import { CausalError } from "../../core/error.ts";
import { quote } from "../../core/wording.ts";

/** The order of day, month and year in dates such as 03/04/24. */
export type DateOrder = "dmy" | "mdy" | "ymd";

const MONTHS = "january february march april may june july august september october november december";
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? /i;
const CLOCK =
  /(?:,? (?:at )?|T)(\d\d?):(\d\d)(:\d\d(?:[.,]\d+)?)?(?: ?([ap])\.?m\.?)?(?: ?(Z|UTC|GMT)?([+-]\d\d(?::?\d\d)?)?)$/i;
const NUMERIC = /^(\d{1,4})([/.-]) ?(\d\d?)\2 ?(\d{1,4})$/;
const DAY_THEN_NAME = /^(\d\d?)(?:st|nd|rd|th|\.)?[ /-]([a-z]{3,9})\.?,?[ /-](\d{4}|\d\d)$/i;
const NAME_THEN_DAY = /^([a-z]{3,9})\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})$/i;

/** A date's three numbers as written, their order if the spelling shows it, and its time of day as ISO text. */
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
  const month = MONTHS.split(" ").findIndex((full) => full.startsWith(name.toLowerCase())) + 1;
  return month > 0
    ? { parts: [day, String(month), match[3]], order: "dmy", isDotted: false, clock }
    : undefined;
}

function readWrittenDate(text: string): WrittenDate | undefined {
  if (text.length < 6 || text.length > 60) return undefined;
  const spaced = text.replace(/\s+/g, " ").replace(WEEKDAY, "");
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
  const [year, month, day] = ["y", "m", "d"].map((unit) => parts[order.indexOf(unit)].padStart(2, "0"));
  const century = year.length === 4 ? "" : Number(year) < 69 ? "20" : "19";
  return `${century}${year}-${month}-${day}${clock}`;
}

/** The order that the column itself shows: by a day above 12, or by dots, which go with the day first. */
function findOrder(dates: readonly WrittenDate[]): DateOrder | undefined {
  if (dates.some(({ parts }) => Number(parts[0]) > 12)) return "dmy";
  if (dates.some(({ parts }) => Number(parts[1]) > 12)) return "mdy";
  return dates.every(({ parts, isDotted }) => isDotted || Number(parts[0]) === Number(parts[1]))
    ? "dmy"
    : undefined;
}

/** Rewrites the usual spellings of dates as ISO text. A column that is mostly something else is left alone. */
export function rewriteDates(texts: readonly string[], name: string, given?: DateOrder): readonly string[] {
  const sample = texts.slice(0, 50).filter((text) => text !== "");
  if (2 * sample.filter(readWrittenDate).length < sample.length) return texts;
  const dates = texts.map(readWrittenDate);
  const isOpen = (date?: WrittenDate): date is WrittenDate => date !== undefined && date.order === undefined;
  const order = given ?? findOrder(dates.filter(isOpen));
  if (order === undefined) {
    const unclear = dates.findIndex(
      (date) => isOpen(date) && Number(date.parts[0]) !== Number(date.parts[1]),
    );
    throw new CausalError(
      "ambiguous-data",
      `Column ${quote(name)} has ${quote(texts[unclear])}, whose day may come first or second. Set the option dateOrder to "dmy" or "mdy".`,
    );
  }
  return dates.map((date, code) => (date ? spellDate(date, date.order ?? order) : texts[code]));
}
