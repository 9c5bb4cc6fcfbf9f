// What the reports of all designs share. Their sentences are in the results, which keeps `summary` small.

import { formatFixed } from "../../core/number-format.ts";
import {
  type Content,
  type Description,
  list,
  type Page,
  section,
  spellOut,
  tableSection,
} from "../../view/document.ts";
import { mayShow } from "../../view/privacy.ts";
import type { DesignConclusion } from "./conclusion.ts";
import type { Discontinuity } from "./cutoff/types.ts";
import type { MatchedRows } from "./match/types.ts";
import type { DifferenceInDifferences } from "./rollout/types.ts";

export type DesignResult = DifferenceInDifferences | Discontinuity | MatchedRows;

type Concluded = Omit<DesignConclusion, "verdict">;

export const describePlan = ({ conclusion }: Pick<DesignConclusion, "conclusion">): Description => ({
  title: "The size of a trial",
  content: list(conclusion, "findings"),
});

/** A failed check's finding stands in the conclusion, so it is not repeated. */
export function listChecks({ checks }: Concluded, ...evidence: Content[]): Content {
  const items = checks.map(
    ({ name, passed, finding }) =>
      `Check of ${spellOut(name)}: ${passed ? `passed. ${finding}` : "failed, as said above."}`,
  );
  return section("Checks", list(items), evidence);
}

function describeDesign(
  title: string,
  result: Concluded,
  body: Content,
  ...evidence: Content[]
): Description {
  return { title, content: [list(result.conclusion, "findings"), body, listChecks(result, evidence)] };
}

export function describeRollout(rollout: DifferenceInDifferences, page: Page<"timeSince">): Description {
  const shown = rollout.byTimeSince.by.filter((effect) => effect.shown);
  const factor = rollout.outcome.passFail ? 100 : 1;
  return describeDesign(
    "Before and after, against controls",
    rollout,
    shown.length > 1 && [
      page.figure("timeSince"),
      tableSection("By time since the start", shown, [
        ["Time", ({ at }) => at],
        ["Treated", ({ units }) => units],
        [factor > 1 ? "Percentage points" : "Difference", ({ estimate }) => factor * estimate],
        ["95% interval", ({ interval: [low, high] }) => [factor * low, factor * high]],
      ]),
    ],
  );
}

export function describeCutoff(
  result: Discontinuity,
  { figure }: Page<"jump" | "bunching" | "bandwidths">,
): Description {
  const bandwidths = result.byBandwidth.length > 1 && figure("bandwidths");
  return describeDesign("The jump at a cutoff", result, figure("jump"), figure("bunching"), bandwidths);
}

/** Each term's standardized difference after matching, and before; none if a matched group is a handful. */
export function balanceRows({
  balance,
  matchedTreated,
  matchedControls,
}: Pick<MatchedRows, "balance" | "matchedTreated" | "matchedControls">) {
  return (mayShow(Math.min(matchedTreated, matchedControls)) ? balance.labels : []).map((label, j) => ({
    label,
    value: balance.after[j].smd,
    other: balance.before[j].smd,
  }));
}

export function describeMatch(matched: MatchedRows, page: Page<"balance">): Description {
  const rows = balanceRows(matched);
  return describeDesign(
    "Matched rows",
    matched,
    rows.length > 0 && [
      page.figure("balance"),
      tableSection("Gaps, in standard deviations", rows, [
        ["In", ({ label }) => label],
        ["Before", ({ other }) => formatFixed(other)],
        ["After", ({ value }) => formatFixed(value)],
      ]),
    ],
  );
}
