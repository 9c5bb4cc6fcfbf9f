// Logistic knowledge tracing in words.

import {
  type Description,
  facts,
  formatScore,
  longTable,
  section,
  tableSection,
} from "../../view/document.ts";
import type { LogisticTracing } from "./fit.ts";

export type TracingResult = LogisticTracing;

export function describeLogisticTracing({
  preset,
  rows,
  items,
  logLikelihood,
  skills,
  terms,
}: LogisticTracing): Description {
  return {
    title: "Logistic knowledge tracing",
    content: [
      facts({
        Preset: preset,
        Answers: rows,
        Items: items.length || null,
        "Log-likelihood": formatScore(logLikelihood),
      }),
      section(
        "Skills, in logits",
        longTable(skills, [
          ["Skill", ({ skill }) => skill],
          ["Intercept", ({ intercept }) => intercept],
          ["Earlier successes", ({ success }) => success],
          ["Earlier failures", ({ failure }) => failure],
        ]),
      ),
      tableSection("Weights that all skills share", terms, [
        ["Term", ({ term }) => term],
        ["Weight", ({ weight }) => weight],
      ]),
    ],
  };
}
