// Named date formats, and the months of other languages. The only file that imports luxon.

import { DateTime, Info } from "luxon";
import { CausalError } from "../../core/error.ts";
import { quote } from "../../core/wording.ts";

/** The names of the months in a language, January first: in full and short, as they stand in dates and alone. */
export function monthNames(locale: string): string[][] {
  const options = { locale, outputCalendar: "gregory" } as const;
  return (["long", "short"] as const).flatMap((length) => [
    Info.monthsFormat(length, options),
    Info.months(length, options),
  ]);
}

/** A time whose parts differ from each other, and from those that a parser would fill in. */
const PROBE = { year: 2003, month: 11, day: 23, hour: 9, minute: 48, second: 36 };

/** Whether a format reads each unit once, and with it all the larger ones. Luxon would take those from the clock, or as 1. */
function isWholeFormat(format: string, locale: string): boolean {
  const tokens = format.replace(/'[^']*'/g, " ");
  if (/Y|M[^M]+M|m[^m]+m/.test(tokens)) return false;
  const options = { locale, zone: "utc" };
  const read = DateTime.fromFormat(DateTime.fromObject(PROBE, options).toFormat(format), format, options);
  if (!read.isValid) return true;
  const isRead = (Object.keys(PROBE) as (keyof typeof PROBE)[]).map((unit) => read[unit] === PROBE[unit]);
  return isRead[0] && isRead.every((has, index) => !has || index === 0 || isRead[index - 1]);
}

/** A reader for a luxon format, such as "dd.MM.yyyy HH.mm". It gives ISO text, or null for a text that does not fit. */
export function compileFormat(format: string, locale: string): (text: string) => string | null {
  const refuse = (problem: string): never => {
    const message = `dateFormat ${quote(format)} with dateLocale ${quote(locale)} cannot be used: ${problem}`;
    throw new CausalError("invalid-option", message);
  };
  const attempt = <T>(work: () => T): T => {
    try {
      return work();
    } catch (error) {
      return refuse(String(error));
    }
  };
  const parser = attempt(() => DateTime.buildFormatParser(format, { locale }));
  if (!attempt(() => isWholeFormat(format, locale))) {
    refuse(
      "it must read the year, and every unit down to its smallest, once. Write yyyy for the year, MM for the month, dd for the day, HH for hours and mm for minutes. If the dates have no year, add it to them.",
    );
  }
  // A text with no offset of its own takes this zone, and so can be told apart.
  const options = { locale, zone: "Etc/UTC", setZone: true };
  return (text) => {
    const time = attempt(() => DateTime.fromFormatParser(text, parser, options));
    return time.toISO({ includeOffset: time.zoneName !== options.zone });
  };
}
