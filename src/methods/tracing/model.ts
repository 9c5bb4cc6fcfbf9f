// The saved form of a logistic tracing model.

import type { Note } from "../../core/note.ts";
import {
  aFlag,
  aNumber,
  andThen,
  aProbability,
  arrayOf,
  aText,
  aTotal,
  checkSaved,
  type Fields,
  objectWith,
  oneOf,
  optional,
  orNull,
  type Schema,
  satisfying,
} from "../../core/schema.ts";
import { aSavedReading } from "../afm/read.ts";
import type { SavedReading } from "../afm/types.ts";
import type { ItemContexts } from "./contexts.ts";
import { createLayout, type Layout, RETRY, type TracingPreset } from "./features.ts";
import type { Forgetting } from "./forgetting.ts";

export interface TracedSkill {
  readonly skill: string;
  readonly intercept: number;
  /** The weight on earlier successes; under "best", on log(1 + their number), and on top of the shared weight. */
  readonly success: number;
  readonly failure: number;
  /** Added on a retry. Only where the log had enough retries to weigh them apart. */
  readonly retry?: number;
  /** The smoothed share of right answers in the training log. */
  readonly shareRight: number;
  /** How many answered it. Not in version 1. */
  readonly students?: number;
}

export interface TracedItem extends ItemContexts {
  readonly item: string;
  readonly intercept: number;
  readonly shareRight: number;
}

/** A logistic model of the next answer, given the student's earlier ones. It holds nothing about any student. */
export interface LogisticTracing {
  readonly kind: "logisticTracing";
  /** Version 1 has no terms for retries, contexts or time, and lacks the optional fields that follow `terms`. */
  readonly version: 1 | 2;
  readonly preset: TracingPreset;
  readonly skills: readonly TracedSkill[];
  /** Those that two or more students have met. Empty under "pfa", and for a log with no items. */
  readonly items: readonly TracedItem[];
  /** The weights that all skills share. Empty under "pfa". */
  readonly terms: readonly { readonly term: string; readonly weight: number }[];
  readonly usesItems?: boolean;
  /** Null for a model that takes no account of time. */
  readonly forgetting?: Forgetting | null;
  /** How far students' abilities spread, in logits. It scales the result of a placement test. */
  readonly abilitySd?: number;
  /** Present if the log's `attempt` column counted from 0. */
  readonly firstAttempt?: 0;
  /** Of the training log, without the penalty. */
  readonly logLikelihood: number;
  /** The number of weights. Models saved by early releases lack it. */
  readonly parameters?: number;
  readonly rows: number;
  readonly reading: SavedReading;
  readonly notes: readonly Note[];
}

/** The part of a model that predicts. */
export type TracingWeights = Pick<
  LogisticTracing,
  "version" | "preset" | "skills" | "items" | "terms" | "forgetting"
>;

export function layoutOf({ preset, version, forgetting, terms }: TracingWeights): Layout {
  const weighsRetries = preset === "best" && version > 1 && terms.some(({ term }) => term.startsWith(RETRY));
  return createLayout(preset, version, forgetting?.gaps ?? [], weighsRetries);
}

export function usesItems(model: LogisticTracing): boolean {
  return model.usesItems ?? model.items.length > 0;
}

export function countWeights({ skills, items, terms }: TracingWeights, { skillColumns }: Layout): number {
  const ofItem = ({ retry, afterTries = [], afterItems = [] }: TracedItem) =>
    (retry === undefined ? 1 : 2) + 2 * (afterTries.length + afterItems.length);
  return items.reduce((total, item) => total + ofItem(item), skillColumns * skills.length + terms.length);
}

function fieldsOfVersion2(): Fields {
  const isRising = (gaps: unknown) =>
    Array.isArray(gaps) &&
    gaps.length > 1 &&
    gaps.every((gap, knot) => Number.isFinite(gap) && gap > (gaps[knot - 1] ?? 0));
  const gaps = satisfying("two or more rising times", isRising);
  return {
    usesItems: aFlag(),
    firstAttempt: optional(oneOf(0)),
    forgetting: orNull(objectWith({ scale: oneOf("dates", "numbers"), gaps })),
    abilitySd: aNumber({ above: 0 }),
  };
}

function aTracingModel(version: unknown): Schema {
  const weights = { intercept: aNumber(), shareRight: aProbability(), retry: optional(aNumber()) };
  const isShift = (shift: unknown) =>
    Array.isArray(shift) && shift.length === 3 && shift.every(Number.isFinite);
  const shifts = optional(
    satisfying("an array of triples of numbers", (list) => Array.isArray(list) && list.every(isShift)),
  );
  const parts = objectWith({
    preset: oneOf("pfa", "best"),
    skills: arrayOf(objectWith({ skill: aText(), success: aNumber(), failure: aNumber(), ...weights })),
    items: arrayOf(objectWith({ item: aText(), afterTries: shifts, afterItems: shifts, ...weights })),
    terms: arrayOf(objectWith({ term: aText(), weight: aNumber() })),
    reading: aSavedReading(),
    ...(version === 1 ? {} : fieldsOfVersion2()),
  });
  return andThen<LogisticTracing>(parts, (model) => {
    const layout = layoutOf(model);
    const [saved, wanted] = [model, layout].map(({ terms }) => terms.map(({ term }) => term).join());
    const total = aTotal(countWeights(model, layout), "the weights of its skills, items and terms");
    return objectWith({
      skills: satisfying("one or more skills", () => model.skills.length > 0),
      terms: satisfying(`the terms of the preset "${model.preset}", in order`, () => saved === wanted),
      parameters: version === 1 ? optional(total) : total,
    });
  });
}

export function checkTracingModel(model: LogisticTracing): void {
  checkSaved(model, {
    kind: "logisticTracing",
    version: 2,
    madeBy: "fitLogisticTracing",
    schema: () => aTracingModel(model.version),
  });
}
