import { type Dialect, doubleLiteral, quoteWith } from "./dialect.ts";

const label = "DuckDB";

/** By the start of the type's name. A regular expression here would be compiled at every mention. */
const STORED = {
  text: (type: string) => `${type} = 'VARCHAR'`,
  fraction: (type: string) => `left(${type}, 5) IN ('DOUBL', 'FLOAT', 'DECIM')`,
  instant: (type: string) => `left(${type}, 11) IN ('TIMESTAMP W', 'TIMESTAMPTZ')`,
};

export const DUCKDB: Dialect = {
  label,
  double: "DOUBLE",
  text: "VARCHAR",
  fence: "",
  binary: "",
  foldsCase: true,
  mostColumns: 20_000,
  mostLayers: 100,
  quoteName: (name) => quoteWith(label, '"', name),
  quoteText: (value) => quoteWith(label, "'", value),
  number: doubleLiteral,
  fail: (message) => `CAST(error(${message}) AS BOOLEAN)`,
  isStored: (column, kind) => `(${STORED[kind](`typeof(${column})`)})`,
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
  countIf: (condition) => `count_if(${condition})`,
  entropy: (value) => `entropy(${value})`,
  joinInOrder: (text, position) => `string_agg(${text}, '' ORDER BY ${position})`,
  series: (count) => `unnest(generate_series(1, CAST(${count} AS BIGINT)))`,
  parts: (text, separator) => `unnest(list_distinct(string_split(${text}, ${separator})))`,
};
