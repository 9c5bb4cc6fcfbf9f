import { quote } from "../../../core/wording.ts";
import { type Dialect, quoteWith, refuseInDialect } from "./dialect.ts";

const label = "PostgreSQL";

/** Longer names are cut short without an error. */
const MOST_NAME_BYTES = 63;

const STORED = {
  text: "'text'::regtype, 'varchar'::regtype, 'bpchar'::regtype",
  fraction: "'float8'::regtype, 'float4'::regtype, 'numeric'::regtype",
  instant: "'timestamptz'::regtype",
};

function quoteName(name: string): string {
  const quoted = quoteWith(label, '"', name);
  const bytes = encodeURIComponent(name).replace(/%../g, "%").length;
  if (bytes <= MOST_NAME_BYTES) return quoted;
  return refuseInDialect(
    label,
    `names hold ${MOST_NAME_BYTES} bytes, but ${quote(name)} has ${bytes}. Shorten it.`,
  );
}

/** An escape string reads the same whatever `standard_conforming_strings` says. */
function quoteText(value: string): string {
  const quoted = quoteWith(label, "'", value);
  return value.includes("\\") ? `E${quoted.replaceAll("\\", "\\\\")}` : quoted;
}

export const POSTGRES: Dialect = {
  label,
  double: "float8",
  text: "text",
  fence: " OFFSET 0",
  binary: ' COLLATE "C"',
  foldsCase: false,
  mostColumns: 1600,
  mostLayers: 100,
  quoteName,
  quoteText,
  number: (value) => (value < 0 ? `(${value}::float8)` : `${value}::float8`),
  // Plain SQL cannot raise an error, but a failed cast quotes its input. `concat` keeps the planner from trying it early.
  fail: (message) => `CAST(concat(${message}) AS boolean)`,
  isStored: (column, kind) => `(pg_typeof(${column}) IN (${STORED[kind]}))`,
  // Booleans have no cast to numbers, and text is the one type that all others have a cast to.
  toDouble: (column) =>
    `CASE ${column}::text WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE ${column}::text::float8 END`,
  plainDigits: (text) => `trim_scale(NULLIF(${text}, 'NaN')::numeric)::text`,
  floor: (value) => `floor(${value})`,
  matches: (text, pattern) => `(${text} ~ ${pattern})`,
  countMatches: (text, pattern) => `regexp_count(${text}, ${pattern})`,
  removeMatches: (text, pattern) => `regexp_replace(${text}, ${pattern}, '', 'g')`,
  contains: (text, part) => `(strpos(${text}, ${part}) > 0)`,
  patternCharacter: (digits) => `\\u${digits}`,
  instantMicroseconds: (time) => `extract(epoch FROM ${time}::timestamptz) * 1000000`,
  wallClockMicroseconds: (time) => `extract(epoch FROM ${time}::timestamp) * 1000000`,
  wallClockSeconds: (seconds, zone) => `date_part('epoch', timezone(${zone}, to_timestamp(${seconds})))`,
  toTimestamp: (milliseconds) => `to_timestamp(${milliseconds} / 1000)`,
  quantile: (value, probability) => `percentile_cont(${probability}) WITHIN GROUP (ORDER BY ${value})`,
  earliest: (value, position) =>
    `(array_agg(${value} ORDER BY ${position}) FILTER (WHERE ${value} IS NOT NULL))[1]`,
  joinInOrder: (text, position) => `string_agg(${text}, '' ORDER BY ${position})`,
  series: (count) => `generate_series(1, CAST(${count} AS integer))`,
  parts: (text, separator) => `unnest(ARRAY(SELECT DISTINCT unnest(string_to_array(${text}, ${separator}))))`,
};
