// What a course leader asks first: who was studied, what to try, who left, and how groups and behaviors compare.

import { formatNumber, formatPercent } from "../../core/number-format.ts";
import { listWords } from "../../core/wording.ts";
import { formatMean, hasGapToDraw, listGaps } from "../../methods/groups/words.ts";
import { type Content, type Page, paragraph, table } from "../../view/document.ts";
import { countWords, withheldWords } from "../../view/privacy.ts";
import type { Study } from "../analyze.ts";
import type { NextTrial } from "../overview/next-trial.ts";
import type { OutcomeTally } from "../overview/overview.ts";
import { inUnits, mayBeHelp, nameIn, namesIn, sizeWords } from "./findings.ts";
import { meansPassing, missWords, outcomeWords, SAME_GAIN, studentCount, WHY_LESS } from "./names.ts";

export function whoStayed({ left, overview }: Study): string {
  if (!left?.students) return "studied";
  return overview?.departures?.later ? "not left out as leavers" : "who stayed";
}

function describeTally(study: Study, { students, mean, missed }: OutcomeTally, who: string): string {
  const count = countWords(missed ?? 0, students);
  const parts = [
    !study.passFail && `${outcomeWords(study)} averaged ${formatNumber(mean)}`,
    missed !== null &&
      `${count}${/few/.test(count) ? "" : ` (${formatPercent(missed / students)})`} ${missWords(study)}`,
  ];
  return `Among the ${studentCount(students)} ${who}, ${parts.filter(Boolean).join(", and ")}.`;
}

function describePeriod({ overview: { period }, notes }: Study): Content {
  if (!period) return false;
  const [start, cutoff] = [period.start, period.cutoff].map((time) =>
    typeof time === "number" ? `day ${formatNumber(time)}` : time,
  );
  return paragraph(
    `It covers activity from ${start} until just before ${cutoff}.`,
    period.varies && "Not all students have the same dates.",
    notes.some(({ code }) => code === "course-end") && "The end of the course was judged from the log.",
    period.decisionDay !== null &&
      `Findings are about what students did after the first ${period.decisionDay} days.`,
  );
}

export function describeWho(study: Study): Content {
  const { rows, rosterRows, left, groups } = study;
  const { eligible, rule, filled, stayed, everyone, departures } = study.overview;
  const leavers = left?.students ?? 0;
  const reasons = Object.entries({
    [`did not meet the rule ${rule ?? "for who is studied"}`]: rosterRows - eligible,
    [departures?.listed === leavers ? "left" : "left or seem to have"]: leavers,
    "had no result": eligible - leavers - stayed.students,
    "served to choose the behaviors": stayed.students - rows,
  }).flatMap(([reason, count]) => (count > 0 ? `${formatNumber(count)} who ${reason}` : []));
  return [
    paragraph(
      `This study rests on ${rows === rosterRows ? "all" : `${formatNumber(rows)} of the`} ${formatNumber(rosterRows)} students on the roster.`,
      reasons.length > 0 && `It leaves out ${listWords(reasons)}.`,
      groups.length > 0 && `Students are compared only with others of the same ${namesIn(study, groups)}.`,
    ),
    describePeriod(study),
    paragraph(
      everyone.students > stayed.students &&
        describeTally(study, everyone, "with a result, leavers included"),
      describeTally(study, stayed, whoStayed(study)),
      filled > 0 && `For ${formatNumber(filled)} without a result, ${study.model.missingOutcome} stands in.`,
      (study.better === "lower" || !meansPassing(study.outcome)) &&
        `${study.better === "lower" ? "Lowering" : "Raising"} ${outcomeWords(study)} is taken to be the aim.`,
    ),
  ];
}

function explainNoTrial(study: Study, { tooLarge }: NextTrial): string {
  if (tooLarge)
    return `The gain from changing ${nameIn(study, tooLarge.behavior)} is too small or unsure to test: that would take about ${studentCount(tooLarge.students)}.`;
  return study.effects.some(({ supported }) => supported)
    ? "No finding points to a change that may be advised and could be tested."
    : "There is no finding to test.";
}

function describeAim({ label, level, baseline, step }: Study["effects"][number], isUp: boolean): string {
  if (step.unit === "level") return `change ${label} to ${isUp ? level : baseline}`;
  if (step.unit === "flag") return `change ${label} to ${isUp ? 1 : 0}`;
  return `${isUp ? "raise" : "lower"} ${label} by ${sizeWords(step)}`;
}

export function describeTrial(study: Study): Content {
  const { trial, eligible } = study.overview;
  if (!trial) return false;
  const effect = study.effects.find(
    ({ variable, level }) => variable === trial.behavior && level === trial.level,
  );
  const size = `about ${studentCount(trial.students)}, half of whom get it at random, has an 80% chance of showing`;
  return paragraph(
    effect
      ? `Test the finding before relying on it: offer students help to ${describeAim(effect, (trial.change ?? 0) > 0)}. A trial with ${size} the effect if all take up the offer.`
      : `${explainNoTrial(study, trial)} If you change the course, test it: a trial with ${size} a change of ${inUnits(study, trial.gain ?? 0)} in ${outcomeWords(study)}.`,
    effect ? "If only half do, it takes about four times as many." : null,
    effect && Math.abs((trial.gain ?? 0) / effect.step.estimate) < SAME_GAIN
      ? `It is planned for an average change of only ${inUnits(study, trial.gain ?? 0)}, since ${WHY_LESS}.`
      : null,
    trial.students > eligible && "This study had fewer students, so plan on several terms.",
    effect !== undefined &&
      mayBeHelp(study, effect) &&
      "If that means less help for anyone, first repeat the study with the students' earlier marks.",
  );
}

export function describeLeavers(study: Study, page: Page<"leavers">): Content {
  const { left } = study;
  const { departures, eligible, succeeded } = study.overview;
  if (!left?.students || !departures) return false;
  const { listed, later, medianDay, periods } = departures;
  const silent = left.students - listed;
  return [
    paragraph(
      `Of ${studentCount(eligible)}, ${listWords([
        ...(listed > 0 ? [`${formatNumber(listed)} left according to the roster`] : []),
        ...(silent > 0 ? [`${formatNumber(silent)} seem to have left, by their silence and results`] : []),
      ])}.`,
      medianDay !== null &&
        `At least half of them ${silent > 0 ? "had fallen silent" : "were gone"} ${medianDay > 0 ? `by day ${medianDay}` : "by the start"}.`,
      "Inactivity after leaving is no cause, so the findings leave them out.",
      succeeded !== null &&
        `Yet ${formatNumber(succeeded)} of them ${meansPassing(study.outcome) ? "passed" : "reached the goal"}, so not all had left.`,
      later > 0 && `The findings do cover ${countWords(later)} who left only after the days studied.`,
    ),
    periods.length > 1 && page.figure("leavers"),
  ];
}

export function describeStudyGaps(study: Study, page: Page<"gaps">): Content {
  const { gaps: comparisons, everyone, stayed } = study.overview;
  const gaps = { comparisons, passFail: study.passFail };
  const levels = comparisons.flatMap((comparison) => comparison.levels);
  return (
    comparisons.length > 0 && [
      paragraph(
        `This compares ${outcomeWords(study)} by ${namesIn(
          study,
          comparisons.flatMap(({ by }) => by),
        )}, among ${studentCount(everyone.students)}${everyone.students > stayed.students ? ", leavers included" : ""}.`,
        withheldWords(levels.filter(({ withheld }) => !withheld).length, levels.length),
      ),
      hasGapToDraw(gaps) && [listGaps(gaps, (name) => nameIn(study, name)), page.figure("gaps")],
    ]
  );
}

export function describeProfiles(study: Study, page: Page<"profile">): Content {
  const {
    overview: { profiles },
    effects,
    groups,
    passFail,
  } = study;
  return [
    paragraph(
      profiles.length > 0 &&
        `This is what happened to the students studied. ${profiles.some(({ bands }) => bands[0].observed !== null) ? `Figures and adjusted values take out the differences between each ${namesIn(study, groups)}. ` : ""}${
          effects.some(({ supported }) => supported)
            ? "Those who do more differ in other ways too, so the differences are not the size of the effect."
            : "These are the closest links, and not findings."
        }`,
    ),
    profiles.map(({ variable, bands }) => {
      return [
        page.figure("profile", { variable }),
        table(bands, [
          [nameIn(study, variable), ({ label }) => label],
          ["Students", ({ students }) => students],
          [outcomeWords(study), ({ observed, outcome }) => formatMean(observed ?? outcome, passFail)],
          ["Adjusted", ({ observed, outcome }) => (observed === null ? null : formatMean(outcome, passFail))],
        ]),
      ];
    }),
  ];
}
