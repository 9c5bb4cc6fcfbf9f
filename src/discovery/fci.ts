import { checkOptions } from "../core/options.ts";
import { orientPag } from "../graph/pag-orient.ts";
import { type Triple, unshieldedTriples } from "../graph/triples.ts";
import { chooseEngine, type TestInput } from "../independence/choose.ts";
import { judgeTriples } from "./constraint-colliders.ts";
import { type ConstraintResult, describeSearch, type Orientation } from "./constraint-result.ts";
import {
  CONSTRAINT_KEYS,
  type ColliderRule,
  type ConstraintOptions,
  type ConstraintSearch,
  checkColliderRule,
  readSettings,
  startSearch,
} from "./constraint-search.ts";
import { findSkeleton, type Skeleton } from "./constraint-skeleton.ts";
import { removeByPossibleDSep } from "./fci-possible-dsep.ts";

export interface FciOptions extends ConstraintOptions {
  /** As in `pc`. Default `"sepset"`, the rule of FCI as published. */
  readonly colliders?: ColliderRule;
}

export interface FciResult extends ConstraintResult {
  readonly kind: "fciSearch";
}

function orientSkeleton(search: ConstraintSearch, skeleton: Skeleton, rule: ColliderRule): Orientation {
  const { graph } = skeleton;
  const known = new Map<number, boolean | undefined>();
  const keyOf = ([a, middle, c]: Triple) => search.pairKey(a, c) * graph.size + middle;
  const judge = (triples: readonly Triple[]) => {
    for (const { triple, isCollider } of judgeTriples(search, skeleton, triples, rule))
      known.set(keyOf(triple), isCollider);
  };
  judge(unshieldedTriples(graph));
  const { ambiguous, conflicts } = orientPag(graph, {
    knowledge: search.knowledge,
    isCollider(...triple) {
      if (!known.has(keyOf(triple))) judge([triple]);
      return known.get(keyOf(triple));
    },
  });
  const isRequired = ([a, b]: readonly number[]) => search.isRequired(a, b);
  return {
    ambiguous,
    conflicts: conflicts.map((nodes) => ({ type: isRequired(nodes) ? "knowledge" : "direction", nodes })),
  };
}

/**
 * Finds a partial ancestral graph, which allows for hidden common causes. It runs the adjacency search of `pc`,
 * the Possible-D-Sep step, and Zhang's rules R0-R4 and R8-R10; it assumes no selection bias.
 *
 * @param input - Data, moments or a test, as in `pc`.
 * @see Zhang (2008), "On the completeness of orientation rules for causal discovery in the presence of latent
 * confounders and selection bias".
 */
export function fci(input: TestInput, options: FciOptions = {}): FciResult {
  checkOptions("fci", options, [...CONSTRAINT_KEYS, "colliders"]);
  const settings = readSettings(options);
  const rule = checkColliderRule(options.colliders ?? "sepset");
  const search = startSearch(chooseEngine(input, options), settings, options.knowledge);
  const skeleton = findSkeleton(search);
  removeByPossibleDSep(search, skeleton);
  const orientation = orientSkeleton(search, skeleton, rule);
  return { kind: "fciSearch", ...describeSearch(search, skeleton, orientation, rule) };
}
