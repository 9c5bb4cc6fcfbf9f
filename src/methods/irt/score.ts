// Uses of a fitted model: students' abilities, and the information of its items.

import { CausalError } from "../../core/error.ts";
import { noteIf } from "../../core/note.ts";
import { type ProgressOptions, progressFields, reportProgress } from "../../core/progress.ts";
import { aNameList, aNumber, arrayOf, optional, parseOptions } from "../../core/schema.ts";
import { counted, quoteAll } from "../../core/wording.ts";
import {
  type ItemLogOptions,
  type ItemScores,
  itemLogFields,
  readItemScores,
} from "../../data/responses/scores.ts";
import { labelColumn, makeTable, numberColumn, takeCells } from "../../data/table/build.ts";
import { keyColumns, readIds } from "../../data/table/keys.ts";
import { firstRows } from "../../data/table/labels.ts";
import { columnNames, hasColumn, openSource, readFrom } from "../../data/table/read.ts";
import type { Cell, Data, Table } from "../../data/table/types.ts";
import { rowNumbers } from "../../numeric/grouping.ts";
import { curveOf, type ItemBank, openBank, posteriorOf } from "./ability.ts";
import { pickItems, testInformation } from "./curves.ts";
import { refuseScored, resolveOptions } from "./reading.ts";
import type { IrtModel } from "./types.ts";

function noteUnseen(bank: ItemBank, { items, item, score }: ItemScores) {
  const unseen = items.filter((name) => !bank.curves.has(name));
  if (unseen.length === items.length) {
    const known = quoteAll([...bank.curves.keys()], 3);
    throw new CausalError(
      "unknown-name",
      `The model has none of the items ${quoteAll(unseen, 3)}: its own are ${known}.`,
    );
  }
  const levels = items.map((name) => curveOf(bank, name).scores);
  const odd = new Set<string>();
  for (let answer = 0; answer < item.length; answer++)
    if (!levels[item[answer]].includes(score[answer])) odd.add(items[item[answer]]);
  return [
    ...noteIf(
      unseen.length > 0,
      "items-not-in-map",
      `The model has not seen ${counted(unseen.length, "item")}, each taken as a typical one: ${quoteAll(unseen)}. Refit to include them.`,
    ),
    ...noteIf(
      odd.size > 0,
      "unseen-levels",
      `A score on ${quoteAll([...odd])} that nobody got in the fit counts as the nearest that somebody did.`,
    ),
  ];
}

/** Reads answers as the model's own were read, except where `options` say otherwise. */
export function readForBank(bank: ItemBank, log: Data, options: ItemLogOptions) {
  const resolved = resolveOptions(bank.model, log, options);
  const isKeyProven = Boolean(bank.model.columns.key && resolved.key);
  const remedy = `The model's scores are ${bank.isWhole ? "whole " : ""}numbers from 0 to ${bank.top}: for other codes, pass answerCodes or key`;
  const scores = readItemScores(log, resolved, {
    most: bank.top,
    isWhole: bank.isWhole,
    remedy,
    isKeyProven,
  });
  if (isKeyProven) refuseScored(scores, resolved.key);
  const unkeyed = noteIf(
    Boolean(bank.model.columns.key) && !(resolved.key ?? options.score ?? options.answerCodes),
    "not-validated",
    "The model was fitted with a key, but the log has no column of choices, so its own scores were used. If they come from another key, name the column as choice.",
  );
  return { resolved, scores, notes: [...scores.notes, ...unkeyed, ...noteUnseen(bank, scores)] };
}

/**
 * Each student's ability: the mean of its posterior (EAP), with the standard deviation as `se`. The students need
 * not be those of the fit, and one with no answer gets the population's mean and spread. The table also keeps the
 * log's own columns of ids, so that it joins a roster. Answers are read as in the fit, with its `key`: pass `score` or
 * `answerCodes` to read ready scores instead.
 *
 * @remarks
 * `se` takes the items' parameters as known. A note's `students` lists those with no answer. A new item gets the
 * model's `pooled` curve, with a note. Where a row has a choice, the key outranks its `correct`, and a `key` given
 * here adds to the model's. A log with no column of choices is read by its scores, with a note.
 *
 * @example
 * ```ts
 * const roster = joinTables(students, scoreIrt(fitIrt(log), log), { on: "student" });
 * ```
 */
export function scoreIrt(
  model: IrtModel,
  log: Data,
  options: ItemLogOptions & ProgressOptions = {},
): Table<{ student: string; ability: number; se: number } & Record<string, Cell>> {
  const bank = openBank(model);
  const given = parseOptions("scoreIrt", options, { ...itemLogFields(), ...progressFields() });
  const { student } = resolveOptions(model, log, given);
  // Row numbers, as a fit takes them, would join a roster's numeric ids wrongly.
  if (given.student === undefined && student === "student" && !hasColumn(log, student)) {
    const problem = `There is no column "student" among ${quoteAll(columnNames(log), 6)}.`;
    throw new CausalError(
      "unknown-column",
      `${problem} Name the column that says whose each row is as student.`,
    );
  }
  const { resolved, scores, notes } = readForBank(bank, log, given);
  const { codes, levels } = readIds(log, resolved.student);
  const [abilities, errors] = [new Float64Array(levels.length), new Float64Array(levels.length)];
  const absent: string[] = [];
  for (let at = 0, next = 0; at < levels.length; at++) {
    reportProgress(given, "students", at, levels.length);
    const state = { items: [] as string[], scores: [] as number[] };
    if (scores.students[next] === levels[at]) {
      for (let answer = scores.studentStart[next++]; answer < scores.studentStart[next]; answer++) {
        state.items.push(scores.items[scores.item[answer]]);
        state.scores.push(scores.score[answer]);
      }
    } else absent.push(levels[at]);
    ({ ability: abilities[at], se: errors[at] } = posteriorOf(bank, state));
  }
  if (absent.length > 0) {
    const message = `The ability of ${counted(absent.length, "student")} with no answer is only the mean of the fit. Leave them out before using abilities as data.`;
    notes.push({ code: "no-evidence", message, students: absent });
  }
  const names = ["student", "ability", "se"];
  const keys = keyColumns(resolved.student);
  const rows = firstRows(codes, levels.length);
  const columns = new Map([
    [names[0], { ...labelColumn(rowNumbers(levels.length), levels), type: "text" as const }],
    [names[1], numberColumn(abilities)],
    [names[2], numberColumn(errors)],
    ...keys
      .filter((name) => (name === "student" ? keys.length > 1 : !names.includes(name)))
      .map((name) => [name, takeCells(readFrom(openSource(log), name, "ids"), rows)] as const),
  ]);
  return { ...makeTable([...columns.keys()], [...columns.values()]), notes };
}

export interface IrtInformationOptions {
  /** Default: all of the model's. */
  readonly items?: readonly string[];
  /** Default: from -4 to 4 in steps of 0.25. */
  readonly abilities?: readonly number[];
}

/**
 * The Fisher information of one item, of a test made of some, or of the whole bank, at each ability.
 * `se` is 1 / √information: the error of a score from those items alone, with no help from the population.
 *
 * @example
 * ```ts
 * toRows(irtInformation(fitIrt(log), { abilities: [0] })); // [{ ability: 0, information, se }]
 * ```
 */
export function irtInformation(
  model: IrtModel,
  options: IrtInformationOptions = {},
): Table<{ ability: number; information: number; se: number | null }> {
  openBank(model);
  const { items, abilities = Array.from({ length: 33 }, (_, at) => at / 4 - 4) } = parseOptions(
    "irtInformation",
    options,
    {
      items: optional(aNameList()),
      abilities: optional(arrayOf(aNumber())),
    },
  );
  const information = testInformation(model.model, pickItems(model, items), abilities);
  const errors = information.map((value) => (value > 0 ? value ** -0.5 : Number.NaN));
  return makeTable(["ability", "information", "se"], [abilities, information, errors].map(numberColumn));
}
