// A study's advice: in aggregate, and student by student only when asked.

import { lookUp } from "../../core/names.ts";
import { formatNumber, formatPercent, formatSigned } from "../../core/number-format.ts";
import { counted, listWords } from "../../core/wording.ts";
import { quantile } from "../../numeric/summary.ts";
import { type Audience, type Content, list, paragraph, table } from "../../view/document.ts";
import type { StudyPlan } from "../advise/plans.ts";
import type { Study } from "../analyze.ts";
import { meansPassing } from "./findings.ts";

/** The changes of fewer students than this would be those students' own values. */
const FEWEST_TO_AVERAGE = 5;

export function tabulatePlans(plans: readonly StudyPlan[]): Content {
  const rows = [...new Set(plans.flatMap(({ changes }) => Object.keys(changes)))]
    .map((variable) => ({
      variable,
      sizes: plans.map(({ changes }) => lookUp(changes, variable) ?? 0).filter((size) => size !== 0),
    }))
    .filter(({ sizes }) => sizes.length > 0)
    .sort((a, b) => b.sizes.length - a.sizes.length);
  const at = (sizes: readonly number[], ...levels: number[]) =>
    sizes.length < FEWEST_TO_AVERAGE
      ? null
      : levels.map((level) => formatSigned(quantile(sizes, level))).join(" to ");
  return table(rows, [
    ["Behavior to change", ({ variable }) => variable],
    ["Students", ({ sizes }) => sizes.length],
    ["Typical change", ({ sizes }) => at(sizes, 0.5)],
    ["Middle half of changes", ({ sizes }) => at(sizes, 0.25, 0.75)],
  ]);
}

const whoStayed = ({ left }: Study): string => (left && left.students > 0 ? "who stayed" : "studied");

function describeMiss({ passFail, goal, outcome }: Study): string {
  if (!passFail) return `fell short of the goal of ${formatNumber(goal ?? 0, 6)} in ${outcome}`;
  return meansPassing(outcome) ? "did not pass" : `had 0, or false, for ${outcome}`;
}

function describeReach(study: Study): Content {
  const { advice, model, rows } = study;
  const below = `Of the ${counted(rows, "student")} ${whoStayed(study)}, ${advice.length} ${describeMiss(study)}.`;
  if (model.rules.levers.length === 0)
    return paragraph(
      below,
      "No behavior that may be advised has a supported effect in its allowed direction, so the study gives no advice.",
    );
  const reached = advice.filter(({ feasible }) => feasible).length;
  const sure = `with a probability of at least ${formatPercent(model.rules.probability)}`;
  const levers = listWords(model.rules.levers.map(({ variable }) => variable));
  if (reached === 0)
    return paragraph(below, `No allowed change in ${levers} would have been enough for any of them ${sure}.`);
  return paragraph(
    below,
    `For ${reached === advice.length ? "all" : reached} of them, an allowed change in ${levers} would have been enough, ${sure}, if the findings hold.`,
  );
}

function describeClosest({ advice }: Study): Content {
  const helped = advice.filter(({ feasible, steps }) => !feasible && steps.length > 0);
  if (helped.length < FEWEST_TO_AVERAGE) return false;
  const chance = formatPercent(
    quantile(
      helped.map(({ probability }) => probability),
      0.5,
    ),
  );
  return [
    paragraph(
      `For ${helped.length} students with no plan that sure, these are the closest plans. Their chance of being enough is typically ${chance}.`,
    ),
    tabulatePlans(helped),
  ];
}

function describeUpstream({ upstream }: Study): Content {
  return list(
    upstream.map(
      ({ cause, actions }) => `${cause} cannot be advised itself, but it responds to ${listWords(actions)}.`,
    ),
  );
}

export function describeAdvice(study: Study, { individuals }: Audience): Content {
  const { advice, goal, outcome, passFail } = study;
  // A pass/fail study has a goal unasked, and its outcome varies, so some student missed it.
  if (goal === null || (passFail && advice.length === 0))
    return paragraph(
      `The study gives no advice, as it was not told ${passFail ? "" : "the goal, or "}which behaviors may be advised (the option actions).`,
    );
  if (advice.length === 0) return paragraph(`Every student ${whoStayed(study)} reached the goal.`);
  return [
    describeReach(study),
    tabulatePlans(advice.filter(({ feasible }) => feasible)),
    describeClosest(study),
    describeUpstream(study),
    individuals
      ? table(
          advice,
          [
            ["Student", ({ student }) => student],
            [outcome, ({ before }) => (passFail ? null : lookUp(before, outcome))],
            ["Within reach", ({ feasible }) => feasible],
            ["Advice", ({ reason }) => reason],
          ],
          Infinity,
        )
      : study.model.rules.levers.length > 0 &&
        paragraph("Advice for individual students is left out, to protect their privacy."),
  ];
}
