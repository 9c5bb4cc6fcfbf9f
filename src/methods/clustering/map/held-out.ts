// Puts findings before the judge. Clusters come from the students' answers, so each fold clusters the items
// afresh without its own students, and they score only what those clusters show.

import { type ProgressOptions, reportProgress } from "../../../core/progress.ts";
import { createRandom, type Seed } from "../../../core/random.ts";
import type { Split } from "../../../model/folds.ts";
import type { Estimate } from "../../../model/inference.ts";
import { rowNumbers } from "../../../numeric/grouping.ts";
import { extent } from "../../../numeric/summary.ts";
import {
  type AnswerSkills,
  fitAbilityVariance,
  type JudgeModel,
  predictSequentially,
  type StudentAnswers,
} from "../../afm/proposals/bifactor.ts";
import {
  collectGains,
  estimateGain,
  holdOutStudents,
  isClearGain,
  proveChanges,
} from "../../afm/proposals/judge.ts";
import { editMap, type SkillModelRow } from "../../afm/proposals/proposal.ts";
import type { ItemClustering } from "../items/cluster.ts";
import { correlateResiduals } from "../items/evidence.ts";
import { chooseClusters, partitionItems } from "../items/runs.ts";
import { toVectors } from "../items/vectors.ts";
import { centerPoints, createScorer } from "../principal.ts";
import { type Finding, groupFindings, listChanges, toItemMap } from "./edits.ts";
import { type Findings, findDisagreements, type MapLevel } from "./findings.ts";

/** Later tries are too rare to tell much. */
const MOST_TRIES = 4;
/** A sample of students with so many answers settles any change that matters. */
const ENOUGH_ANSWERS = 200_000;
const ENOUGH_STUDENTS = 1000;
const FITTING_ROUNDS = 3;
/** Under a map of one label, or a wrong one, skills seem not to differ, and then no change to it could show. */
const LEAST_SHARE = 0.2;

interface Tries extends StudentAnswers {
  readonly item: Int32Array;
  /** The item and the number of the try together. Each has a logit of its own. */
  readonly cell: Int32Array;
}

type Attempts = readonly (readonly number[])[];

function listTries(attempts: Attempts, items: number): Tries {
  // An item's worst result may stand for never solving it, so the try that it implies is left out.
  const lastTry = Array.from({ length: items }, (_, item) =>
    Math.min(MOST_TRIES, attempts.reduce((most, row) => Math.max(most, row[item]), 0) - 1),
  );
  const [starts, cells, correct]: number[][] = [[0], [], []];
  for (const row of attempts) {
    for (const [item, needed] of row.entries()) {
      for (let earlier = 0; earlier < Math.min(needed, lastTry[item]); earlier++) {
        cells.push(item * MOST_TRIES + earlier);
        correct.push(Number(earlier + 1 === needed));
      }
    }
    starts.push(cells.length);
  }
  const cell = Int32Array.from(cells);
  const item = cell.map((code) => code / MOST_TRIES);
  return { studentStart: Int32Array.from(starts), correct: Uint8Array.from(correct), item, cell };
}

/** Fits the logits of the items' tries, by Newton steps on the predictions of these students' answers. */
function fitJudge(tries: Tries, students: Int32Array, skills: AnswerSkills, items: number): JudgeModel {
  const { studentStart, correct, cell } = tries;
  const cellLogits = new Float64Array(items * MOST_TRIES);
  const [logits, chances] = [new Float64Array(cell.length), new Float64Array(cell.length)];
  const improve = (variance: JudgeModel["variance"]) => {
    predictSequentially(tries, students, { skills, logits, variance }, chances);
    const scores = cellLogits.map((value) => -value / 4);
    const information = cellLogits.map(() => 1 / 4);
    for (const student of students) {
      for (let answer = studentStart[student]; answer < studentStart[student + 1]; answer++) {
        scores[cell[answer]] += correct[answer] - chances[answer];
        information[cell[answer]] += chances[answer] * (1 - chances[answer]);
      }
    }
    for (const at of cellLogits.keys()) cellLogits[at] += scores[at] / information[at];
    for (let answer = 0; answer < cell.length; answer++) logits[answer] = cellLogits[cell[answer]];
  };
  for (let round = 0; round < FITTING_ROUNDS; round++) improve({ total: 1, share: LEAST_SHARE });
  const variance = fitAbilityVariance(tries, students, { skills, logits }, LEAST_SHARE);
  improve(variance);
  return { skills, logits, variance };
}

/** The items' clusters by these students alone. Their number is chosen again if it was chosen at first. */
function clusterAgain(clustering: ItemClustering, attempts: Attempts, seed: Seed): Int32Array {
  const [count, size] = [clustering.items.length, attempts.length];
  const values = new Float64Array(count * size);
  for (const [student, row] of attempts.entries())
    for (let item = 0; item < count; item++)
      values[item * size + student] = row[item] > 0 ? 1 - 1 / row[item] : Number.NaN;
  const scores = { values, count, size };
  const scoreItems = createScorer(centerPoints(toVectors(scores, clustering.input)).centered);
  const context = { seed, blocks: clustering.items.map((_, item) => [item]), students: size };
  // A clustering built by hand may hold only its items and students.
  const tried = clustering.candidates?.length ?? 0;
  const clusters =
    tried > 0
      ? chooseClusters(scoreItems, correlateResiduals(scores), tried, context).clusters
      : new Set(clustering.items.map(({ cluster }) => cluster)).size;
  return partitionItems(scoreItems, clusters, context);
}

export interface HeldOutStudents {
  readonly items: readonly string[];
  readonly tries: Tries;
  readonly splits: readonly Split[];
  /** Per fold, each item's cluster. */
  readonly clusters: readonly Int32Array[];
}

export function holdOut(
  clustering: ItemClustering,
  settings: ProgressOptions & { seed: Seed },
): HeldOutStudents {
  const all = createRandom(settings.seed, "judges").shuffle(
    clustering.students.map(({ attempts }) => attempts),
  );
  const answers = all.reduce((total, row) => total + row.filter((needed) => needed > 0).length, 0);
  const attempts = all.slice(0, Math.max(ENOUGH_STUDENTS, (all.length * ENOUGH_ANSWERS) / answers));
  const spare = all.slice(attempts.length);
  const splits = holdOutStudents(attempts.length, answers, settings.seed);
  const clusters = splits.map(({ train }, fold) => {
    reportProgress(settings, "folds", fold, splits.length);
    return clusterAgain(
      clustering,
      [...Array.from(train, (student) => attempts[student]), ...spare],
      settings.seed,
    );
  });
  const items = clustering.items.map(({ item }) => item);
  return { items, tries: listTries(attempts, items.length), splits, clusters };
}

/** A fold's own version of a finding: the same move, its own parts of the label, or the labels that it too would merge. */
function findAlike(finding: Finding, { misplaced, splits, merges }: Findings): Finding | undefined {
  if ("parts" in finding) return splits.find(({ label }) => label === finding.label);
  if ("labels" in finding) {
    return merges
      .map((merge) => ({ ...merge, labels: merge.labels.filter((label) => finding.labels.includes(label)) }))
      .find(({ labels }) => labels.length > 1);
  }
  // Of labels that share a cluster, any may be the one suggested.
  const hosts = merges.find(({ labels }) => labels.includes(finding.suggested))?.labels ?? [
    finding.suggested,
  ];
  const move = misplaced.find(({ item, suggested }) => item === finding.item && hosts.includes(suggested));
  return move && { ...move, suggested: finding.suggested };
}

/** The findings that predict held-out students better than the level's own labels do, each with its gain. */
export function proveFindings(
  { items, tries, splits, clusters }: HeldOutStudents,
  level: MapLevel,
  findings: readonly Finding[],
  progress: ProgressOptions,
): Map<Finding, Estimate> {
  const map = toItemMap(level.labelOf);
  const skillStart = rowNumbers(tries.item.length + 1);
  const skill = new Int32Array(tries.item.length);
  /** Right for these students only, and until the next call. */
  const skillsUnder = (rows: readonly SkillModelRow[], students: Int32Array): AnswerSkills => {
    const labels = new Map([...new Set(rows.map((row) => row.skill))].map((label, code) => [label, code]));
    const codeOf = new Map(rows.map((row) => [row.item, labels.get(row.skill)]));
    // An item that the map lacks shares a skill with no other.
    const codes = Int32Array.from(items, (item, at) => codeOf.get(item) ?? labels.size + at);
    for (const student of students) {
      for (let at = tries.studentStart[student]; at < tries.studentStart[student + 1]; at++)
        skill[at] = codes[tries.item[at]];
    }
    return { skillCount: extent(codes)[1] + 1, skillStart, skill };
  };
  const folds = splits.map(({ train, test }, fold) => {
    reportProgress(progress, "folds", fold, splits.length);
    const clustered = level.items.map((item) => ({
      ...item,
      cluster: clusters[fold][item.index],
      stability: 1,
    }));
    const own = findDisagreements({ ...level, items: clustered }, true);
    const model = fitJudge(tries, train, skillsUnder(map.rows, train), items.length);
    const score = (made: readonly Finding[]) => {
      const changes = listChanges(map, groupFindings(made), clustered);
      return predictSequentially(tries, test, { ...model, skills: skillsUnder(editMap(map, changes), test) });
    };
    return { own, score };
  });
  const start = folds.map(({ score }) => ({ made: [] as Finding[], scores: score([]) }));
  const attempt = (before: typeof start, finding: Finding) => {
    const state = folds.map(({ own, score }, fold) => {
      const alike = findAlike(finding, own);
      const made = alike && [...before[fold].made, alike];
      return made ? { made, scores: score(made) } : before[fold];
    });
    const gains = collectGains(splits, (fold) => [before[fold].scores, state[fold].scores]);
    return { state, gains, isProven: isClearGain(gains) };
  };
  return new Map(
    proveChanges(start, findings, attempt, progress).map(({ change, gains }) => [
      change,
      estimateGain(gains),
    ]),
  );
}
