// The search for variables, in words.

import { formatPercent } from "../../core/number-format.ts";
import { counted } from "../../core/wording.ts";
import { type Description, facts, type Page, paragraph, section, table } from "../../view/document.ts";
import { describeEdges } from "../../view/sections.ts";
import type { VariableSearch } from "./predict.ts";

export type VariableSearchResult = VariableSearch<number | null>;

export function describeVariableSearch(search: VariableSearchResult, page: Page<"graph">): Description {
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
      graph && section("Graph", describeEdges(graph, page)),
    ],
  };
}
