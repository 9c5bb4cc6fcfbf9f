// A trial's result, in words.

import { formatPercent } from "../../../core/number-format.ts";
import { type Description, formatP, list, type Page, section, table } from "../../../view/document.ts";
import { mayShow } from "../../../view/privacy.ts";
import { listChecks } from "../words.ts";
import type { TrialAnalysis } from "./types.ts";

export function describeTrial(trial: TrialAnalysis, page: Page<"arms" | "balance">): Description {
  const { arms, contrasts, balance } = trial;
  // With the estimate, one arm's mean gives away another's.
  const showsMeans = arms.every(({ rows }) => mayShow(rows, page));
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
          ["Lost", ({ attrition }) => formatPercent(attrition)],
          ["Clusters", ({ clusters }) => clusters],
          ["Unadjusted mean", ({ mean }) => (showsMeans ? mean : null)],
          ["p", ({ arm }) => formatP(sound.find((own) => own.arm === arm)?.adjustedPValue ?? null)],
        ]),
      ),
      listChecks(trial, balance.length > 0 && page.figure("balance")),
    ],
  };
}
