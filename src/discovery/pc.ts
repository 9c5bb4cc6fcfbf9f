import { checkOptions } from "../core/options.ts";
import { chooseEngine, type TestInput } from "../independence/choose.ts";
import { judgeTriples } from "./constraint-colliders.ts";
import { type ConstraintResult, describeSearch } from "./constraint-result.ts";
import {
  CONSTRAINT_KEYS,
  type ColliderRule,
  type ConstraintOptions,
  checkColliderRule,
  readSettings,
  startSearch,
} from "./constraint-search.ts";
import { findSkeleton } from "./constraint-skeleton.ts";
import { orientPattern } from "./pc-orient.ts";

export interface PcOptions extends ConstraintOptions {
  /**
   * When a - b - c is a collider. `"sepset"`: b is not in the set that removed the edge between a and c.
   * The others retest every subset of either end's neighbors, and ask that b be in no separating set
   * (`"conservative"`), in under half (`"majority"`), or not in the one with the largest p-value (`"maxP"`).
   * Default `"majority"`, which measures the most accurate.
   */
  readonly colliders?: ColliderRule;
}

export interface PcResult extends ConstraintResult {
  readonly kind: "pcSearch";
}

/**
 * Finds the class of DAGs that fits the data's independences, assuming no hidden common causes.
 * The result does not depend on the order of rows or columns, and never has a directed cycle.
 *
 * @param input - Data, moments or a test. Data gets Fisher's z for numbers, G² for categories, or else the mixed test.
 * @example
 * pc(students, { knowledge: { tiers: [["prior"], ["posts", "logins"], ["exam"]] } }).graph;
 * @see Spirtes, Glymour and Scheines (2000), "Causation, prediction, and search", section 5.4.2.
 */
export function pc(input: TestInput, options: PcOptions = {}): PcResult {
  checkOptions("pc", options, [...CONSTRAINT_KEYS, "colliders"]);
  const settings = readSettings(options);
  const rule = checkColliderRule(options.colliders ?? "majority");
  const search = startSearch(chooseEngine(input, options), settings, options.knowledge);
  const skeleton = findSkeleton(search);
  const orientation = orientPattern(skeleton.graph, search.knowledge, (triples) =>
    judgeTriples(search, skeleton, triples, rule),
  );
  const result = describeSearch(search, skeleton, orientation, rule);
  const unsettled = result.conflicts.length + result.ambiguous.length > 0;
  return { kind: "pcSearch", ...result, graph: { ...result.graph, ...(unsettled && { unsettled }) } };
}
