// Logistic knowledge tracing in words.

import {
  type Description,
  facts,
  formatScore,
  longTable,
  section,
  tableSection,
} from "../../view/document.ts";
import type { LogisticTracing } from "./model.ts";

export type TracingResult = LogisticTracing;

export function describeLogisticTracing({
  preset,
  rows,
  items,
  logLikelihood,
  skills,
  terms,
  forgetting,
}: LogisticTracing): Description {
  const isDated = forgetting?.scale === "dates";
  const fadeBy = (scope: string) => (knot: number) =>
    terms
      .filter(({ term }) => term.startsWith(scope))
      .slice(0, knot)
      .reduce((total, { weight }) => total + weight, 0);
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
      tableSection("Forgetting, in logits", forgetting?.gaps.slice(1).map((_, ramp) => ramp + 1) ?? [], [
        [isDated ? "Days" : "Time", (knot) => Number(forgetting?.gaps[knot]) / (isDated ? 864e5 : 1)],
        ["Since the skill", fadeBy("skill gap")],
        ["x recent success", fadeBy("skill gap x recent success")],
        ["Since any answer", fadeBy("overall gap")],
      ]),
      section(
        "Largest weights that all skills share",
        longTable(
          terms.filter(({ weight }) => weight).sort((a, b) => Math.abs(b.weight) - Math.abs(a.weight)),
          [
            ["Term", ({ term }) => term],
            ["Weight", ({ weight }) => weight],
          ],
        ),
      ),
    ],
  };
}
