import { quote } from "../../../core/wording.ts";
import { checkCharacters, type Dialect, doubleLiteral, quoteWith, refuseInDialect } from "./dialect.ts";

const label = "Spark SQL";

const STORED = {
  text: "^(string|varchar|char)",
  fraction: "^(double|float|decimal)",
  instant: "^timestamp$",
};

// Spark substitutes variables, written with a dollar sign and braces, before it parses: inside quotes too.
function quoteName(name: string): string {
  if (!name.includes("${")) return quoteWith(label, "`", name);
  return refuseInDialect(label, `would read part of the name ${quote(name)} as a variable. Rename it.`);
}

function quoteText(value: string): string {
  const escaped = checkCharacters(label, value).replace(/['\\]/g, "\\$&");
  return `'${escaped.replaceAll("${", "$\\u007b")}'`;
}

const fail = (message: string) => `CAST(raise_error(${message}) AS BOOLEAN)`;

export const SPARK: Dialect = {
  label,
  double: "DOUBLE",
  text: "STRING",
  fence: "",
  binary: "",
  foldsCase: true,
  mostColumns: 20_000,
  // The analyzer gives up after 100 rounds, and takes two or three for each layer.
  mostLayers: 38,
  quoteName,
  quoteText,
  number: doubleLiteral,
  fail,
  isStored: (column, kind) => `(typeof(${column}) RLIKE '${STORED[kind]}')`,
  // A cast would read a timestamp as seconds.
  toDouble: (column) =>
    `CASE WHEN typeof(${column}) <> 'timestamp' OR ${fail("'A column of times is used as numbers. State its type in the option types.'")} THEN CAST(${column} AS DOUBLE) END`,
  plainDigits: (text) =>
    `CASE WHEN ${text} LIKE '%.%' THEN regexp_replace(coalesce(CAST(try_cast(${text} AS DECIMAL(38, 18)) AS STRING), ${text}), '[.]?0+$', '') ELSE NULLIF(${text}, 'NaN') END`,
  floor: (value) => `CAST(floor(${value}) AS DOUBLE)`,
  matches: (text, pattern) => `(${text} RLIKE ${pattern})`,
  countMatches: (text, pattern) => `regexp_count(${text}, ${pattern})`,
  removeMatches: (text, pattern) => `regexp_replace(${text}, ${pattern}, '')`,
  contains: (text, part) => `contains(${text}, ${part})`,
  patternCharacter: (digits) => `\\x{${digits}}`,
  instantMicroseconds: (time) => `unix_micros(CAST(${time} AS TIMESTAMP))`,
  wallClockMicroseconds: (time) =>
    `CAST(CAST(${time} AS TIMESTAMP_NTZ) - TIMESTAMP_NTZ '1970-01-01 00:00:00' AS DECIMAL(20, 6)) * 1000000`,
  wallClockSeconds: (seconds, zone) =>
    `unix_seconds(from_utc_timestamp(timestamp_seconds(${seconds}), ${zone}))`,
  toTimestamp: (milliseconds) => `timestamp_micros(CAST(rint(${milliseconds} * 1000) AS BIGINT))`,
  quantile: (value, probability) => `percentile(${value}, ${doubleLiteral(probability)})`,
  earliest: (value, position) => `min_by(${value}, CASE WHEN ${value} IS NOT NULL THEN ${position} END)`,
  joinInOrder: (text, position) =>
    `array_join(array_sort(collect_list(named_struct('place', ${position}, 'part', ${text}))).part, '')`,
  series: (count) => `explode(CASE WHEN ${count} >= 1 THEN sequence(1, CAST(${count} AS INT)) END)`,
  parts: (text, separator) => `explode(array_distinct(split(${text}, ${separator})))`,
};
