// Logistic knowledge tracing in words.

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
  // A term for a gap ends in the number of its ramp. Recent success is taken as 1, where the most is lost.
  const lossAt = (knot: number) =>
    terms
      .filter(({ term }) => Number(term.match(/gap.* (\d+)/)?.[1]) <= knot)
      .reduce((total, { weight }) => total - weight, 0);
  return {
    title,
    content: [
      paragraph(wordForgetting(forgetting)),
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
      tableSection(
        "Forgetting, in logits",
        [...(forgetting?.gaps.keys() ?? [])],
        [
          [isDated ? "Days" : "Time", (knot) => Number(forgetting?.gaps[knot]) / (isDated ? 864e5 : 1)],
          ["Most lost", lossAt],
        ],
      ),
    ],
  };
}
