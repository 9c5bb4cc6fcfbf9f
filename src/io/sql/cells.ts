// Reads columns whose stored type the library cannot see. Engines settle the tests of type once, as they plan.
import { quote } from "../../core/wording.ts";
import type { Dialect } from "./dialects.ts";
import { PREFIX, type Stage } from "./stage.ts";

/** The characters that `\s` matches in JavaScript, where the engines' own classes differ. */
const WHITE_SPACE = "0009-000d 0020 00a0 1680 2000-200a 2028 2029 202f 205f 3000 feff";

export function whiteSpace(dialect: Dialect): string {
  return WHITE_SPACE.replace(/\w+/g, dialect.patternCharacter).replaceAll(" ", "");
}

/** Text without white space and the common invisible characters, in lower case. */
export function foldSql(dialect: Dialect, text: string): string {
  const invisible = "00ad 200b-200f 202a-202e 2060-206f".replace(/\w+/g, dialect.patternCharacter);
  const pattern = `[${whiteSpace(dialect)}${invisible.replaceAll(" ", "")}]`;
  return dialect.removeMatches(`lower(${text})`, dialect.quoteText(pattern));
}

/** A user's text as SQL. It is split inside `PREFIX`, so that a stage cannot take it for one of its columns. */
export function textSql(dialect: Dialect, value: string): string {
  const pieces = value.split(new RegExp(`(?<=${PREFIX})`)).map(dialect.quoteText);
  return pieces.length === 1 ? pieces[0] : `(${pieces.join(" || ")})`;
}

export const castText = (dialect: Dialect, value: string) => `CAST(${value} AS ${dialect.text})`;
export const castDouble = (dialect: Dialect, value: string) => `CAST(${value} AS ${dialect.double})`;

/** `value`, but the query stops with `message` at a row where `fault` is true. */
export function unless(dialect: Dialect, fault: string, message: string, value: string): string {
  return `CASE WHEN CASE WHEN ${fault} THEN ${dialect.fail(textSql(dialect, message))} ELSE TRUE END THEN ${value} END`;
}

/** A condition for WHERE that drops a row with no value, or else stops the query there. */
export function isPresent(
  dialect: Dialect,
  value: string,
  name: string,
  missing: "error" | "drop" = "error",
): string {
  if (missing === "drop") return `${value} IS NOT NULL`;
  return required(dialect, value, name, "TRUE", 'pass missing: "drop"');
}

export function required(
  dialect: Dialect,
  value: string,
  name: string,
  result: string,
  remedy: string,
): string {
  return unless(
    dialect,
    `${value} IS NULL`,
    `Column ${quote(name)} has a missing cell. Fill it in, or ${remedy}.`,
    result,
  );
}

/** Null for an infinity and for NaN, which every engine sorts above all numbers. */
export function finite(stage: Stage, sql: string): string {
  const value = stage.bind(sql);
  return `CASE WHEN abs(${value}) <= ${stage.dialect.number(Number.MAX_VALUE)} THEN ${value} END`;
}

/** The first character settles nearly every cell, which saves running the pattern. */
function isBlank(dialect: Dialect, column: string): string {
  const text = castText(dialect, column);
  const isVisible = dialect.startsVisibly?.(text) ?? `ascii(${text}) BETWEEN 33 AND 127`;
  const isWhiteSpace = dialect.matches(text, dialect.quoteText(`^[${whiteSpace(dialect)}]*$`));
  return `CASE WHEN NOT ${dialect.isStored(column, "text")} THEN FALSE WHEN ${isVisible} THEN FALSE ELSE ${isWhiteSpace} END`;
}

/** A column in its stored type, with null for blank text and NaN. */
export function storedCell(dialect: Dialect, column: string): string {
  const text = castText(dialect, column);
  const isNotANumber = `${dialect.isStored(column, "fraction")} AND lower(${text}) LIKE '%nan'`;
  return `CASE WHEN ${isBlank(dialect, column)} THEN NULL WHEN ${isNotANumber} THEN NULL ELSE ${column} END`;
}

/** A column of any type as text, in which 7.0 is "7". */
export function plainText(dialect: Dialect, column: string): string {
  const text = castText(dialect, column);
  return `CASE WHEN ${dialect.isStored(column, "fraction")} THEN ${dialect.plainDigits(text)} ELSE ${text} END`;
}

/** The same, with null for blank text. */
export function textCell(dialect: Dialect, column: string): string {
  return `CASE WHEN ${isBlank(dialect, column)} THEN NULL ELSE ${plainText(dialect, column)} END`;
}

export function numberCell(stage: Stage, column: string, name: string): string {
  const { dialect } = stage;
  const value = stage.bind(
    `CASE WHEN ${isBlank(dialect, column)} THEN NULL ELSE ${dialect.toDouble(column)} END`,
  );
  const infinity = castDouble(dialect, "'Infinity'");
  const message = `Column ${quote(name)} has an infinite value. Make it null.`;
  const refusal = unless(dialect, `abs(${value}) = ${infinity}`, message, value);
  return stage.bind(
    `CASE WHEN abs(${value}) < ${infinity} THEN ${value} WHEN abs(${value}) = ${infinity} THEN ${refusal} END`,
  );
}

export function booleanCell(stage: Stage, column: string, name: string): string {
  const value = numberCell(stage, column, name);
  const message = `Column ${quote(name)} is used as a condition, but holds more than 0 and 1. Compare it with a value.`;
  return stage.bind(unless(stage.dialect, `${value} NOT IN (0, 1)`, message, `${value} = 1`));
}

/** Items of ORDER BY that sort a column of any type alike on every engine. */
export function sortKeys(dialect: Dialect, column: string): string[] {
  const byCodePoint = `CASE WHEN ${dialect.isStored(column, "text")} THEN ${castText(dialect, column)} END${dialect.binary}`;
  return [...(dialect.binary ? [byCodePoint] : []), column].map((key) => `${key} ASC NULLS LAST`);
}
