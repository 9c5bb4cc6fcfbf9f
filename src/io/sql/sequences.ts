// The query that reduces a tutor log to counted sequences of answers.

import { aNameList, aText, either, optional, parseOptions } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { answerDecoder } from "../../data/responses/cells.ts";
import { type AnswerCodes, anAnswerCoding } from "../../data/responses/types.ts";
import { LIST_SEPARATOR } from "../../data/table/cells.ts";
import { missingField } from "../../data/table/missing.ts";
import { createZone } from "../../data/time/zone.ts";
import {
  castDouble,
  castText,
  isPresent,
  numberCell,
  storedCell,
  textCell,
  textSql,
  unless,
} from "./cells.ts";
import { timeCell } from "./log.ts";
import { checkColumnList } from "./reduce.ts";
import { defineTable, PREFIX, Stage, withTables } from "./stage.ts";
import { nameSql, openTarget, type SqlTableTarget } from "./target.ts";

export interface SequencesSqlOptions {
  /** Default `"student"`. */
  readonly student?: string;
  /** Several skills in a cell are written `"a~~b"`. Rows with none are skipped. Default `"skill"`. */
  readonly skill?: string;
  /** Holds 0, 1, false or true, unless `answerCodes` is given. Default `"correct"`. */
  readonly correct?: string;
  /** The column of numbers or times that sequences the answers, or several of them. Default `"order"`. */
  readonly order?: string | readonly string[];
  /** Counts the tries at one item, from 0 or 1; only first attempts are used. Default: every row is used. */
  readonly attempt?: string;
  /** Read only with `attempt`. Default `"item"`. */
  readonly item?: string;
  /** For other codings, such as `{ right: ["CORRECT"], wrong: ["INCORRECT", "HINT"] }`. */
  readonly answerCodes?: AnswerCodes;
  /** What to do with a row that lacks its student, answer, order or attempt. Default `"error"`. */
  readonly missing?: "error" | "drop";
}

/** As in memory: a counter that runs on across items leaves most of them with no first attempt. */
const MOST_WITHOUT_FIRST = 0.2;

const PLAIN_CELLS = ["0", "1", "true", "TRUE", "True", "false", "FALSE", "False"];

const NUMERIC_TEXT = "^[-+]?[0-9]*[.]?[0-9]+([eE][-+]?[0-9]+)?$";

/** Text sorts as the numbers or ISO times that it spells; other types sort as they are. */
function orderKeys(stage: Stage, value: string): string[] {
  const { dialect } = stage;
  const text = stage.bind(
    `CASE WHEN ${dialect.isStored(value, "text")} THEN ${castText(dialect, value)} END`,
  );
  const isNumeric = dialect.matches(text, dialect.quoteText(NUMERIC_TEXT));
  const time = timeCell(stage, createZone(), stage.bind(`CASE WHEN NOT ${isNumeric} THEN ${text} END`));
  return [
    stage.bind(`CASE WHEN ${isNumeric} THEN ${castDouble(dialect, text)} ELSE ${time} END`),
    stage.bind(`CASE WHEN ${text} IS NULL THEN ${value} END`),
  ];
}

function decodeAnswer(stage: Stage, text: string, name: string, codes: AnswerCodes | undefined): string {
  const { dialect } = stage;
  const decode = answerDecoder(codes);
  const cells = codes ? [...codes.right, ...codes.wrong].map(String) : PLAIN_CELLS;
  const [isWrong, isRight] = [0, 1].map((answer) => {
    const choices = cells.filter((cell) => decode(cell) === answer).map((cell) => textSql(dialect, cell));
    return choices.length === 0 ? "FALSE" : `${text} IN (${choices.join(", ")})`;
  });
  const message = `Column ${quote(name)} has a cell that is neither right nor wrong. List every code in answerCodes.`;
  return unless(
    dialect,
    `NOT (${isRight} OR ${isWrong})`,
    message,
    `CASE WHEN ${isRight} THEN '1' ELSE '0' END`,
  );
}

/** The condition that a row is a first attempt, and the table that it needs. */
function firstAttempts(rows: Stage, name: string, attempt: string, pair: readonly string[]) {
  const first = `least(1, min(earliest))`;
  const unbegun = `count(CASE WHEN earliest > 0 THEN 1 END)`;
  const lacking = `CASE WHEN ${first} = 0 THEN ${unbegun} ELSE count(CASE WHEN earliest > 1 THEN 1 END) END`;
  const message = `Column ${quote(name)} should count the tries at one item, but it keeps rising across items. If it sequences the answers, pass it as order.`;
  const pairs = `(SELECT min(${attempt}) AS earliest FROM ${rows.name} GROUP BY ${pair.join(", ")}) AS ${PREFIX}pairs`;
  const checked = unless(rows.dialect, `${lacking} > ${MOST_WITHOUT_FIRST} * count(*)`, message, first);
  return {
    table: defineTable(`${PREFIX}first`, `SELECT ${checked} AS attempt FROM ${pairs}`),
    condition: `${attempt} = (SELECT attempt FROM ${PREFIX}first)`,
  };
}

/** The rows that have a skill and all the cells that are needed. */
function readRows(rows: Stage, options: SequencesSqlOptions) {
  const { dialect } = rows;
  const { missing = "error" } = options;
  const nameOf = (role: "student" | "skill" | "correct" | "item" | "attempt") => options[role] ?? role;
  const stored = (name: string) => rows.read(nameSql(dialect, name));
  const skills = rows.bind(textCell(dialect, stored(nameOf("skill"))));
  const need = (name: string, read: (column: string) => string) => {
    const value = rows.bind(read(stored(name)));
    rows.keep(`CASE WHEN ${skills} IS NULL THEN FALSE ELSE ${isPresent(dialect, value, name, missing)} END`);
    return value;
  };
  const needText = (role: "student" | "correct" | "item") =>
    need(nameOf(role), (column) => textCell(dialect, column));
  const needStored = (name: string) => need(name, (column) => storedCell(dialect, column));
  const order = [options.order ?? "order"].flat();
  checkColumnList(order);
  const student = needText("student");
  const attempt = () => need(nameOf("attempt"), (column) => numberCell(rows, column, nameOf("attempt")));
  return {
    student,
    skills,
    answer: decodeAnswer(rows, needText("correct"), nameOf("correct"), options.answerCodes),
    keys: order.flatMap((name) => orderKeys(rows, needStored(name))),
    first:
      options.attempt === undefined
        ? undefined
        : firstAttempts(rows, nameOf("attempt"), attempt(), [student, needText("item")]),
  };
}

/**
 * Writes the query for each skill's distinct sequences of answers, as rows of `skill`, `answers` and `count`.
 * `fitBkt` takes those rows, and gives the model that it would from the log.
 *
 * @remarks
 * A right and a wrong answer that tie in `order` stop the query. Unlike `fitBkt`, it cannot find a column of attempts
 * by itself. To join sites, stack their rows.
 *
 * @example
 * ```ts
 * const query = sequencesSql({ order: "time", attempt: "attempt" }, { dialect: "duckdb", table: "answers" });
 * ```
 */
export function sequencesSql(options: SequencesSqlOptions, target: SqlTableTarget): string {
  const column = optional(aText());
  parseOptions("sequencesSql", options, {
    student: column,
    skill: column,
    correct: column,
    order: optional(either("a name or an array of names", aText(), aNameList())),
    attempt: column,
    item: column,
    answerCodes: optional(anAnswerCoding()),
    ...missingField(),
  });
  const { dialect, from } = openTarget("sequencesSql", target);
  const rows = new Stage(dialect, "rows");
  const { student, skills, answer, keys, first } = readRows(rows, options);
  const skill = dialect.parts(skills, dialect.quoteText(LIST_SEPARATOR));
  const window = `PARTITION BY student, skill ORDER BY ${keys.join(", ")}`;
  const placed = `row_number() OVER (${window}) AS place, rank() OVER (${window}) AS tier, lag(answer) OVER (${window}) AS earlier`;
  // Any rule for such ties would invent learning or forgetting.
  const message =
    "A student has a right and a wrong answer to one skill at the same point. Add a column to order that tells them apart.";
  const digit = unless(dialect, "place > tier AND answer <> earlier", message, "answer");
  return withTables(
    [
      ...rows.render(from),
      ...(first ? [first.table] : []),
      defineTable(
        `${PREFIX}answers`,
        `SELECT ${student} AS student, ${keys.join(", ")}, ${answer} AS answer, ${skill} AS skill FROM ${rows.name}${first ? ` WHERE ${first.condition}` : ""}`,
      ),
      defineTable(
        `${PREFIX}placed`,
        `SELECT student, skill, answer, ${placed} FROM ${PREFIX}answers WHERE skill <> ''`,
      ),
      defineTable(
        `${PREFIX}sequences`,
        `SELECT skill, ${dialect.joinInOrder(digit, "place")} AS answers FROM ${PREFIX}placed GROUP BY student, skill`,
      ),
    ],
    `SELECT skill, answers, ${castDouble(dialect, "count(*)")} AS count FROM ${PREFIX}sequences GROUP BY skill, answers`,
  );
}
