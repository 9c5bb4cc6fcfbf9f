// The search for variables, and the study of behavior week by week.

import { formatInterval, formatPercent, formatSigned } from "../core/number-format.ts";
import { counted } from "../core/wording.ts";
import type { VariableSearch } from "../methods/variable-search/predict.ts";
import type { WeeklyStudy } from "../study/weeks.ts";
import { fitsDiagram } from "../view/charts/diagram.ts";
import { type Description, facts, figure, list, paragraph, section, table } from "../view/document.ts";
import { ESTIMATE_COLUMNS } from "./effects.ts";
import { plotEffects, weeklyWords } from "./figures/effects.ts";
import { plotGraph } from "./figures/graph.ts";
import { describeEdges } from "./graphs.ts";

export function describeVariableSearch(search: VariableSearch<number | null>): Description {
  const { outcome, found, formulasTried, rows, graph, objective } = search;
  return {
    title: `Variables for ${outcome}`,
    content: [
      paragraph(
        `The search tried ${counted(formulasTried, "formula")} on ${counted(rows, "student")}, and kept ${found.length}.`,
        objective === "prediction" && "They were chosen to predict, so they need not be causes.",
      ),
      table(found, [
        ["Variable", ({ name }) => name],
        ["Meaning", ({ description }) => description],
        ["Formula", ({ formula }) => formula],
        ["Folds that chose it", ({ stability }) => (stability === null ? null : formatPercent(stability))],
      ]),
      section(
        "Out of sample",
        facts({
          "R²": search.r2,
          "R² of the background alone": search.baselineR2,
          AUC: search.auc,
          "AUC of the background alone": search.baselineAuc,
        }),
      ),
      graph && section("Graph", describeEdges({ graph })),
    ],
  };
}

export function describeWeeks(study: WeeklyStudy): Description {
  const { students, rows, effects, feedback, tiers, edges } = study;
  const findings = effects
    .filter(({ supported }) => supported)
    .map(
      (effect) =>
        `There appears to be an effect of ${weeklyWords(effect)}: ${formatSigned(effect.estimate)} per unit (95% interval ${formatInterval(effect.interval, 2)}).`,
    );
  return {
    title: "What drives what, week by week",
    content: [
      paragraph(
        `This study follows ${counted(students, "student")} over ${counted(rows, "student week")}, and compares each student with their own other weeks.`,
      ),
      section(
        "Findings",
        list(
          findings.length > 0
            ? findings
            : ["The data do not show clearly that any variable changes another."],
          "findings",
        ),
        list(feedback.map(([a, b]) => `${a} and ${b} each affect the other.`)),
      ),
      section(
        "Effects",
        figure(() => plotEffects(study)),
        table(
          effects.toSorted((a, b) => a.pValue - b.pValue),
          [["Effect of", weeklyWords], ...ESTIMATE_COLUMNS, ["Supported", ({ supported }) => supported]],
          200,
        ),
      ),
      fitsDiagram(tiers.flat().length, edges.length) && figure(() => plotGraph(study)),
      section(
        "What was assumed",
        list([
          "The data cannot rule out a hidden common cause that changes from week to week, such as illness or workload.",
          '"Not supported" is not "no effect".',
        ]),
      ),
    ],
  };
}
