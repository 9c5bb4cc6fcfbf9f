// A tutor log from the additive factors model.

import { CausalError } from "../../core/error.ts";
import { checkDistinct, indexOfName, recordOf } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { progressFields, reportProgress } from "../../core/progress.ts";
import { createRandom, type Random, type SeedOptions, seedField } from "../../core/random.ts";
import {
  aCount,
  aNameList,
  aNumber,
  aProbability,
  arrayOf,
  aText,
  checkValue,
  keyedBy,
  objectWith,
  optional,
  parseOptions,
} from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { labelColumn, makeTable, numberColumn } from "../../data/table/build.ts";
import { LIST_SEPARATOR } from "../../data/table/cells.ts";
import { codeOf } from "../../data/table/labels.ts";
import { checkLimit } from "../../data/table/limits.ts";
import type { Table } from "../../data/table/types.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";

export interface AfmCurve {
  readonly intercept: number;
  readonly slope: number;
  /** The chance of a wrong answer that no practice removes. Default 0. */
  readonly slip?: number;
}

/** The steps of `skill` on which `factor` has `value` are in truth another skill, with this curve. */
export interface PlantedSplit extends AfmCurve {
  readonly skill: string;
  readonly factor: string;
  readonly value: string;
}

export interface SimulateAfmOptions extends SeedOptions, ProgressOptions {
  /** Default 100. */
  readonly students?: number;
  /** The skills as the log labels them. Default: four, of different difficulty. */
  readonly skills?: Readonly<Record<string, AfmCurve>>;
  /** Each student answers every item once, in an order of their own. Default 12. */
  readonly itemsPerSkill?: number;
  /** Each factor's values. A skill's items take their combinations in turn. Default: none. */
  readonly factors?: Readonly<Record<string, readonly string[]>>;
  /** Distinctions that the labels miss. Default: none. */
  readonly splits?: readonly PlantedSplit[];
  /** Labels that are in truth one skill, with the curve of the first. Default: none. */
  readonly merges?: readonly (readonly string[])[];
  /** The share of items that also need a second skill. Default 0. */
  readonly twoSkillShare?: number;
  /** The standard deviation of abilities, in logits. Default 1. */
  readonly abilitySd?: number;
}

export interface SimulatedAfm {
  readonly kind: "simulatedAfm";
  /** Columns `student`, `item`, `skill`, `correct` and `order`, and one per factor. */
  readonly log: Table;
  readonly truth: {
    readonly students: readonly { readonly student: string; readonly ability: number }[];
    readonly skills: readonly (AfmCurve & { readonly skill: string })[];
    /** Each item's true skills. */
    readonly skillModel: readonly { readonly item: string; readonly skill: string }[];
  };
  readonly notes: readonly Note[];
}

type TrueSkill = SimulatedAfm["truth"]["skills"][number];

interface Item {
  readonly labels: readonly string[];
  readonly values: Readonly<Record<string, string>>;
  readonly skills: readonly TrueSkill[];
}

const MAX_ROWS = 50_000_000;
const DEFAULT_SKILLS = {
  area: { intercept: 0.8, slope: 0.1 },
  perimeter: { intercept: -0.2, slope: 0.25 },
  radius: { intercept: -1.2, slope: 0.2 },
  volume: { intercept: -1.6, slope: 0.08 },
} as const;

function parseAfmOptions(options: SimulateAfmOptions) {
  const curve = { intercept: aNumber(), slope: aNumber(), slip: optional(aNumber({ atLeast: 0, below: 1 })) };
  return parseOptions("simulateAfm", options, {
    students: optional(aCount(1), 100),
    skills: optional(keyedBy(objectWith(curve)), DEFAULT_SKILLS),
    itemsPerSkill: optional(aCount(1), 12),
    factors: optional(keyedBy(aNameList()), {}),
    splits: optional(arrayOf(objectWith({ ...curve, skill: aText(), factor: aText(), value: aText() })), []),
    merges: optional(arrayOf(aNameList()), []),
    twoSkillShare: optional(aProbability(), 0),
    abilitySd: optional(aNumber({ atLeast: 0 }), 1),
    ...seedField(),
    ...progressFields(),
  });
}

type Settings = ReturnType<typeof parseAfmOptions>;

function trueSkill(skill: string, { intercept, slope, slip = 0 }: AfmCurve): TrueSkill {
  return { skill, intercept, slope, slip };
}

/** The true skill behind a label, on a step with given factor values. */
function plantSkills(labels: readonly string[], { skills, factors, splits, merges }: Settings) {
  const truths = Object.entries(skills).map(([skill, curve]) => trueSkill(skill, curve));
  checkDistinct(merges.flat(), "merges");
  for (const group of merges) {
    const members = group.map((label: string) => indexOfName(label, labels, "skill"));
    const merged = { ...truths[members[0]], skill: group.join("+") };
    for (const member of members) truths[member] = merged;
  }
  const planted = splits.map((split: PlantedSplit) => {
    const { skill, factor, value } = split;
    indexOfName(skill, labels, "skill");
    indexOfName(factor, Object.keys(factors), "factor");
    indexOfName(value, factors[factor], "factor value");
    return { skill, factor, value, truth: trueSkill(`${skill}*${factor}=${value}`, split) };
  });
  return (label: string, values: Item["values"]) =>
    planted.find(({ skill, factor, value }) => skill === label && values[factor] === value)?.truth ??
    truths[labels.indexOf(label)];
}

function makeItems(labels: readonly string[], settings: Settings, random: Random): Item[] {
  const { factors, twoSkillShare, itemsPerSkill } = settings;
  for (const [name, values] of Object.entries(factors)) {
    checkValue(`The first value of ${quote(name)}`, values[0], aText());
    checkDistinct(values, `the values of ${quote(name)}`);
  }
  if (labels.length === 1) checkValue("twoSkillShare", twoSkillShare, aNumber({ atMost: 0 }));
  const skillOf = plantSkills(labels, settings);
  return labels.flatMap((label, k) =>
    Array.from({ length: itemsPerSkill }, (_, turn) => {
      let period = 1;
      const values = recordOf(Object.keys(factors), (name) => {
        const value = factors[name][Math.floor(turn / period) % factors[name].length];
        period *= factors[name].length;
        return value;
      });
      const own = [label];
      if (random.uniform() < twoSkillShare)
        own.push(labels[(k + 1 + random.below(labels.length - 1)) % labels.length]);
      return { labels: own, values, skills: [...new Set(own.map((name) => skillOf(name, values)))] };
    }),
  );
}

/** One student's answers to the items in `sequence`. */
function answerItems(
  items: readonly Item[],
  sequence: Int32Array,
  ability: number,
  random: Random,
): Float64Array {
  const earlier = new Map<TrueSkill, number>();
  return Float64Array.from(sequence, (item) => {
    let logit = ability;
    let ceiling = 1;
    for (const skill of items[item].skills) {
      const opportunities = earlier.get(skill) ?? 0;
      earlier.set(skill, opportunities + 1);
      logit += skill.intercept + skill.slope * opportunities;
      ceiling *= 1 - (skill.slip ?? 0);
    }
    return random.uniform() < ceiling * sigmoid(logit) ? 1 : 0;
  });
}

/** A column that gives each row its item's cell. */
function itemColumn(items: readonly Item[], itemOfRow: Int32Array, cellOf: (item: Item) => string) {
  const dictionary = new Map<string, number>();
  const codes = items.map((item) => codeOf(dictionary, cellOf(item)));
  const codeOfRow = itemOfRow.map((item) => codes[item]);
  return labelColumn(codeOfRow, [...dictionary.keys()]);
}

/**
 * A tutor log drawn from the additive factors model, whose skill labels may be wrong in known ways.
 *
 * @example
 * ```ts
 * const { log } = simulateAfm({
 *   factors: { direction: ["forward", "backward"] },
 *   splits: [{ skill: "area", factor: "direction", value: "backward", intercept: -1.5, slope: 0.3 }],
 * });
 * ```
 */
export function simulateAfm(options: SimulateAfmOptions = {}): SimulatedAfm {
  const settings = parseAfmOptions(options);
  const { students: count, itemsPerSkill, abilitySd } = settings;
  const labels = Object.keys(settings.skills);
  if (labels.length === 0) throw new CausalError("invalid-option", "skills needs at least one skill.");
  const rows = count * itemsPerSkill * labels.length;
  checkLimit(rows, MAX_ROWS, "simulated answers", "Use fewer students or items.");
  const random = createRandom(options.seed, "afm");
  const items = makeItems(labels, settings, random);
  const itemOfRow = new Int32Array(rows).map((_, row) => row % items.length);
  const correct = new Float64Array(itemOfRow.length);
  const students = Array.from({ length: count }, (_, s) => {
    reportProgress(options, "students", s, count);
    const ability = abilitySd * random.normal();
    const sequence = random.shuffle(itemOfRow.subarray(s * items.length, (s + 1) * items.length));
    correct.set(answerItems(items, sequence, ability, random), s * items.length);
    return { student: `s${s + 1}`, ability };
  });
  const factorNames = Object.keys(settings.factors);
  const itemNames = items.map((_, i) => `q${i + 1}`);
  const studentOfRow = itemOfRow.map((_, row) => row / items.length);
  const studentNames = students.map(({ student }) => student);
  const columns = [
    labelColumn(studentOfRow, studentNames),
    labelColumn(itemOfRow, itemNames),
    itemColumn(items, itemOfRow, (item) => item.labels.join(LIST_SEPARATOR)),
    numberColumn(correct),
    numberColumn(itemOfRow.map((_, row) => (row % items.length) + 1)),
    ...factorNames.map((name) => itemColumn(items, itemOfRow, ({ values }) => values[name])),
  ];
  const log = makeTable(["student", "item", "skill", "correct", "order", ...factorNames], columns);
  const skillModel = items.map(({ skills }, i) => ({
    item: itemNames[i],
    skill: skills.map(({ skill }) => skill).join(LIST_SEPARATOR),
  }));
  const skills = [...new Set(items.flatMap((item) => item.skills))];
  return { kind: "simulatedAfm", log, truth: { students, skills, skillModel }, notes: [] };
}
