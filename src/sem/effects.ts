// Direct, indirect and total effects: A, (I - A)⁻¹ - I - A, and (I - A)⁻¹ - I (Bollen 1987).
import { reachFrom } from "../graph/links.ts";
import type { Variances } from "./estimates.ts";
import { finiteOrNull, inferAll, type Quantity, type Uncertainty } from "./inference.ts";
import { reachOf, type Structure, setParameters } from "./structure.ts";
import type { SemEffect } from "./types.ts";

interface Pair {
  readonly from: string;
  readonly to: string;
  readonly source: number;
  readonly target: number;
  /** Whether some path has more than one step. */
  readonly isMediated: boolean;
}

function connectedPairs({ positions, arrows, total }: Structure): Pair[] {
  const children: number[][] = Array.from({ length: total }, () => []);
  for (const { source, target } of arrows) children[source].push(target);
  return [...positions].flatMap(([from, source]) => {
    const isDistant = reachFrom(
      children,
      children[source].flatMap((child) => children[child]),
    );
    return [...positions]
      .filter(([, target]) => target !== source && (isDistant[target] || children[source].includes(target)))
      .map(([to, target]) => ({ from, to, source, target, isMediated: isDistant[target] === 1 }));
  });
}

/** Each pair's direct, indirect and total effect in turn. */
function effectValues(structure: Structure, pairs: readonly Pair[]): number[] {
  const { paths, total } = structure;
  const reach = reachOf(structure);
  return pairs.flatMap(({ source, target, isMediated }) => {
    const [direct, whole] = [paths[target * total + source], reach[target * total + source]];
    return isMediated ? [direct, whole - direct, whole] : [direct, 0, direct];
  });
}

function effectGradients(
  { arrows, total }: Structure,
  reach: Float64Array,
  pair: Pair,
): Quantity["gradient"][] {
  const [direct, indirect, whole]: [number, number][][] = [[], [], []];
  for (const { target, source, row } of arrows) {
    const slope = row.free ? reach[pair.target * total + target] * reach[source * total + pair.source] : 0;
    if (slope === 0) continue;
    const isDirect = target === pair.target && source === pair.source;
    if (isDirect) direct.push([row.parameter, 1]);
    if (pair.isMediated) indirect.push([row.parameter, slope - Number(isDirect)]);
    whole.push([row.parameter, slope]);
  }
  return [direct, indirect, whole];
}

export function listEffects(
  structure: Structure,
  parameters: Float64Array,
  uncertainty: Uncertainty,
  { total }: Variances,
  group: string | null,
): SemEffect[] {
  const pairs = connectedPairs(structure);
  const values = effectValues(structure, pairs);
  const reach = reachOf(structure);
  const quantities = pairs.flatMap((pair, index) =>
    effectGradients(structure, reach, pair).map((gradient, part) => {
      const estimate = values[3 * index + part];
      return {
        estimate,
        standardized: finiteOrNull(
          (estimate * Math.sqrt(total[pair.source])) / Math.sqrt(total[pair.target]),
        ),
        gradient,
      };
    }),
  );
  const estimates = inferAll(quantities, uncertainty, (draw) => {
    setParameters(structure, draw);
    return effectValues(structure, pairs);
  });
  setParameters(structure, parameters);
  return pairs.map(({ from, to }, index) => {
    const [direct, indirect, whole] = estimates.slice(3 * index, 3 * index + 3);
    return { from, to, group, direct, indirect, total: whole };
  });
}
