// Logistic knowledge tracing in words.

import { counted } from "../../core/wording.ts";
import {
  type Description,
  facts,
  formatScore,
  longTable,
  paragraph,
  section,
  tableSection,
} from "../../view/document.ts";
import { type Audience, WITHHELD } from "../../view/privacy.ts";
import { shownSkills, wordForgetting } from "../bkt/words.ts";
import type { LogisticTracing } from "./model.ts";

export type TracingResult = LogisticTracing;

export function describeLogisticTracing(
  { preset, rows, items, logLikelihood, skills, terms, forgetting }: LogisticTracing,
  audience: Audience,
): Description {
  const title = "Logistic knowledge tracing";
  const shown = shownSkills(skills, audience);
  if (shown.length === 0) return { title, content: paragraph(WITHHELD) };
  const isDated = forgetting?.scale === "dates";
  const fadeBy = (scope: string) => (knot: number) =>
    terms
      .filter(({ term }) => term.startsWith(scope))
      .slice(0, knot)
      .reduce((total, { weight }) => total + weight, 0);
  return {
    title,
    content: [
      paragraph(`The model has ${counted(skills.length, "skill")}.`, wordForgetting(forgetting)),
      facts({
        Preset: preset,
        Answers: rows,
        Items: items.length || null,
        "Log-likelihood": formatScore(logLikelihood),
      }),
      section(
        "Skills, in logits",
        paragraph(shown.length < skills.length && WITHHELD),
        longTable(shown, [
          ["Skill", ({ skill }) => skill],
          ["Intercept", ({ intercept }) => intercept],
          // Under "best" these are only departures from the shared weights, and would mislead.
          ["Earlier successes", ({ success }) => (preset === "pfa" ? success : null)],
          ["Earlier failures", ({ failure }) => (preset === "pfa" ? failure : null)],
        ]),
      ),
      tableSection("Forgetting, in logits", forgetting?.gaps.slice(1).map((_, ramp) => ramp + 1) ?? [], [
        [isDated ? "Days" : "Time", (knot) => Number(forgetting?.gaps[knot]) / (isDated ? 864e5 : 1)],
        ["Since the skill", fadeBy("skill gap")],
        ["x recent success", fadeBy("skill gap x recent success")],
        ["Since any answer", fadeBy("overall gap")],
      ]),
    ],
  };
}
