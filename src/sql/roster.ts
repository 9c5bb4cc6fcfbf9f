import { quote } from "../core/wording.ts";
import { textCell, textSql, whiteSpace } from "./cells.ts";
import { columnOf, EVENT, NUMBERED, type SqlLog, STUDENT } from "./log.ts";
import { defineTable, PREFIX } from "./stage.ts";
import { nameSql } from "./target.ts";

/** A roster of this size that matches nobody is a mistake, not chance. */
const FEWEST_TO_EXPECT_A_MATCH = 10;

export const LOGGED = `${PREFIX}logged`;
export const CHECKED = `${PREFIX}checked`;

/** The log's distinct ids, as they are stored. With no roster, they are the roster. */
export function renderLoggedIds(log: SqlLog): string {
  const id = `${columnOf(log, EVENT, log.student)} AS ${nameSql(log.dialect, log.student)}`;
  return defineTable(LOGGED, `SELECT DISTINCT ${id} FROM ${log.events}`);
}

export function renderNumbered(log: SqlLog): string {
  const id = textCell(log.dialect, columnOf(log, STUDENT, log.student));
  const number = `CAST(dense_rank() OVER (ORDER BY ${PREFIX}id${log.dialect.binary}) AS INTEGER)`;
  const named = `SELECT *, ${id} AS ${PREFIX}id FROM ${log.roster}`;
  return defineTable(NUMBERED, `SELECT *, ${number} AS ${PREFIX}number FROM (${named}) AS ${PREFIX}named`);
}

/** Each id as text, with its rows in the roster, and whether the log has it. */
function renderIds(log: SqlLog): string {
  const logged = textCell(log.dialect, nameSql(log.dialect, log.student));
  const listed = log.hasRoster ? `\n    UNION ALL SELECT ${PREFIX}id, 1, 0 FROM ${NUMBERED}` : "";
  const both = `SELECT ${logged} AS id, 0 AS listed, 1 AS logged FROM ${LOGGED}${listed}`;
  return defineTable(
    `${PREFIX}ids`,
    `SELECT id, sum(listed) AS listed, max(logged) AS logged FROM (${both}) AS ${PREFIX}both GROUP BY id`,
  );
}

/** Groups the ids that differ only by case, spaces or leading zeros. */
function renderSpellings({ dialect }: SqlLog): string {
  const unspaced = dialect.removeMatches("lower(id)", dialect.quoteText(`[${whiteSpace(dialect)}]`));
  const columns = [
    "min(CASE WHEN listed > 0 THEN id END) AS known",
    "min(CASE WHEN listed = 0 THEN id END) AS stranger",
    "min(CASE WHEN listed > 1 THEN id END) AS repeated",
    "sum(CASE WHEN id IS NULL THEN listed ELSE 0 END) AS blank_rows",
    "sum(CASE WHEN id IS NULL THEN logged ELSE 0 END) AS blank_events",
    "sum(listed) AS listed_ids",
    "sum(listed * logged) AS matched_ids",
  ];
  return defineTable(
    `${PREFIX}spellings`,
    `SELECT ${columns.join(", ")}\n  FROM ${PREFIX}ids GROUP BY ${dialect.removeMatches(unspaced, "'^0+'")}`,
  );
}

/** A table of one row, with `ok`. Computing it stops the query for the ids that `constructVariables` refuses. */
export function renderIdChecks(log: SqlLog): string[] {
  const { dialect } = log;
  const say = (message: string) => textSql(dialect, message);
  const name = quote(log.student);
  const nearMiss = "min(CASE WHEN known IS NOT NULL THEN stranger END)";
  const faults = [
    [
      "sum(blank_rows) > 0",
      say(`Column ${name} of the roster has a missing cell. Take that row off the roster.`),
    ],
    ["min(repeated) IS NOT NULL", `${say("Keep one row per student. The roster repeats ")} || min(repeated)`],
    [
      `${nearMiss} IS NOT NULL`,
      `${say("An id of the log differs from the roster's only by case, spaces or leading zeros. Spell ids the same way in both: ")} || ${nearMiss}`,
    ],
    [
      `sum(listed_ids) >= ${FEWEST_TO_EXPECT_A_MATCH} AND sum(matched_ids) = 0 AND count(stranger) > 0`,
      say(`No id in column ${name} of the log is on the roster. Use the same ids in both.`),
    ],
  ];
  if (log.options.missing !== "drop")
    faults.push([
      "sum(blank_events) > 0",
      say(`Column ${name} has a missing cell. Fill it in, or pass missing: "drop".`),
    ]);
  const cases = faults.map(([fault, message]) => `\n    WHEN ${fault} THEN ${dialect.fail(message)}`);
  return [
    renderIds(log),
    renderSpellings(log),
    defineTable(CHECKED, `SELECT CASE${cases.join("")}\n    ELSE TRUE END AS ok FROM ${PREFIX}spellings`),
  ];
}
