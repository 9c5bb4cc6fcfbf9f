// What a study's report says beside the effects, worked out here because words hold no data and compute nothing.

import { reportProgress } from "../../core/progress.ts";
import type { AllowedAction } from "../../methods/counterfactual/plans/actions.ts";
import type { GroupComparison } from "../../methods/groups/gaps.ts";
import { gather } from "../../numeric/grouping.ts";
import { mean } from "../../numeric/summary.ts";
import { mayShow } from "../../view/privacy.ts";
import { goesAgainst } from "../advise/rules.ts";
import type { FoundEffect } from "../estimate/effects.ts";
import type { Cohort } from "../measure/cohort.ts";
import { measuresMarks } from "../measure/marks.ts";
import type { Prepared } from "../measure/measure.ts";
import { shownRule } from "../measure/population.ts";
import { type Departures, findDepartures, findPeriod, type StudyPeriod } from "./calendar.ts";
import { findGaps } from "./gaps.ts";
import { type NextTrial, proposeTrial } from "./next-trial.ts";
import type { Band } from "./steps.ts";

export interface OutcomeTally {
  readonly students: number;
  readonly mean: number;
  /** Those who missed the goal or, for a pass/fail outcome, had the worse result. Null without a goal. */
  readonly missed: number | null;
}

export interface StudyOverview {
  /** Null without a timed log. */
  readonly period: StudyPeriod | null;
  /** The students who meet `eligible`, and those of them who got `missingOutcome` for their outcome. */
  readonly eligible: number;
  readonly filled: number;
  /** The formula of `eligible`; null if there is none, or if it may hold ids. */
  readonly rule: string | null;
  /** Those who stayed and have an outcome. */
  readonly stayed: OutcomeTally;
  /** With the leavers who have one, unless those are under five. */
  readonly everyone: OutcomeTally;
  readonly departures: Departures | null;
  /** Where a silence was taken for leaving: the leavers who reached the goal all the same. Null for under five. */
  readonly succeeded: number | null;
  /** Among `everyone`. */
  readonly gaps: readonly GroupComparison[];
  /** The outcome across each supported behavior or, if there is none, across the two most closely linked. */
  readonly profiles: readonly { readonly variable: string; readonly bands: readonly Band[] }[];
  readonly trial: NextTrial | null;
}

const MOST_LEADS = 2;

function tally({ population: { outcome, passFail }, spec }: Prepared, rows: Int32Array): OutcomeTally {
  const values = gather(outcome, rows);
  const goal = passFail ? 0.5 : spec.goal;
  const missed =
    goal === undefined
      ? null
      : values.filter((value) => (spec.better === "lower" ? value > goal : value < goal)).length;
  return { students: rows.length, mean: mean(values), missed };
}

function chooseProfiled(found: readonly FoundEffect[]): FoundEffect[] {
  const linkOf = ({ effect }: FoundEffect) => Math.abs(effect.unadjusted * effect.sd);
  const ranked = found
    .filter(({ effect }) => effect.supported || effect.doubt !== null)
    .sort((a, b) => Number(b.effect.supported) - Number(a.effect.supported) || linkOf(b) - linkOf(a))
    .filter(({ variable }, at, all) => all.findIndex((other) => other.variable === variable) === at);
  return ranked[0]?.effect.supported
    ? ranked.filter(({ effect }) => effect.supported)
    : ranked.slice(0, MOST_LEADS);
}

interface Findings {
  readonly cohort: Cohort;
  readonly found: readonly FoundEffect[];
  readonly actionable: ReadonlyMap<number, AllowedAction>;
  bandsOf(found: FoundEffect): Band[];
}

export function buildOverview(
  prepared: Prepared,
  { cohort, found, actionable, bandsOf }: Findings,
  study: Parameters<typeof proposeTrial>[0],
): StudyOverview {
  const { population, stayed, spec } = prepared;
  const { eligible, outcome, recorded } = population;
  const isStayer = new Set(stayed);
  const others = eligible.filter((row) => !isStayer.has(row) && !Number.isNaN(outcome[row]));
  const everyone = mayShow(others.length) ? Int32Array.from([...stayed, ...others]) : stayed;
  const mayTry = (position: number) => {
    const { variable, effect } = found[position];
    const action = actionable.get(variable);
    if (action) return !goesAgainst(action, effect.estimate, spec.better);
    return actionable.size === 0 && !measuresMarks(cohort.variables[variable], spec);
  };
  const { missed } = tally(prepared, others);
  // Where less is better, a leaver does well by no longer being counted.
  const isInferred = spec.better === "higher" && others.some((row) => !prepared.leaving?.listed?.[row]);
  const succeeded = isInferred && missed !== null ? others.length - missed : 0;
  return {
    period: findPeriod(prepared),
    eligible: eligible.length,
    filled: everyone.filter((row) => Number.isNaN(recorded[row])).length,
    rule: shownRule(prepared.measured.table, { ...spec, ...spec.log }),
    stayed: tally(prepared, stayed),
    everyone: tally(prepared, everyone),
    departures: findDepartures(prepared),
    succeeded: mayShow(succeeded) ? succeeded : null,
    gaps: findGaps(prepared, cohort, everyone),
    profiles: chooseProfiled(found.filter((_, at) => !study.effects[at].step.rare))
      .map((entry, done, all) => {
        reportProgress(spec, "profiles", done, all.length);
        return { variable: entry.effect.variable, bands: bandsOf(entry) };
      })
      .filter(({ bands }) => bands.length > 1),
    trial: proposeTrial(study, mayTry),
  };
}
