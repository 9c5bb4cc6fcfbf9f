// Averages of cells, in which each treated unit counts once for each of its cells, and their errors.

import { type Inference, infer } from "../../../model/inference.ts";
import { unitSums } from "../../../model/units.ts";
import { addScaled } from "../../../numeric/linalg/matrix.ts";
import { dot, mean } from "../../../numeric/summary.ts";
import { differenceDf } from "../sides.ts";
import type { Cell } from "./cells.ts";
import type { Panel } from "./panel.ts";

/** Sums over cells, each weighted by its treated units. The arrays are by unit. */
export interface Tally {
  weight: number;
  estimate: number;
  /** Periods from the base. */
  elapsed: number;
  spread: number;
  /** A unit's weight as one of the treated, and as a control. */
  readonly asTreated: Float64Array;
  readonly asControl: Float64Array;
  /** Its own effect, as one of the treated. */
  readonly effects: Float64Array;
  /** Its share of the error as a control, and what the correction for few controls adds to that. */
  readonly influences: Float64Array;
  readonly widening: Float64Array;
}

/** An estimate, with what its error is made of. The arrays are by cluster, and still to be divided by `weight`. */
export interface Average {
  readonly weight: number;
  readonly estimate: number;
  readonly influences: Float64Array;
  readonly widened: Float64Array;
  readonly asTreated: Float64Array;
  readonly asControl: Float64Array;
}

const TOTALS = ["weight", "estimate", "elapsed", "spread"] as const;
const BY_UNIT = ["asTreated", "asControl", "effects", "influences", "widening"] as const;
const BY_CLUSTER = ["influences", "widened", "asTreated", "asControl"] as const;
const WHOLE_SHARE = 1 - 1e-9;

export function createTally({ starts }: Panel): Tally {
  const [asTreated, asControl, effects, influences, widening] = BY_UNIT.map(
    () => new Float64Array(starts.length),
  );
  return {
    weight: 0,
    estimate: 0,
    elapsed: 0,
    spread: 0,
    asTreated,
    asControl,
    effects,
    influences,
    widening,
  };
}

export function addCell(
  tally: Tally,
  { comparison, estimate, influences, widening, spread }: Cell,
  elapsed: number,
): void {
  const { members, size, weights, extrapolation } = comparison;
  tally.weight += size;
  tally.estimate += size * estimate;
  tally.elapsed += size * elapsed;
  tally.spread += size * spread;
  const { asTreated, asControl, effects, influences: ofControls } = tally;
  for (let i = 0; i < size; i++) {
    asTreated[members[i]]++;
    effects[members[i]] += estimate + size * influences[i];
  }
  for (let i = 0; i < weights.length; i++) {
    const unit = members[size + i];
    asControl[unit] += size * Math.abs(weights[i] + extrapolation[i]);
    ofControls[unit] += size * influences[size + i];
  }
  if (widening)
    for (let i = 0; i < widening.length; i++) tally.widening[members[size + i]] += size * widening[i];
}

export function mergeTallies(
  panel: Panel,
  tallies: readonly Tally[],
  factorOf = (_index: number) => 1,
): Tally {
  const merged = createTally(panel);
  for (const [index, tally] of tallies.entries()) {
    for (const name of TOTALS) merged[name] += factorOf(index) * tally[name];
    for (const name of BY_UNIT) addScaled(merged[name], tally[name], factorOf(index));
  }
  return merged;
}

const sumByCluster = ({ clusterOf, clusters }: Panel, values: Float64Array): Float64Array =>
  clusterOf ? unitSums({ count: clusters, unitOfRow: clusterOf }, values) : values;

/**
 * A treated unit's influence is its own effect about the average, which also allows for the cohorts' sizes being
 * estimated. It loses the unit's share of that average, and is widened for that as in HC2.
 */
export function averageOf(panel: Panel, tally: Tally): Average {
  const { weight } = tally;
  const estimate = tally.estimate / weight;
  const [asTreated, asControl, effects, ...ofControls] = BY_UNIT.map((name) =>
    sumByCluster(panel, tally[name]),
  );
  const influences = ofControls[0].slice();
  const widened = addScaled(ofControls[1].slice(), influences, 1);
  for (let g = 0; g < effects.length; g++) {
    if (asTreated[g] === 0) continue;
    const share = asTreated[g] / weight;
    const own = effects[g] - asTreated[g] * estimate;
    influences[g] += own;
    widened[g] += share < WHOLE_SHARE ? own / Math.sqrt(1 - share) : tally.spread;
  }
  return { weight, estimate, influences, widened, asTreated, asControl };
}

/** The plain mean. */
export function meanOfAverages(averages: readonly Average[]): Average {
  const [influences, widened, asTreated, asControl] = BY_CLUSTER.map((name) =>
    averages.reduce<Float64Array>(
      (total, own) => addScaled(total, own[name], 1 / own.weight),
      new Float64Array(averages[0][name].length),
    ),
  );
  const estimate = mean(averages.map((own) => own.estimate));
  return { weight: averages.length, estimate, influences, widened, asTreated, asControl };
}

export function inferAverage({
  weight,
  estimate,
  influences,
  widened,
  asTreated,
  asControl,
}: Average): Inference {
  const se = Math.sqrt(dot(influences, influences)) / weight;
  const intervalSe = Math.max(se, Math.sqrt(dot(widened, widened)) / weight);
  return infer(estimate, { se, intervalSe, df: differenceDf([asTreated, asControl]) });
}
