import { checkNumber, checkOptions, checkText } from "../core/options.ts";
import type { Seed } from "../core/random.ts";
import { textCell, textSql } from "./cells.ts";
import { nameSql, openTable, type SqlTableTarget } from "./target.ts";

export interface SampleSqlOptions {
  /** Each student's chance of being in the sample: above 0 and at most 1. */
  readonly share: number;
  /** The id column. Default `"student"`. */
  readonly student?: string;
  /** Default 0. */
  readonly seed?: Seed;
}

const HASH_DIGITS = 12;

/**
 * Writes the query for all the rows of a sample of students. A hash of the seed and the id decides, so the log and the
 * roster give the same students, on every engine, and a larger share holds all of a smaller one.
 */
export function sampleSql(options: SampleSqlOptions, target: SqlTableTarget): string {
  checkOptions("sampleSql", options, ["share", "student", "seed"]);
  const { dialect, from } = openTable("The target of sampleSql", target);
  const { student = "student", seed = 0 } = options;
  const share = checkNumber("share", options.share, { above: 0, atMost: 1 });
  if (typeof seed !== "string") checkNumber("seed", seed);
  const id = textCell(dialect, nameSql(dialect, checkText("student", student)));
  const hash = `substr(md5(${textSql(dialect, `${JSON.stringify(String(seed))}:`)} || ${id}), 1, ${HASH_DIGITS})`;
  const greatest = (Math.ceil(share * 16 ** HASH_DIGITS) - 1).toString(16).padStart(HASH_DIGITS, "0");
  return `SELECT * FROM ${from} WHERE ${hash}${dialect.binary} <= '${greatest}'`;
}
