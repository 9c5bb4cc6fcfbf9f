// Applies a model's weights to the features of a step. Batch and live predictions both come from here.

import type { ProgressOptions } from "../../core/progress.ts";
import type { Responses } from "../../data/responses/types.ts";
import { quantile } from "../../numeric/summary.ts";
import { type ContextShift, contextOf, indexContexts, isRetryContext } from "./contexts.ts";
import { forEachStep } from "./design.ts";
import { describeStep, type FeatureSink, type Layout } from "./features.ts";
import { type History, type Step, wasRight } from "./history.ts";
import { layoutOf, type TracedItem, type TracedSkill, type TracingWeights } from "./model.ts";

/** Finds the model's skills and items by a history's keys. */
export interface Places<Key> {
  /** For a skill that the model has not seen, the place after the last. */
  readonly skill: (skill: Key) => number;
  /** -1 for an item that the model has not seen. */
  readonly item: (item: Key) => number;
}

/** A new skill gets the median of each weight, which one skill that is always right cannot drag along. */
function poolSkills(skills: readonly TracedSkill[]): TracedSkill {
  const [intercept, success, failure, retry, shareRight] = (
    ["intercept", "success", "failure", "retry", "shareRight"] as const
  ).map((name) =>
    quantile(
      skills.map((skill) => skill[name] ?? 0),
      0.5,
    ),
  );
  return { skill: "", intercept, success, failure, retry, shareRight };
}

/** A model arranged for predicting. */
export class Scorer implements FeatureSink {
  readonly layout: Layout;
  readonly skills: number;
  readonly byName: Places<string>;
  private readonly items: readonly TracedItem[];
  private readonly skillShares: Float64Array;
  private readonly weights: Float64Array;
  /** Each item's is made at its first use. */
  private readonly contexts: (Map<number, ContextShift> | undefined)[];
  private readonly skillPlaces: number[] = [];
  private total = 0;

  constructor(model: TracingWeights) {
    const skills = [...model.skills, poolSkills(model.skills)];
    this.layout = layoutOf(model);
    this.skills = skills.length;
    this.items = model.items;
    this.contexts = model.items.map(() => undefined);
    this.skillShares = Float64Array.from(skills, ({ shareRight }) => shareRight);
    this.weights = Float64Array.from([
      ...skills.flatMap(({ intercept, success, failure, retry = 0 }) =>
        [intercept, success, failure, retry].slice(0, this.layout.skillColumns),
      ),
      ...model.terms.map(({ weight }) => weight),
    ]);
    const skillPlaces = new Map(model.skills.map(({ skill }, place) => [skill, place]));
    const itemPlaces = new Map(model.items.map(({ item }, place) => [item, place]));
    this.byName = {
      skill: (name) => skillPlaces.get(name) ?? skillPlaces.size,
      item: (name) => itemPlaces.get(name) ?? -1,
    };
  }

  add(column: number, value: number): void {
    this.total += this.weights[column] * value;
  }

  addAll(first: number, values: Float64Array): void {
    const { weights } = this;
    let total = 0;
    for (let at = 0; at < values.length; at++) total += weights[first + at] * values[at];
    this.total += total;
  }

  /** The chance that a typical student gets the step right: its item's share, or else its skills'. */
  expect<Key>({ skills, item }: Step<Key>, places: Places<Key>): number {
    const place = item === null ? -1 : places.item(item);
    if (place >= 0) return this.items[place].shareRight;
    let total = 0;
    for (const skill of skills) total += this.skillShares[places.skill(skill)];
    return total / skills.length;
  }

  /** The log odds of a right answer, if the step came next. */
  logit<Key>(history: History<Key>, step: Step<Key>, places: Places<Key>): number {
    for (let k = 0; k < step.skills.length; k++) this.skillPlaces[k] = places.skill(step.skills[k]);
    this.total = 0;
    describeStep(this.layout, history, step, this.skillPlaces, this);
    const place = step.item === null ? -1 : places.item(step.item);
    if (place < 0) return this.total;
    const item = this.items[place];
    const context = contextOf(history, step, places.item);
    const logit = this.total + item.intercept + (isRetryContext(context) ? (item.retry ?? 0) : 0);
    if (!item.afterTries && !item.afterItems) return logit;
    this.contexts[place] ??= indexContexts(item);
    return logit + (this.contexts[place].get(context)?.[wasRight(history) ? 2 : 1] ?? 0);
  }
}

export function placesOfCodes({ byName }: Scorer, responses: Responses): Places<number> {
  const skills = Int32Array.from(responses.skills, byName.skill);
  const items = Int32Array.from(responses.items, byName.item);
  return { skill: (code) => skills[code], item: (code) => items[code] };
}

/** The log odds of each answer, from the same student's earlier ones. */
export function scoreAnswers(scorer: Scorer, responses: Responses, progress?: ProgressOptions): Float64Array {
  const places = placesOfCodes(scorer, responses);
  const logits = new Float64Array(responses.count);
  forEachStep(
    responses,
    scorer.layout,
    (history, step, answer) => {
      logits[answer] = scorer.logit(history, step, places);
      return scorer.expect(step, places);
    },
    progress,
  );
  return logits;
}
