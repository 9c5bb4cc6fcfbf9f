// Background knowledge: tiers, and required and forbidden edges.

import { CausalError, type ErrorCode } from "../core/error.ts";
import {
  aNameList,
  andThen,
  anObject,
  arrayOf,
  aText,
  checkValue,
  either,
  optional,
  optionsWith,
  orNothing,
} from "../core/schema.ts";
import { quote } from "../core/wording.ts";
import { nodeFinder } from "./graph.ts";
import { describeCycle, sortTopologically } from "./links.ts";
import type { Pair } from "./marks.ts";

/** What is known before a search. */
export interface Knowledge {
  /** Groups of variables in time order: none causes one in an earlier group. Unlisted variables are free. */
  readonly tiers?: readonly (readonly string[])[];
  /** `[cause, effect]` edges that the graph must have. */
  readonly required?: readonly (readonly [string, string])[];
  /** `[cause, effect]` edges that it must not have. The reverse edge stays possible. */
  readonly forbidden?: readonly (readonly [string, string])[];
}

function aKnowledge() {
  const pair = either("a [cause, effect] pair of names", arrayOf(aText(), 2));
  const [tiers, required, forbidden] = [aNameList(), pair, pair].map((item) => orNothing(arrayOf(item)));
  return optionsWith({ tiers, required, forbidden });
}

/** A lone tier orders nothing, and is most likely an order with its brackets misplaced. Tetrad's `1*` gives one, with forbidden edges. */
function checkTiersOrder({ tiers, forbidden }: Knowledge) {
  if (tiers?.length !== 1 || tiers[0].length < 2 || forbidden?.length) return anObject();
  const message =
    'knowledge.tiers has one tier, which rules nothing out. Give each time its own list, as in [["prior"], ["exam"]].';
  throw new CausalError("invalid-option", message);
}

export const knowledgeField = () => ({ knowledge: optional(aKnowledge()) });
/** Where nothing is added to the user's knowledge. */
export const wholeKnowledgeField = () => ({ knowledge: optional(andThen(aKnowledge(), checkTiersOrder)) });

/** Checked knowledge, by the index of each variable. */
export interface ResolvedKnowledge {
  readonly size: number;
  /** True when nothing is required or forbidden. */
  readonly isEmpty: boolean;
  /** Each variable's tier, or -1. */
  readonly tierOf: Int32Array;
  readonly required: readonly Pair[];
  /** Whether from --> to is required. */
  isRequired(from: number, to: number): boolean;
  /** Whether from --> to is ruled out: by name, by the tiers, or because its reverse is required. */
  isForbidden(from: number, to: number): boolean;
}

type Find = (name: string) => number;

function refuse(problem: string): never {
  throw new CausalError("contradictory-knowledge", problem);
}

function readTiers(tiers: NonNullable<Knowledge["tiers"]>, size: number, find: Find): Int32Array {
  const tierOf = new Int32Array(size).fill(-1);
  for (const [tier, members] of tiers.entries()) {
    for (const name of members) {
      const earlier = tierOf[find(name)];
      if (earlier >= 0 && earlier !== tier) {
        refuse(`${quote(name)} is in both tiers[${earlier}] and tiers[${tier}]. Keep it in one.`);
      }
      tierOf[find(name)] = tier;
    }
  }
  return tierOf;
}

/** Refuses required edges that form a cycle, or that lead back to an earlier tier, in one step or several. */
function checkRequiredPaths(required: readonly Pair[], tierOf: Int32Array, names: readonly string[]): void {
  const parents = names.map((): number[] => []);
  for (const [from, to] of required) parents[to].push(from);
  const order = sortTopologically(parents);
  if (order.length < names.length) {
    refuse(`The required edges form the cycle ${describeCycle(parents, order, names)}. Remove one of them.`);
  }
  const latestCause = [...names.keys()];
  for (const node of order) {
    for (const parent of parents[node]) {
      const cause = latestCause[parent];
      if (tierOf[cause] <= tierOf[latestCause[node]]) continue;
      if (tierOf[node] >= 0) {
        refuse(
          `${quote(names[cause])} is required to cause ${quote(names[node])}, which is in an earlier tier. Change the tiers or the required edges.`,
        );
      }
      latestCause[node] = cause;
    }
  }
}

/**
 * Checks knowledge against the variables of a search.
 * @param unknownCode - The code for a name that is not among `names`.
 */
export function resolveKnowledge(
  knowledge: Knowledge | undefined = {},
  names: readonly string[],
  unknownCode: ErrorCode = "unknown-column",
): ResolvedKnowledge {
  checkValue("knowledge", knowledge, aKnowledge());
  const size = names.length;
  const find = nodeFinder(names, "variable", unknownCode);
  const keysOf = (pairs: Knowledge["required"]) =>
    new Set(pairs?.map(([from, to]) => find(from) * size + find(to)));
  const tierOf = readTiers(knowledge.tiers ?? [], size, find);
  const requiredKeys = keysOf(knowledge.required);
  const forbiddenKeys = keysOf(knowledge.forbidden);
  const required = Array.from(requiredKeys, (key): Pair => [Math.floor(key / size), key % size]);
  for (const [from, to] of required) {
    if (!forbiddenKeys.has(from * size + to)) continue;
    refuse(`${quote(names[from])} --> ${quote(names[to])} is both required and forbidden. Keep one.`);
  }
  if (required.length > 0) checkRequiredPaths(required, tierOf, names);
  const hasPairs = requiredKeys.size + forbiddenKeys.size > 0;
  return {
    size,
    isEmpty: !hasPairs && tierOf.every((tier) => tier < 0),
    tierOf,
    required,
    isRequired: (from, to) => hasPairs && requiredKeys.has(from * size + to),
    isForbidden: (from, to) =>
      (tierOf[to] >= 0 && tierOf[from] > tierOf[to]) ||
      (hasPairs && (forbiddenKeys.has(from * size + to) || requiredKeys.has(to * size + from))),
  };
}

/** The knowledge on some of its variables, renumbered by their position in `variables`. */
export function restrictKnowledge(
  knowledge: ResolvedKnowledge,
  variables: readonly number[],
): ResolvedKnowledge {
  return {
    size: variables.length,
    isEmpty: knowledge.isEmpty,
    tierOf: Int32Array.from(variables, (variable) => knowledge.tierOf[variable]),
    get required() {
      return knowledge.required
        .map(([from, to]): Pair => [variables.indexOf(from), variables.indexOf(to)])
        .filter(([from, to]) => from >= 0 && to >= 0);
    },
    isRequired: (from, to) => knowledge.isRequired(variables[from], variables[to]),
    isForbidden: (from, to) => knowledge.isForbidden(variables[from], variables[to]),
  };
}

/** Reorders the variables that have a tier, among the places that they hold, so that tiers ascend. */
export function arrangeByTier(order: readonly number[], tierOf: Int32Array): number[] {
  const tiered = order.filter((node) => tierOf[node] >= 0).sort((a, b) => tierOf[a] - tierOf[b]);
  let next = 0;
  return order.map((node) => (tierOf[node] >= 0 ? tiered[next++] : node));
}
