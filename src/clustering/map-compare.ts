import { CausalError } from "../core/error.ts";
import { checkDistinct, indexOfName, recordOf } from "../core/names.ts";
import type { Note } from "../core/note.ts";
import { checkNames, checkOptions, checkText } from "../core/options.ts";
import { createRandom } from "../core/random.ts";
import { quoteAll } from "../core/wording.ts";
import type { Data } from "../table/types.ts";
import { listFactors } from "./item-result.ts";
import type { ItemClustering } from "./item-types.ts";
import { type Findings, findDisagreements, measureAgreement } from "./map-findings.ts";
import { checkClustering, readMap } from "./map-read.ts";
import { mapClusters, proposeSkills, rollUpProficiency } from "./map-summaries.ts";
import type { CompareWithMapOptions, LevelAgreement, MapComparison } from "./map-types.ts";

const NO_FINDINGS: Findings = { misplaced: [], splits: [], merges: [] };
/** Below this index, too many items differ from their label's cluster for any one to stand out. */
const LEAST_ARI = 0.2;

const followsClusters = ({ pValue, ari }: LevelAgreement) => pValue <= 0.05 && ari >= LEAST_ARI;

function noteLimits(clustering: ItemClustering, agreements: readonly LevelAgreement[]): Note[] {
  if (clustering.trustworthy === false) {
    const message = "No change to the map is proposed, because the clusters cannot be trusted.";
    return [{ code: "untrusted-clusters", message }, ...clustering.notes];
  }
  const unrelated = agreements.filter((agreement) => !followsClusters(agreement)).map(({ level }) => level);
  const message = `The clusters hardly follow ${quoteAll(unrelated)}, so no item is called misplaced there.`;
  return unrelated.length > 0 ? [{ code: "level-unrelated", message }] : [];
}

/**
 * Compares item clusters with the course's knowledge map, and proposes a revised skill model.
 *
 * @param map - One row per item, with a column for each level.
 * @throws CausalError `unmatched-ids` if the map lists none of the items.
 * @example
 * const { misplaced, skillModel } = compareWithMap(clusterItems(log), map, { levels: ["objective", "verb"] });
 * fitAfm(log, { skillModel });
 */
export function compareWithMap(
  clustering: ItemClustering,
  map: Data,
  options: CompareWithMapOptions,
): MapComparison {
  checkOptions("compareWithMap", options, ["item", "levels", "skillLevel", "seed"]);
  const names = checkNames("levels", options.levels);
  if (names.length === 0)
    throw new CausalError("invalid-option", "levels must name at least one column of the map.");
  checkDistinct(names, "levels");
  const revised = indexOfName(options.skillLevel ?? names[0], names, "level", "invalid-option");
  checkClustering(clustering);
  const { levels, notes } = readMap(clustering, map, checkText("item", options.item ?? "item"), names);
  const agreements = levels.map((level) => measureAgreement(level, createRandom(options.seed, "map")));
  const findings = levels.map((level, index) => {
    const agreement = agreements[index];
    // With one cluster or one label, agreement says nothing, yet a merge or a split is the very finding.
    const isTrivial = agreement.labels === 1 || clustering.clusters === 1;
    const isSupported = clustering.trustworthy !== false && (isTrivial || agreement.pValue <= 0.05);
    return isSupported ? findDisagreements(level, followsClusters(agreement)) : NO_FINDINGS;
  });
  const clusters = mapClusters(clustering.items, levels);
  return {
    kind: "mapComparison",
    levels: agreements,
    misplaced: findings.flatMap(({ misplaced }) => misplaced),
    splits: findings.flatMap(({ splits }) => splits),
    merges: findings.flatMap(({ merges }) => merges),
    clusters,
    items: clustering.items.map(({ item, cluster, stability, x, y }) => {
      return {
        item,
        cluster,
        stability,
        x,
        y,
        labels: recordOf(names, (_, index) => levels[index].labelOf.get(item) ?? null),
      };
    }),
    proficiency: rollUpProficiency(clustering, levels),
    skillModel: proposeSkills(clustering, levels[revised], findings[revised], clusters),
    factors: listFactors(clustering.items),
    notes: [...noteLimits(clustering, agreements), ...notes],
  };
}
