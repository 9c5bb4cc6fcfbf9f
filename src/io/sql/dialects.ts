// What differs between SQL engines.

import { CausalError } from "../../core/error.ts";
import { quote } from "../../core/wording.ts";

export type SqlDialect = "duckdb" | "postgres" | "spark";

/** Families of the engine's own column types, which a query can tell apart although the library cannot. */
type StoredKind = "text" | "fraction" | "instant";

/** What the engines spell differently. Unless named otherwise, arguments and results are SQL. */
export interface Dialect {
  readonly label: string;
  readonly double: string;
  readonly text: string;
  /** Ends a subquery that the engine would otherwise inline, computing its columns again at each use. */
  readonly fence: string;
  /** In place of WHERE, for an engine that has no fence and would copy each column's definition into the condition. */
  readonly fencedWhere?: (condition: string, name: string) => string;
  /** Makes the text before it compare by code point. */
  readonly binary: string;
  /** Whether names that differ only by case are one name. */
  readonly foldsCase: boolean;
  /** The most columns in one SELECT, and the most SELECTs that one may be built on. */
  readonly mostColumns: number;
  readonly mostLayers: number;
  quoteName(name: string): string;
  quoteText(value: string): string;
  number(value: number): string;
  /** A condition that stops the query with a message when it is evaluated. */
  fail(message: string): string;
  isStored(column: string, kind: StoredKind): string;
  /** A column of numbers, booleans or numeric text, as doubles. */
  toDouble(column: string): string;
  /** The text of a number with no exponent and no trailing zeros; null for NaN. */
  plainDigits(text: string): string;
  floor(value: string): string;
  matches(text: string, pattern: string): string;
  countMatches(text: string, pattern: string): string;
  removeMatches(text: string, pattern: string): string;
  contains(text: string, part: string): string;
  /** How a pattern spells the character with these four hexadecimal digits. */
  patternCharacter(digits: string): string;
  /** Microseconds since 1970 of a time with an offset, and of one without, counted as if UTC. */
  instantMicroseconds(time: string): string;
  wallClockMicroseconds(time: string): string;
  /** What a zone's clocks read at an instant, both in whole seconds. */
  wallClockSeconds(seconds: string, zone: string): string;
  toTimestamp(milliseconds: string): string;
  quantile(value: string, probability: number): string;
  /** The known value with the least `position`. */
  earliest(value: string, position: string): string;
  /** Whether each step and each aggregate is a pass over a column, so that it pays to have formulas share them. */
  readonly worksByColumn?: boolean;
  /** A quicker way to count the rows that meet a condition, where the engine has one. */
  readonly countIf?: (condition: string) => string;
  /** A quicker test than by its code that text begins with a visible ASCII character. It may miss some that do. */
  readonly startsVisibly?: (text: string) => string;
  /** Entropy in bits, where the engine has it. */
  readonly entropy?: (value: string) => string;
  joinInOrder(text: string, position: string): string;
  /** Repeats the row, for each whole number from 1 to `count`. */
  series(count: string): string;
  /** Repeats the row, for each part of a text. */
  parts(text: string, separator: string): string;
}

export function refuseInDialect(label: string, problem: string): never {
  throw new CausalError("unsupported", `${label} ${problem}`);
}

/** Refuses what no engine's SQL can hold. */
function checkCharacters(label: string, text: string): string {
  if (!text.includes("\0") && !/\p{Surrogate}/u.test(text)) return text;
  return refuseInDialect(
    label,
    `cannot hold the null character or half a surrogate pair in ${quote(text)}. Remove it.`,
  );
}

function quoteWith(label: string, mark: string, text: string): string {
  return mark + checkCharacters(label, text).replaceAll(mark, mark + mark) + mark;
}

/** A number with an exponent, which DuckDB and Spark read as a double. */
function doubleLiteral(value: number): string {
  const digits = String(value).includes("e") ? String(value) : `${value}e0`;
  return value < 0 ? `(${digits})` : digits;
}

const DUCKDB_LABEL = "DuckDB";

/** By the start of the type's name. A regular expression here would be compiled at every mention. */
const DUCKDB_TYPES = {
  text: (type: string) => `${type} = 'VARCHAR'`,
  fraction: (type: string) => `left(${type}, 5) IN ('DOUBL', 'FLOAT', 'DECIM')`,
  instant: (type: string) => `left(${type}, 11) IN ('TIMESTAMP W', 'TIMESTAMPTZ')`,
};

const DUCKDB: Dialect = {
  label: DUCKDB_LABEL,
  double: "DOUBLE",
  text: "VARCHAR",
  fence: "",
  binary: "",
  foldsCase: true,
  mostColumns: 20_000,
  mostLayers: 100,
  quoteName: (name) => quoteWith(DUCKDB_LABEL, '"', name),
  quoteText: (value) => quoteWith(DUCKDB_LABEL, "'", value),
  number: doubleLiteral,
  fail: (message) => `CAST(error(${message}) AS BOOLEAN)`,
  isStored: (column, kind) => `(${DUCKDB_TYPES[kind](`typeof(${column})`)})`,
  toDouble: (column) => `CAST(${column} AS DOUBLE)`,
  plainDigits: (text) =>
    `regexp_replace(CASE WHEN ${text} NOT LIKE '%nan' THEN ${text} END, '\\.0*$|(\\.\\d*[1-9])0+$', '\\1')`,
  floor: (value) => `floor(${value})`,
  matches: (text, pattern) => `regexp_matches(${text}, ${pattern})`,
  countMatches: (text, pattern) => `len(regexp_extract_all(${text}, ${pattern}))`,
  removeMatches: (text, pattern) => `regexp_replace(${text}, ${pattern}, '', 'g')`,
  contains: (text, part) => `contains(${text}, ${part})`,
  patternCharacter: (digits) => `\\x{${digits}}`,
  instantMicroseconds: (time) => `epoch_us(CAST(${time} AS TIMESTAMPTZ))`,
  wallClockMicroseconds: (time) => `epoch_us(CAST(${time} AS TIMESTAMP))`,
  wallClockSeconds: (seconds, zone) => `epoch(timezone(${zone}, to_timestamp(${seconds})))`,
  toTimestamp: (milliseconds) => `to_timestamp(${milliseconds} / 1000)`,
  quantile: (value, probability) => `quantile_cont(${value}, ${doubleLiteral(probability)})`,
  earliest: (value, position) => `arg_min(${value}, ${position})`,
  worksByColumn: true,
  countIf: (condition) => `count_if(${condition})`,
  // In any collation, white space lies outside this range.
  startsVisibly: (text) => `${text} BETWEEN '!' AND '~'`,
  entropy: (value) => `entropy(${value})`,
  joinInOrder: (text, position) => `string_agg(${text}, '' ORDER BY ${position})`,
  series: (count) => `unnest(generate_series(1, CAST(${count} AS BIGINT)))`,
  parts: (text, separator) => `unnest(list_distinct(string_split(${text}, ${separator})))`,
};

const POSTGRES_LABEL = "PostgreSQL";

/** Longer names are cut short without an error. */
const MOST_NAME_BYTES = 63;

const POSTGRES_TYPES = {
  text: "'text'::regtype, 'varchar'::regtype, 'bpchar'::regtype",
  fraction: "'float8'::regtype, 'float4'::regtype, 'numeric'::regtype",
  instant: "'timestamptz'::regtype",
};

function quotePostgresName(name: string): string {
  const quoted = quoteWith(POSTGRES_LABEL, '"', name);
  const bytes = encodeURIComponent(name).replace(/%../g, "%").length;
  if (bytes <= MOST_NAME_BYTES) return quoted;
  return refuseInDialect(
    POSTGRES_LABEL,
    `names hold ${MOST_NAME_BYTES} bytes, but ${quote(name)} has ${bytes}. Shorten it.`,
  );
}

/** An escape string reads the same whatever `standard_conforming_strings` says. */
function quotePostgresText(value: string): string {
  const quoted = quoteWith(POSTGRES_LABEL, "'", value);
  return value.includes("\\") ? `E${quoted.replaceAll("\\", "\\\\")}` : quoted;
}

const POSTGRES: Dialect = {
  label: POSTGRES_LABEL,
  double: "float8",
  text: "text",
  fence: " OFFSET 0",
  binary: ' COLLATE "C"',
  foldsCase: false,
  mostColumns: 1600,
  mostLayers: 100,
  quoteName: quotePostgresName,
  quoteText: quotePostgresText,
  number: (value) => (value < 0 ? `(${value}::float8)` : `${value}::float8`),
  // Plain SQL cannot raise an error, but a failed cast quotes its input. `concat` keeps the planner from trying it early.
  fail: (message) => `CAST(concat(${message}) AS boolean)`,
  isStored: (column, kind) => `(pg_typeof(${column}) IN (${POSTGRES_TYPES[kind]}))`,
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

const SPARK_LABEL = "Spark SQL";

const SPARK_TYPES = {
  text: "^(string|varchar|char)",
  fraction: "^(double|float|decimal)",
  instant: "^timestamp$",
};

// Spark substitutes variables, written with a dollar sign and braces, before it parses: inside quotes too.
function quoteSparkName(name: string): string {
  if (!name.includes("${")) return quoteWith(SPARK_LABEL, "`", name);
  return refuseInDialect(SPARK_LABEL, `would read part of the name ${quote(name)} as a variable. Rename it.`);
}

function quoteSparkText(value: string): string {
  const escaped = checkCharacters(SPARK_LABEL, value).replace(/['\\]/g, "\\$&");
  return `'${escaped.replaceAll("${", "$\\u007b")}'`;
}

const raiseError = (message: string) => `CAST(raise_error(${message}) AS BOOLEAN)`;

/** With ANSI mode off, a cast that fails gives null, which would pass for a missing cell. */
function castOrFail(value: string, type: string, expected: string): string {
  const failure = `raise_error(concat('A cell is no ${expected}. Correct it, or make it null: ', CAST(${value} AS STRING)))`;
  return `coalesce(CAST(${value} AS ${type}), CASE WHEN ${value} IS NOT NULL THEN CAST(${failure} AS ${type}) END)`;
}

const SPARK: Dialect = {
  label: SPARK_LABEL,
  double: "DOUBLE",
  text: "STRING",
  fence: "",
  // Spark pushes a filter through every SELECT, which multiplies its size at each, but not through a generator.
  fencedWhere: (condition, name) =>
    `LATERAL VIEW explode(array(${condition})) ${name}_row AS ${name} WHERE ${name}`,
  binary: "",
  foldsCase: true,
  mostColumns: 20_000,
  // The analyzer gives up after 100 rounds, and takes two or three for each layer.
  mostLayers: 38,
  quoteName: quoteSparkName,
  quoteText: quoteSparkText,
  number: doubleLiteral,
  fail: raiseError,
  isStored: (column, kind) => `(typeof(${column}) RLIKE '${SPARK_TYPES[kind]}')`,
  // A cast would read a timestamp as seconds.
  toDouble: (column) =>
    `CASE WHEN typeof(${column}) <> 'timestamp' OR ${raiseError("'A column of times is used as numbers. State its type in the option types.'")} THEN ${castOrFail(column, "DOUBLE", "number")} END`,
  plainDigits: (text) =>
    `CASE WHEN ${text} LIKE '%.%' THEN regexp_replace(coalesce(CAST(try_cast(${text} AS DECIMAL(38, 18)) AS STRING), ${text}), '[.]?0+$', '') ELSE NULLIF(${text}, 'NaN') END`,
  floor: (value) => `CAST(floor(${value}) AS DOUBLE)`,
  matches: (text, pattern) => `(${text} RLIKE ${pattern})`,
  countMatches: (text, pattern) => `regexp_count(${text}, ${pattern})`,
  removeMatches: (text, pattern) => `regexp_replace(${text}, ${pattern}, '')`,
  contains: (text, part) => `contains(${text}, ${part})`,
  patternCharacter: (digits) => `\\x{${digits}}`,
  instantMicroseconds: (time) => `unix_micros(${castOrFail(time, "TIMESTAMP", "valid time")})`,
  wallClockMicroseconds: (time) =>
    `CAST(${castOrFail(time, "TIMESTAMP_NTZ", "valid time")} - TIMESTAMP_NTZ '1970-01-01 00:00:00' AS DECIMAL(20, 6)) * 1000000`,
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

export function chooseDialect(name: SqlDialect): Dialect {
  return { duckdb: DUCKDB, postgres: POSTGRES, spark: SPARK }[name];
}
