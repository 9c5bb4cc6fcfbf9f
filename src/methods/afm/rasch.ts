import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { type ProgressOptions, progressFields, reportProgress } from "../../core/progress.ts";
import { copyOptions, oneOf, optional, parseOptions } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { readResponses } from "../../data/responses/read.ts";
import { type Responses, type TutorLogOptions, tutorLogFields } from "../../data/responses/types.ts";
import { countLevels } from "../../data/table/labels.ts";
import type { Data } from "../../data/table/types.ts";
import { conditionalErrors, maximizeLogistic } from "../../model/sparse-glm.ts";
import { linkedSets } from "../../numeric/linked-sets.ts";
import { createConstraints } from "../../numeric/optimize/maximize.ts";
import { anyArrowLikelihood, listCells } from "../../numeric/sparse/large/likelihood.ts";
import { type SparseRows, sumRows } from "../../numeric/sparse/rows.ts";
import type { Answers } from "./design.ts";
import { chooseReference, informationCriteria, typicalAbility } from "./estimate.ts";
import { listAbilities, nanToNull } from "./fit.ts";
import { toAnswers } from "./read.ts";
import type { FitCriteria, StudentAbility, StudentsKept } from "./types.ts";
import { noteOn, noteStudents } from "./verdict.ts";

export interface RaschOptions extends Omit<TutorLogOptions, "skill">, ProgressOptions {
  /**
   * "ridge" gives abilities a standard normal prior, and difficulties one with a standard deviation of 2
   * about their common level. "none" fixes one student at zero instead. Default "ridge".
   */
  readonly penalty?: "ridge" | "none";
}

export interface RaschItem {
  readonly item: string;
  /** The ability at which half the answers are right. */
  readonly difficulty: number;
  /** Given the abilities. Null where the difficulty has no finite estimate. */
  readonly se: number | null;
  readonly answers: number;
  /** How many students gave them. Models saved by earlier releases lack it. */
  readonly students?: number;
}

export interface Rasch extends FitCriteria, StudentsKept {
  readonly kind: "rasch";
  /** Their standard errors take the difficulties as given. */
  readonly students: readonly StudentAbility[];
  readonly items: readonly RaschItem[];
  readonly rows: number;
  /** The ability assumed for a new student, and how the log was read. Models saved by earlier releases lack both. */
  readonly newStudentAbility?: number;
  readonly reading?: TutorLogOptions;
  readonly notes: readonly Note[];
}

const ITEM_RIDGE = 0.25;
/** Keeps the items' common level finite when every answer is right. */
const LEVEL_RIDGE = 0.01;

/** A column per item and a last one for their common level, with students as the groups. */
function raschDesign({ item, items, count }: Responses, { student, studentNames }: Answers): SparseRows {
  return {
    columns: items.length + 1,
    groups: studentNames.length,
    group: student,
    starts: new Int32Array(count + 1).map((_, answer) => 2 * answer),
    entryColumns: new Int32Array(2 * count).map((_, entry) => (entry % 2 ? items.length : item[entry >> 1])),
    entryValues: new Float64Array(2 * count).fill(1),
    ceiling: null,
  };
}

/** Without a penalty, two students are on one scale only if a chain of shared items joins them. */
function refuseUnlinked({ students, studentStart, item, items }: Responses): void {
  const setOfItem = linkedSets(studentStart, item, items.length);
  const apart = students.find((_, student) => setOfItem[item[studentStart[student]]] !== setOfItem[item[0]]);
  if (apart === undefined) return;
  throw new CausalError(
    "not-identified",
    `No chain of shared items links students ${quote(students[0])} and ${quote(apart)}, so their abilities cannot be compared. Use the default penalty, or fit each set apart.`,
  );
}

/** How many students answered each item. */
function countTakers({ item, items }: Responses, { student }: Answers): Int32Array {
  const [counts, latest] = [new Int32Array(items.length), new Int32Array(items.length).fill(-1)];
  for (let answer = 0; answer < item.length; answer++) {
    if (latest[item[answer]] !== student[answer]) counts[item[answer]]++;
    latest[item[answer]] = student[answer];
  }
  return counts;
}

/** @param reference - The student to fix at zero in place of any penalty, or -1. */
function constrainRasch({ columns, groups }: SparseRows, reference: number) {
  const constraints = createConstraints(columns + groups);
  if (reference < 0) {
    constraints.ridge.fill(ITEM_RIDGE).fill(1, columns);
    constraints.ridge[columns - 1] = LEVEL_RIDGE;
  } else {
    constraints.pinned[columns - 1] = 1;
    constraints.pinned[columns + reference] = 1;
  }
  return constraints;
}

/**
 * Fits the Rasch model, logit P(right) = ability - difficulty, by joint maximum likelihood.
 * It has no skills and no learning, which makes it the baseline for a skill model.
 *
 * @remarks
 * It reads `student`, `item` and `correct`, for any number of items. For marginal likelihood and other item models,
 * see `fitIrt`.
 *
 * @throws CausalError `not-identified` without a penalty, if some students share no chain of items.
 * @example
 * ```ts
 * fitRasch(log).items; // [{ item, difficulty, se, ... }]
 * ```
 */
export function fitRasch(log: Data, options: RaschOptions = {}): Rasch {
  const { skill: _skill, ...fields } = {
    ...tutorLogFields(),
    ...progressFields(),
    penalty: optional(oneOf("ridge", "none"), "ridge"),
  };
  const isPenalized = parseOptions("fitRasch", options, fields).penalty === "ridge";
  reportProgress(options, "reading", 0, 1);
  const responses = readResponses(log, options, { skills: false, items: true });
  const answers = toAnswers(responses);
  if (!isPenalized) refuseUnlinked(responses);
  const design = raschDesign(responses, answers);
  const { columns, groups } = design;
  const reference = isPenalized ? -1 : chooseReference(answers);
  const constraints = constrainRasch(design, reference);
  const onPass = () => reportProgress(options, "fitting", 0, 1);
  const { arrow, accumulate } = sumRows(design, answers.correct, undefined, listCells(design));
  const start = new Float64Array(columns + groups);
  const fit = maximizeLogistic(anyArrowLikelihood(arrow, accumulate, onPass), start, constraints);
  reportProgress(options, "fitting", 1, 1);
  const { coefficients } = fit;
  // As Rasch programs report them.
  const errors = conditionalErrors(design, coefficients, constraints.ridge);
  const counts = countLevels(responses.item, columns - 1);
  const takers = countTakers(responses, answers);
  const items = responses.items.map((item, i) => ({
    item,
    difficulty: -coefficients[i] - coefficients[columns - 1],
    se: nanToNull(errors[i]),
    answers: counts[i],
    students: takers[i],
  }));
  const students = listAbilities(
    answers,
    coefficients.subarray(columns),
    errors.subarray(columns),
    reference,
  );
  const itemNotes = noteOn(
    "items-separated",
    items.filter(({ se }) => se === null).map(({ item }) => item),
    (listed) =>
      `Without a penalty the difficulties of ${listed} have no finite estimate, as when every answer is right.`,
  );
  return {
    kind: "rasch",
    version: 1,
    students,
    items,
    ...informationCriteria(fit, groups + items.length - (isPenalized ? 0 : 1), responses.count),
    rows: responses.count,
    newStudentAbility: typicalAbility(
      answers,
      coefficients.subarray(columns),
      isPenalized ? "datashop" : "none",
    ),
    reading: copyOptions<TutorLogOptions>(options, tutorLogFields()),
    notes: [...responses.notes, ...noteStudents(students, reference), ...itemNotes],
  };
}
