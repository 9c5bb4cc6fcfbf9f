// The saved form of a study.

import type { Schema } from "../../core/schema.ts";
import {
  aCount,
  aFlag,
  aNumber,
  andThen,
  aProbability,
  arrayOf,
  aText,
  checkSaved,
  either,
  isRecord,
  keyedBy,
  objectWith,
  oneOf,
  optional,
  orNothing,
  orNull,
  satisfying,
} from "../../core/schema.ts";
import type { LogOptions } from "../../data/formula/options.ts";
import { aKey } from "../../data/table/keys.ts";
import type { Key } from "../../data/table/types.ts";
import type { Bound } from "../../methods/counterfactual/plans/actions.ts";
import { aCoding } from "../../model/frame.ts";
import { sum } from "../../numeric/summary.ts";
import type { Better } from "../advise/goal.ts";
import type { PlanRules } from "../advise/rules.ts";
import type { SetWork } from "../advise/set-work.ts";
import { type StudyFeature, widthOf } from "./features.ts";
import { type ForecastErrors, LEVELS, type StudyEquation } from "./ridge.ts";

/** How a study read its log. It holds no date. */
export interface StudyLog {
  readonly options: Omit<LogOptions, "student" | "start" | "cutoff">;
  /** `"dated"` if the study was given a date, which the next term must replace; a number is a course day. Null if the log showed it. */
  readonly start: "dated" | number | null;
  /** The days, from the start, up to which forecasts read the log and up to which the study measured behavior. */
  readonly decisionDay: number | null;
  readonly lastDay: number | null;
  /** The roster's columns that name a course, and the days that each ran, if those differ. */
  readonly courseColumns?: readonly string[];
  readonly lengths?: readonly { readonly levels: readonly string[]; readonly days: number }[];
  /** The least share of the students who were active in any stretch of so many days, near the decision day. */
  readonly leastActive: readonly { readonly days: number; readonly share: number }[];
  /** The formulas that forecasts read, and those of constructed outcomes. */
  readonly variables: Readonly<Record<string, string>>;
  readonly outcomes: Readonly<Record<string, string>>;
}

/** What it takes to predict the outcome of new students. */
export interface Forecaster {
  readonly outcome: string;
  readonly passFail: boolean;
  readonly better: Better;
  readonly goal: number | null;
  readonly student: Key | null;
  readonly log: StudyLog | null;
  readonly features: readonly StudyFeature[];
  readonly equation: StudyEquation;
  /** Null for a pass/fail outcome. */
  readonly errors: ForecastErrors | null;
  readonly outcomeRange: readonly [number, number];
  /** The least and greatest outcome that a forecast may state; null leaves a side open. */
  readonly outcomeLimits: Bound;
  /** The forecast at which the goal is as likely met as missed. Marks in whole steps reach 10 from 9.5. */
  readonly threshold: number | null;
}

/** How to tell next term's leavers, and what to expect of the others. */
export interface LeavingModel {
  /** The roster's column of leaving times and, for a roster without it, the days of silence that hardly any stayer reached. */
  readonly column: string | null;
  readonly silentDays: number | null;
  /** The log-odds of staying, and the forecast for those who do. Plans help only them. Null if few left. */
  readonly staying: StudyEquation | null;
  readonly stayers: Pick<Forecaster, "equation" | "errors"> | null;
}

/** Formulas, codings and equations, as plain JSON. It holds no student's row, no exact extreme and no level of under five students. */
export interface StudyModel extends Forecaster {
  readonly kind: "studyModel";
  readonly version: 2;
  readonly labels: Readonly<Record<string, string>>;
  readonly rows: number;
  readonly eligible: string | null;
  readonly missingOutcome: "drop" | number | null;
  /** The behaviors whose effects the study supports. */
  readonly supported: readonly string[];
  readonly rules: PlanRules;
  /** Forecasts of the behaviors that plans move and that come after the decision day. */
  readonly ahead: Readonly<Record<string, StudyEquation>>;
  /** For those that count set work: forecasts of how many pieces go undone, which carry over to a term that sets more. */
  readonly undone: Readonly<Record<string, StudyEquation>>;
  /** For a pass/fail outcome, what a unit of gain adds to a forecast's log-odds: below 1, as it knows less. */
  readonly gainSlope: number;
  /** If students left. */
  readonly leaving?: LeavingModel | null;
  /** For formulas windowed by hand on either side of a day: the model that applies from that day to the cutoff. */
  readonly earlier: StudyModel | null;
}

const aRange = () => arrayOf(aNumber(), 2);
const anOpenRange = () => arrayOf(orNull(aNumber()), 2);

function aFeature(): Schema {
  const column = objectWith({ mean: aNumber(), sd: aNumber(), range: aRange() });
  const hinge = orNull(objectWith({ knot: aNumber(), mean: aNumber() }));
  return andThen<StudyFeature>(
    objectWith({
      coding: aCoding(),
      role: orNothing(oneOf("background", "course")),
      missingShare: aProbability(),
      flagsMissing: aFlag(),
      bend: hinge,
    }),
    ({ coding }) =>
      objectWith({ columns: arrayOf(column, coding.type === "category" ? coding.levels.length : 1) }),
  );
}

function aLog(): Schema {
  return objectWith({
    options: keyedBy(aText()),
    start: orNull(either('"dated" or a number', oneOf("dated"), aNumber())),
    decisionDay: orNull(aNumber()),
    lastDay: orNull(aNumber()),
    courseColumns: optional(arrayOf(aText())),
    lengths: optional(arrayOf(objectWith({ levels: arrayOf(aText()), days: aNumber() }))),
    leastActive: arrayOf(objectWith({ days: aNumber(), share: aProbability() })),
    variables: keyedBy(aText()),
    outcomes: keyedBy(aText()),
  });
}

function aSetWork(): Schema {
  return andThen<SetWork>(
    objectWith({ days: arrayOf(aNumber()), columns: arrayOf(aText()) }),
    ({ days, columns }) =>
      objectWith({
        courses: arrayOf(
          objectWith({
            levels: arrayOf(aText(), columns.length),
            remaining: orNull(arrayOf(aCount(), days.length)),
          }),
        ),
      }),
  );
}

function aRuleSet(): Schema {
  const lever = objectWith({
    variable: aText(),
    direction: oneOf("up", "down", "any"),
    weight: aNumber({ above: 0 }),
    step: aNumber(),
    gain: aNumber(),
    curve: orNothing(objectWith({ offset: aNumber({ above: 0 }), meanSlope: aNumber({ above: 0 }) })),
    formula: orNull(aText()),
    days: orNull(aNumber()),
    endDay: orNull(aNumber()),
    parts: orNothing(aCount(1)),
    setWork: orNothing(aSetWork()),
  });
  return andThen<PlanRules>(
    objectWith({ levers: arrayOf(lever), probability: aProbability(), maxActions: orNull(aNumber()) }),
    ({ levers }) => {
      const perLever = arrayOf(aNumber(), levers.length);
      const limit = objectWith({
        variable: aText(),
        response: perLever,
        bound: anOpenRange(),
        strict: aFlag(),
      });
      const limits = andThen<PlanRules["limits"]>(arrayOf(limit), (given) =>
        satisfying("the levers' own variables first", () =>
          levers.every(({ variable }, j) => given[j]?.variable === variable),
        ),
      );
      return objectWith({ gainCovariance: arrayOf(perLever, levers.length), limits });
    },
  );
}

function aStudyModel(): Schema {
  const frame = objectWith({
    outcome: aText(),
    passFail: aFlag(),
    better: oneOf("higher", "lower"),
    labels: keyedBy(aText()),
    goal: orNull(aNumber()),
    student: orNull(aKey()),
    log: orNull(aLog()),
    features: arrayOf(aFeature()),
    outcomeRange: aRange(),
    outcomeLimits: anOpenRange(),
    rows: aNumber(),
    eligible: orNull(aText()),
    supported: arrayOf(aText()),
    rules: aRuleSet(),
    gainSlope: aProbability(),
  });
  return andThen<StudyModel>(frame, ({ features, goal, passFail }) => {
    const equation = objectWith({ level: aNumber(), slopes: arrayOf(aNumber(), sum(features.map(widthOf))) });
    const errors = objectWith({ sd: aNumber(), quantiles: orNull(arrayOf(aNumber(), LEVELS.length)) });
    return objectWith({
      threshold: goal === null ? orNull(aNumber()) : aNumber(),
      equation,
      ahead: keyedBy(equation),
      undone: keyedBy(equation),
      errors: passFail ? orNull(errors) : errors,
      leaving: orNothing(
        objectWith({
          column: orNull(aText()),
          silentDays: orNull(aNumber()),
          staying: orNull(equation),
          stayers: orNull(objectWith({ equation, errors: passFail ? orNull(errors) : errors })),
        }),
      ),
    });
  });
}

/** Version 1 knew only outcomes of which more is better, and nothing of how busy its log was. */
function upgrade(model: StudyModel): StudyModel {
  const { log } = model;
  // Half of the days without any event is taken to be too quiet for a class.
  const leastActive = [{ days: Math.max(7, (log?.decisionDay ?? 0) / 2), share: 0.5 }];
  return {
    ...model,
    version: 2,
    better: "higher",
    labels: {},
    undone: {},
    log: isRecord(log) ? { ...log, leastActive } : log,
  };
}

/** A saved model of any version, checked, in the form of the newest. */
export function openStudyModel(saved: StudyModel): StudyModel {
  const model = isRecord(saved) && Number(saved.version) === 1 ? upgrade(saved) : saved;
  checkSaved(model, {
    kind: "studyModel",
    version: 2,
    madeBy: "analyze (its model field)",
    schema: aStudyModel,
  });
  return { ...model, earlier: model.earlier ? openStudyModel(model.earlier) : null };
}
