// The search over skill models, and the learning curves before and after a proposal.

import { CausalError } from "../../core/error.ts";
import { indexOfName } from "../../core/names.ts";
import { formatNumber, formatPercent } from "../../core/number-format.ts";
import { aText, optional, parseOptions } from "../../core/schema.ts";
import { counted, listWords, quote } from "../../core/wording.ts";
import type { Figure } from "../../view/charts/figure.ts";
import { BLUE, COLORS, MUTED } from "../../view/charts/labels.ts";
import { drawXyChart, type Series } from "../../view/charts/xy-chart.ts";
import { withKind } from "../../view/input.ts";
import { FEWEST_SHOWN, mayShow } from "../../view/privacy.ts";
import type { Lfa, LfaNode } from "./lfa/lfa.ts";
import type { ProposedChanges, SkillCurve } from "./proposals/proposal.ts";

const MOST_MODELS = 1500;
const MOST_LISTED = 6;

/**
 * Draws the models that `lfa` scored, by their number of changes and their score, with the path to the best.
 *
 * @example
 * ```ts
 * plotLfaSearch(lfa(log, { factors: ["direction"] })).svg;
 * ```
 */
export function plotLfaSearch(search: Lfa): Figure {
  return withKind("plotLfaSearch", search, ["lfa"], "the result of lfa", () => {
    const { tree, criterion, best } = search;
    const byId = new Map(tree.map((node) => [node.id, node]));
    const pathTo = (node: LfaNode | undefined): LfaNode[] =>
      node ? [...pathTo(byId.get(node.parent ?? -1)), node] : [];
    const pointOf = (node: LfaNode) => ({
      x: pathTo(node).length - 1,
      y: node[criterion],
      name: node.operation?.description ?? "start",
    });
    const path = pathTo(byId.get(best.id)).map(pointOf);
    const stride = Math.ceil(tree.length / MOST_MODELS);
    const others = tree.filter((_, index) => index % stride === 0).map(pointOf);
    const name = criterion.toUpperCase();
    const steps = listWords(
      best.operations.map(({ op, into }, index) => `(${index + 1}) ${op} ${into}`),
      MOST_LISTED,
    );
    return drawXyChart({
      title: `Search over ${counted(search.modelsScored, "skill model")}`,
      x: { title: "Changes from the starting model", whole: true },
      y: { title: `${name} (lower is better)` },
      panels: [
        {
          series: [
            {
              name: stride > 1 ? `1 in ${stride} of the models scored` : "model scored",
              points: others,
              color: MUTED,
              hollow: true,
              symbols: true,
            },
            { name: "path to the best", points: path, color: BLUE, shape: 1, line: "solid", symbols: true },
          ],
        },
      ],
      description: `${name} goes from ${formatNumber(search.start[criterion])} to ${formatNumber(best.model[criterion])}.`,
      footnote: steps ? `Changes: ${steps}` : "No change beats the starting model.",
    });
  });
}

export interface PlotProposalOptions {
  /** The proposal to draw. Default: the best. */
  readonly name?: string;
}

/**
 * Draws the learning curves of the skills that a proposal of `lfa` or `compareWithMap` touches, before it and after.
 *
 * @example
 * ```ts
 * plotProposal(lfa(log, { factors: ["direction"] })).svg; // the best proposal
 * ```
 */
export function plotProposal(
  search: ProposedChanges & { readonly kind: "lfa" | "mapComparison" },
  options: PlotProposalOptions = {},
): Figure {
  const wanted = "the result of lfa or compareWithMap";
  return withKind("plotProposal", search, ["lfa", "mapComparison"], wanted, () => {
    const { name } = parseOptions("plotProposal", options, { name: optional(aText()) });
    const proposals = search.proposals ?? [];
    const names = proposals.map((proposal) => proposal.name);
    const proposal = proposals[name === undefined ? 0 : indexOfName(name, names, "proposal")];
    if (!proposal?.curves) {
      const lack = proposal
        ? `No student practiced the skills of ${quote(proposal.name)} twice in a known order`
        : "The search made no proposal";
      const remedy =
        proposal && search.kind === "mapComparison"
          ? " Give clusterItems a log with an order or time column, or pass it { order: null } if the rows are in order."
          : "";
      throw new CausalError("invalid-option", `${lack}, so there are no curves to draw.${remedy}`);
    }
    const shownOf = ({ curve }: SkillCurve) => curve.filter(({ answers }) => mayShow(answers));
    const [before, after] = [proposal.curves.before, proposal.curves.after].map((parts) =>
      parts.filter((part) => shownOf(part).length > 0),
    );
    const skills = [...new Set([...before, ...after].map(({ skill }) => skill))];
    const seriesOf = (part: SkillCurve): Series[] => {
      const index = skills.indexOf(part.skill);
      const style = { name: part.skill, color: COLORS[index % COLORS.length], shape: index };
      const points = (field: "observed" | "predicted") =>
        shownOf(part).map((point) => ({ x: point.opportunity, y: point[field] }));
      return [
        { ...style, points: points("observed"), hollow: true, symbols: true },
        { ...style, points: points("predicted"), line: "solid" },
      ];
    };
    const describe = (part: SkillCurve) => {
      const shares = shownOf(part).map(({ observed }) => formatPercent(observed));
      return `${part.skill} goes from ${shares[0]} to ${shares.at(-1)}`;
    };
    return drawXyChart({
      title: "Learning curves before and after",
      x: { title: "Opportunity", whole: true },
      y: { title: "Right answers", percent: true },
      panels: [
        { title: "Before", series: before.flatMap(seriesOf) },
        { title: "After", series: after.flatMap(seriesOf) },
      ],
      description: `Before: ${listWords(before.map(describe))}. After: ${listWords(after.map(describe))}.`,
      footnote: `Points are observed, and lines are the model's. Opportunities with fewer than ${FEWEST_SHOWN} students are left out.`,
    });
  });
}
