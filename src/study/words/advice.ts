// A study's advice: in aggregate, and student by student only when asked.

import { lookUp } from "../../core/names.ts";
import { formatPercent, formatSigned } from "../../core/number-format.ts";
import { quantile } from "../../numeric/summary.ts";
import { type Audience, type Content, list, paragraph, table } from "../../view/document.ts";
import { countWords, mayShow } from "../../view/privacy.ts";
import type { StudyPlan } from "../advise/plans.ts";
import type { Study } from "../analyze.ts";
import { nameIn, namesIn } from "./findings.ts";
import { missWords, type Outcome, outcomeWords, plainName, studentCount } from "./names.ts";
import { whoStayed } from "./overview.ts";

/** @param shares - The variables whose changes are given in percentage points. */
export function tabulatePlans(
  plans: readonly StudyPlan[],
  labels?: Outcome["labels"],
  shares: readonly string[] = [],
): Content {
  const rows = [...new Set(plans.flatMap(({ changes }) => Object.keys(changes)))]
    .map((variable) => ({
      variable,
      sizes: plans.map(({ changes }) => lookUp(changes, variable) ?? 0).filter((size) => size !== 0),
    }))
    .filter(({ sizes }) => mayShow(sizes.length))
    .sort((a, b) => b.sizes.length - a.sizes.length);
  const at = ({ variable, sizes }: (typeof rows)[number], ...levels: number[]) =>
    levels
      .map((level) => formatSigned((shares.includes(variable) ? 100 : 1) * quantile(sizes, level)))
      .join(" to ");
  return table(rows, [
    [
      "Behavior to change",
      ({ variable }) =>
        plainName(variable, labels) + (shares.includes(variable) ? ", in percentage points" : ""),
    ],
    ["Students", ({ sizes }) => sizes.length],
    ["Typical change", (row) => at(row, 0.5)],
    ["Middle half of changes", (row) => at(row, 0.25, 0.75)],
  ]);
}

function describePlans(study: Study, audience: Audience): Content {
  const { advice, model, labels, effects } = study;
  const levers = namesIn(
    study,
    model.rules.levers.map(({ variable }) => variable),
  );
  if (!levers)
    return paragraph(
      "None of the behaviors that may be advised was found to help, so the study gives no advice.",
    );
  const reached = advice.filter(({ feasible }) => feasible);
  const helped = advice.filter(({ feasible, steps }) => !feasible && steps.length > 0);
  if (!mayShow(advice.length, audience)) return false;
  const shares = effects.flatMap(({ variable, step }) => (step.unit === "share" ? variable : []));
  const count =
    reached.length === advice.length
      ? "all"
      : reached.length === 0
        ? "none"
        : countWords(reached.length, advice.length, audience);
  const isExact = !/few/.test(count);
  return [
    paragraph(
      `If the findings hold, an allowed change in ${levers} would have been enough, with a probability of at least ${formatPercent(model.rules.probability)}, for ${count} of the ${studentCount(advice.length)} ${study.left?.students ? "studied " : ""}who ${missWords(study)}.`,
    ),
    isExact && tabulatePlans(reached, labels, shares),
    isExact &&
      mayShow(helped.length) && [
        paragraph(
          `For ${studentCount(helped.length)} with no plan that sure, these are the closest plans. Their chance of being enough is typically ${formatPercent(
            quantile(
              helped.map(({ probability }) => probability),
              0.5,
            ),
          )}.`,
        ),
        tabulatePlans(helped, labels, shares),
      ],
  ];
}

export function describeAdvice(study: Study, audience: Audience): Content {
  const { advice, outcome, passFail, upstream } = study;
  if (advice.length === 0) {
    return paragraph(
      study.overview?.stayed.missed === 0
        ? `Every student ${whoStayed(study)} reached the goal.`
        : "The study gives no advice for students, as it was not told which behaviors may be advised.",
    );
  }
  return [
    describePlans(study, audience),
    list(
      upstream.map(
        ({ cause, actions }) =>
          `No advice can change ${nameIn(study, cause)} itself, but it responds to ${namesIn(study, actions)}.`,
      ),
    ),
    audience.individuals &&
      table(
        advice,
        [
          ["Student", ({ student }) => student],
          [outcomeWords(study), ({ before }) => (passFail ? null : lookUp(before, outcome))],
          ["Within reach", ({ feasible }) => feasible],
          ["Advice", ({ reason }) => reason],
        ],
        Infinity,
      ),
  ];
}
