// A trial's result, in words.

import { formatPercent } from "../../../core/number-format.ts";
import {
  type Description,
  formatP,
  list,
  type Page,
  paragraph,
  section,
  table,
} from "../../../view/document.ts";
import { countWords, WITHHELD } from "../../../view/privacy.ts";
import { listChecks } from "../words.ts";
import { hasRareLoss, mayShowMeans } from "./privacy.ts";
import type { TrialAnalysis } from "./types.ts";

export function describeTrial(trial: TrialAnalysis, page: Page<"arms" | "balance">): Description {
  const { arms, contrasts, balance, outcome } = trial;
  const showsMeans = mayShowMeans(trial, page);
  const sound = contrasts.filter(({ bounds, verdict }) => !bounds && verdict !== "untrusted");
  return {
    title: "The result of a trial",
    content: [
      list(trial.conclusion, "findings"),
      page.figure("arms"),
      section(
        "Arms",
        table(arms, [
          ["Arm", ({ arm }) => arm],
          ["Assigned", ({ assigned }) => assigned],
          [
            "Lost",
            (arm) =>
              hasRareLoss(arm) && !page.individuals
                ? countWords(arm.assigned - arm.rows, arm.assigned)
                : formatPercent(arm.attrition),
          ],
          ["Clusters", ({ clusters }) => clusters],
          [
            "Unadjusted mean",
            ({ mean }) => (showsMeans ? (outcome.passFail ? formatPercent(mean) : mean) : null),
          ],
          [
            "p of its effect",
            ({ arm }) => formatP(sound.find((own) => own.arm === arm)?.adjustedPValue ?? null),
          ],
        ]),
        !showsMeans && paragraph(WITHHELD),
      ),
      listChecks(trial, balance.length > 0 && page.figure("balance")),
    ],
  };
}
