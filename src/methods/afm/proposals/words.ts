// A list of proposals, in words.

import { formatFixed } from "../../../core/number-format.ts";
import { counted, quote, quoteAll } from "../../../core/wording.ts";
import { type Content, list, type Page, paragraph } from "../../../view/document.ts";
import type { MapProposal } from "./proposal.ts";

const MOST_SHOWN = 20;

export function describeProposals(proposals: readonly MapProposal[], page: Page<"proposal">): Content {
  if (proposals.length === 0) return paragraph("No change is proposed. That does not prove the map right.");
  return [
    paragraph(
      `${counted(proposals.length, "change")} predicted held-out students better, best first.`,
      "A gain is log-likelihood per student, with its 95% interval.",
      proposals.length > MOST_SHOWN && `The first ${MOST_SHOWN} are shown.`,
    ),
    proposals.slice(0, MOST_SHOWN).map(({ name, op, description, items, gain, curves }, rank) => {
      const [estimate, low, high] = [gain.estimate, ...gain.interval].map((value) => formatFixed(value, 3));
      return [
        paragraph(`${rank + 1}. ${description}`),
        list([
          `Name: ${quote(name)}`,
          op !== "move" && items.length > 0 && `${counted(items.length, "item")}: ${quoteAll(items, 4)}`,
          `Gain: ${estimate} (${low} to ${high})${gain.interval[0] > 0 ? "" : ", likely but not certain"}`,
        ]),
        curves && page.figure("proposal", { name }),
      ];
    }),
  ];
}
