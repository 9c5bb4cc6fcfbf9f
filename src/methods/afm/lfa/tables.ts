// A search's changes as tables of steps, and as proposals.

import { compareText, recordOf } from "../../../core/names.ts";
import { formatPercent } from "../../../core/number-format.ts";
import { quoteAll } from "../../../core/wording.ts";
import { splitSkills } from "../../../data/responses/cells.ts";
import { requiredColumn } from "../../../data/responses/read.ts";
import { firstRows, type Labels, numberCombinations, relabel } from "../../../data/table/labels.ts";
import { findColumn, hasColumn, readLabels } from "../../../data/table/read.ts";
import type { Data } from "../../../data/table/types.ts";
import { sum } from "../../../numeric/summary.ts";
import { ifPracticed } from "../proposals/curves.ts";
import { estimateGain } from "../proposals/judge.ts";
import {
  bestFirst,
  type MapEdit,
  type MapProposal,
  type PresentMap,
  type SkillModelRow,
} from "../proposals/proposal.ts";
import { readSkillColumn } from "../read.ts";
import { findStepKeys, labelAt, START_SKILL, toSkillCell } from "../skill-model.ts";
import type { Afm, SkillLogOptions } from "../types.ts";
import type { Factor } from "./factors.ts";
import { type LfaChange, replayChanges, wordChange } from "./moves.ts";

/** Every log row's skills after the changes, retries included. */
function replayOnRows(start: Labels, factors: readonly Factor[], changes: readonly LfaChange[]): Labels {
  const { keys, count } = numberCombinations([start, ...factors], start.codes.length);
  const byName = new Map(factors.map((factor) => [factor.name, factor]));
  const cells = Array.from(firstRows(keys, count), (row) => {
    const valueFor = (name: string) => labelAt(byName.get(name) ?? start, row);
    return toSkillCell(replayChanges(labelAt(start, row) ?? "", changes, valueFor));
  });
  return relabel({ codes: keys, levels: cells }, (cell) => cell || null);
}

/** Ever longer lists of the log's columns that might identify a step's skills. The last always does. */
function listKeyChoices(log: Data, factors: readonly Factor[], options: SkillLogOptions): string[][] {
  const item = requiredColumn(options, "item");
  const skill = requiredColumn(options, "skill");
  const { skillModel } = options;
  const items = hasColumn(log, item) ? [item] : [];
  const withFactors = [...items, ...factors.filter(({ isInLog }) => isInLog).map(({ name }) => name)];
  const startKeys = skillModel
    ? findStepKeys(log, skillModel, options).keys.map(({ inLog }) => inLog)
    : [skill];
  const spell = (names: string[]) => [...new Set(names.map((name) => findColumn(log, name) ?? name))];
  return [...(items.length > 0 ? [items, withFactors] : []), [...withFactors, ...startKeys]].map(spell);
}

/** One row for each combination of the columns `names`, and whether all rows of one have the same skills. */
function findSteps(log: Data, names: readonly string[], skills: Labels) {
  const columns = names.map((name) => readLabels(log, name));
  const { keys, count } = numberCombinations(columns, skills.codes.length);
  const rows = firstRows(keys, count);
  return {
    columns,
    rows,
    isSettled: keys.every((key, row) => skills.codes[row] === skills.codes[rows[key]]),
  };
}

/**
 * The steps of a log, by which to tabulate skills. A step is an item where that settles all of `labelings`;
 * otherwise it also has the factors, and if need be the skill that it started with.
 */
function listSteps(
  log: Data,
  factors: readonly Factor[],
  labelings: readonly Labels[],
  options: SkillLogOptions,
) {
  const skill = requiredColumn(options, "skill");
  const choices = listKeyChoices(log, factors, options);
  const settles = (choice: string[]) => labelings.every((skills) => findSteps(log, choice, skills).isSettled);
  const names = choices.find(settles) ?? choices[choices.length - 1];
  const { columns, rows } = findSteps(log, names, labelings[0]);
  const headers = [...names.map((name) => (name === findColumn(log, skill) ? START_SKILL : name)), skill];
  rows.sort((a, b) => columns.reduce((order, { codes }) => order || codes[a] - codes[b], 0));
  const tabulate = (skills: Labels): SkillModelRow[] =>
    Array.from(rows, (row) => recordOf(headers, (_, j) => labelAt(columns[j] ?? skills, row)));
  return { rows, tabulate };
}

/** Every log row's skills before and after some changes, and the factors that those use. */
export function replayOnLog(
  log: Data,
  allFactors: readonly Factor[],
  changes: readonly LfaChange[],
  options: SkillLogOptions,
) {
  const factors = allFactors.filter(({ name }) =>
    changes.some((change) => change.op !== "merge" && change.factor === name),
  );
  const before = readSkillColumn(log, options);
  return { factors, before, after: replayOnRows(before, factors, changes) };
}

type Replay = ReturnType<typeof replayOnLog>;

/** The step-to-skill table after the changes. */
export function tabulateSkills(
  log: Data,
  { factors, after }: Replay,
  options: SkillLogOptions,
): SkillModelRow[] {
  return listSteps(log, factors, [after], options).tabulate(after);
}

export interface ProvenChange {
  readonly change: LfaChange;
  readonly gains: Float64Array;
}

/** Makes one change of a merge and the later merges that extend it. */
export function joinMerges(proven: readonly ProvenChange[]): ProvenChange[] {
  let joined: ProvenChange[] = [];
  for (let { change, gains } of proven) {
    for (const earlier of joined) {
      const part = earlier.change;
      if (change.op !== "merge" || part.op !== "merge" || !change.skills.includes(part.into)) continue;
      const [first, second, ...rest] = change.skills.flatMap((name) =>
        name === part.into ? part.skills : name,
      );
      change = { ...change, skills: [first, second, ...rest] };
      gains = gains.map((gain, student) => gain + earlier.gains[student]);
      joined = joined.filter((other) => other !== earlier);
    }
    joined.push({ change, gains });
  }
  return joined;
}

type Curves = NonNullable<MapProposal["curves"]>;

function findCurves(change: LfaChange, edits: readonly MapEdit[], start: Afm, best: Afm): Curves {
  const pick = ({ skills }: Afm, names: readonly string[]) =>
    names
      .flatMap((name) => skills.filter(({ skill }) => skill === name))
      .map(({ skill, curve }) => ({ skill, curve }));
  const former = edits.map(({ from }) => from);
  return { before: pick(start, former), after: pick(best, [...former, change.into]) };
}

/** How students do on the steps that a split moves, beside the skill as it was. */
function contrastParts({ before, after }: Curves, into: string): string {
  const [whole, part] = [before[0], after.find(({ skill }) => skill === into)].map((found) => {
    const curve = found?.curve ?? [];
    return formatPercent(
      sum(curve.map(({ answers, observed }) => answers * observed)) /
        sum(curve.map(({ answers }) => answers)),
    );
  });
  return ` Students get ${part} of them right, and ${whole} of the whole skill.`;
}

/** The proven changes as a list for a designer, with the map that they edit. */
export function listProposals(
  log: Data,
  { factors, before, after }: Replay,
  proven: readonly ProvenChange[],
  models: { readonly start: Afm; readonly best: Afm },
  options: SkillLogOptions,
): { proposals: MapProposal[]; presentMap: PresentMap } {
  const changes = proven.map(({ change }) => change);
  const { rows, tabulate } = listSteps(log, factors, [before, after], options);
  const rowsWith = (skills: Labels, skill: string, among = [...rows.keys()]) =>
    among.filter((step) => splitSkills(labelAt(skills, rows[step]) ?? "").includes(skill));
  const item = requiredColumn(options, "item");
  const items = hasColumn(log, item) ? readLabels(log, item) : null;
  const itemsOf = (steps: readonly number[]) =>
    [...new Set(steps.flatMap((step) => (items && labelAt(items, rows[step])) ?? []))].sort(compareText);

  const proposals = proven.map(({ change, gains }, position): MapProposal => {
    const { into } = change;
    const isSplit = change.op === "split";
    const moved = rowsWith(after, into);
    const former = change.op === "merge" ? change.skills : change.op === "split" ? [change.skill] : [];
    const edits = former.map((from) => ({ from, into, rows: rowsWith(before, from, moved) }));
    // Steps that an earlier split took stay with it.
    const rivals = changes
      .slice(0, position)
      .filter((other) => other.op === "split" && edits.some(({ from }) => from === other.skill))
      .filter((other) => !isSplit || (other.op === "split" && other.factor !== change.factor))
      .map((other) => other.into);
    const curves = findCurves(change, edits, models.start, models.best);
    return {
      name: into,
      op: isSplit ? "split" : "merge",
      description: `${wordChange(change)}${rivals.length > 0 ? `, apart from ${quoteAll(rivals, 3)}` : ""}.${isSplit ? contrastParts(curves, into) : ""}`,
      items: itemsOf(moved),
      gain: estimateGain(gains),
      curves: ifPracticed(curves),
      edits,
    };
  });
  return {
    proposals: bestFirst(proposals),
    presentMap: { rows: tabulate(before), skill: requiredColumn(options, "skill") },
  };
}
