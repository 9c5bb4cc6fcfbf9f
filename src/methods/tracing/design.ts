// Steps through a log, student by student, and writes the design matrix of a fit.

import { type ProgressOptions, reportAnswer } from "../../core/progress.ts";
import type { Responses } from "../../data/responses/types.ts";
import { rowsWhere } from "../../numeric/grouping.ts";
import type { SparseRows } from "../../numeric/sparse/rows.ts";
import { contextOf } from "./contexts.ts";
import { describeStep, type FeatureSink, type Layout, mostSharedFeatures } from "./features.ts";
import { emptyHistory, type History, recordStep, type Step } from "./history.ts";

export function stepAt({ skillStart, skill, item, times }: Responses, answer: number): Step<number> {
  const skills = [skill[skillStart[answer]]];
  for (let entry = skillStart[answer] + 1; entry < skillStart[answer + 1]; entry++) skills.push(skill[entry]);
  const time = times === undefined || Number.isNaN(times.values[answer]) ? null : times.values[answer];
  return { skills, item: item.length > 0 ? item[answer] : null, time };
}

/**
 * Shows `visit` each answer's step with the student's history before it. Keys are the codes of `responses`.
 * @param visit - Returns the chance that a typical student gets the step right.
 */
export function forEachStep(
  responses: Responses,
  { itemMemory }: Layout,
  visit: (history: History<number>, step: Step<number>, answer: number) => number,
  progress?: ProgressOptions,
): void {
  const { studentStart, correct } = responses;
  for (let student = 0; student + 1 < studentStart.length; student++) {
    const history = emptyHistory<number>();
    for (let answer = studentStart[student]; answer < studentStart[student + 1]; answer++) {
      reportAnswer(progress, answer, correct.length);
      const step = stepAt(responses, answer);
      recordStep(history, step, correct[answer], visit(history, step, answer), itemMemory);
    }
  }
}

/** Collects features as the entries of sparse rows. */
class Entries implements FeatureSink {
  readonly skills: number;
  readonly columns: Int32Array;
  readonly values: Float64Array;
  end = 0;

  constructor(skills: number, capacity: number) {
    this.skills = skills;
    this.columns = new Int32Array(capacity);
    this.values = new Float64Array(capacity);
  }

  add(column: number, value: number): void {
    if (value === 0) return;
    this.columns[this.end] = column;
    this.values[this.end++] = value;
  }

  addAll(first: number, values: Float64Array): void {
    for (let at = 0; at < values.length; at++) this.add(first + at, values[at]);
  }
}

/** The columns of a design, before its rows are given groups. */
export type Columns = Omit<SparseRows, "group" | "groups">;

/**
 * Removes the columns with too few entries to matter, reusing the arrays of `rows`. The fit's time grows with the
 * cube of their number.
 * @returns The new design, and the former place of each of its columns.
 */
export function dropRareColumns(rows: Columns, fewestEntries: (column: number) => number) {
  const { starts, entryColumns, entryValues } = rows;
  const counts = new Int32Array(rows.columns);
  for (let i = 0; i < entryColumns.length; i++) counts[entryColumns[i]]++;
  const kept = rowsWhere(rows.columns, (column) => counts[column] >= fewestEntries(column));
  const places = counts.fill(-1);
  for (const [place, column] of kept.entries()) places[column] = place;
  let end = 0;
  for (let row = 1, i = 0; row < starts.length; row++) {
    for (; i < starts[row]; i++) {
      if (places[entryColumns[i]] < 0) continue;
      entryValues[end] = entryValues[i];
      entryColumns[end++] = places[entryColumns[i]];
    }
    starts[row] = end;
  }
  const entries = { entryColumns: entryColumns.subarray(0, end), entryValues: entryValues.subarray(0, end) };
  return { rows: { ...rows, ...entries, columns: kept.length }, kept };
}

/**
 * The columns of the design, and each answer's context.
 * @param expected - For each answer, the chance that a typical student gets it right.
 * @param itemPlaces - Each item's place among those that the model keeps, or -1.
 */
export function tracingDesign(
  responses: Responses,
  layout: Layout,
  expected: Float64Array,
  itemPlaces: Int32Array,
  progress?: ProgressOptions,
) {
  const { count, skill, skills } = responses;
  const entries = new Entries(
    skills.length,
    layout.skillColumns * skill.length + mostSharedFeatures(layout) * count,
  );
  const starts = new Int32Array(count + 1);
  const contexts = new Int32Array(count);
  const placeOfItem = (item: number) => itemPlaces[item];
  forEachStep(
    responses,
    layout,
    (history, step, answer) => {
      describeStep(layout, history, step, step.skills, entries);
      starts[answer + 1] = entries.end;
      contexts[answer] = contextOf(history, step, placeOfItem);
      return expected[answer];
    },
    progress,
  );
  const rows: Columns = {
    columns: layout.skillColumns * skills.length + layout.terms.length,
    starts,
    entryColumns: entries.columns.subarray(0, entries.end),
    entryValues: entries.values.subarray(0, entries.end),
    ceiling: null,
  };
  return { rows, contexts };
}
