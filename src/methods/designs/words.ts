// What the reports of all designs share. Their sentences are in the results, which keeps `summary` small.

import { type Content, type Description, list, section, spellOut } from "../../view/document.ts";
import type { DesignConclusion } from "./conclusion.ts";

export const describePlan = ({ conclusion }: Pick<DesignConclusion, "conclusion">): Description => ({
  title: "The size of a trial",
  content: list(conclusion, "findings"),
});

/** A failed check's finding stands in the conclusion, so it is not repeated. */
export function listChecks({ checks }: DesignConclusion, ...evidence: Content[]): Content {
  const items = checks.map(
    ({ name, passed, finding }) =>
      `Check of ${spellOut(name)}: ${passed ? `passed. ${finding}` : "failed, as said above."}`,
  );
  return section("Checks", list(items), evidence);
}
