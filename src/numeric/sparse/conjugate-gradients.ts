// Preconditioned conjugate gradients for a positive semidefinite matrix, on one vector or on several side by side.

/** Writes a matrix times `vector` to `out`. */
export type LinearMap = (vector: Float64Array, out: Float64Array) => void;

export interface IterativeSystem {
  readonly multiply: LinearMap;
  /** A rough inverse. An unknown for which it always gives zero stays at zero. */
  readonly precondition: LinearMap;
  /** How far the squared residual must fall. */
  readonly reduction: number;
  readonly maxIterations: number;
}

/** What a Newton step needs. */
export const NEWTON_ACCURACY = { reduction: 1e-5, maxIterations: 500 } as const;

/** A system whose vectors come in blocks of several lanes, wherever those are kept. */
export interface LaneSystem<Block> {
  multiply(x: Block, out: Block): void;
  precondition(x: Block, out: Block): void;
  /** A product for each lane. */
  dots(a: Block, b: Block): Float64Array;
  /** out = a + scales × b, with a scale for each lane. */
  combine(a: Block, scales: Float64Array, b: Block, out: Block): void;
}

/** `dots` and `combine` for arrays in which the lanes' values of one unknown lie side by side. */
export const interleaved = (lanes: number): Pick<LaneSystem<Float64Array>, "dots" | "combine"> => ({
  dots(a, b) {
    const totals = new Float64Array(lanes);
    for (let lane = 0; lane < lanes; lane++) {
      let total = 0;
      for (let at = lane; at < a.length; at += lanes) total += a[at] * b[at];
      totals[lane] = total;
    }
    return totals;
  },
  combine(a, scales, b, out) {
    for (let lane = 0; lane < lanes; lane++) {
      const scale = scales[lane];
      for (let at = lane; at < a.length; at += lanes) out[at] = a[at] + scale * b[at];
    }
  },
});

/**
 * Adds to `solution` what the system makes of `residual`, which is used up. A lane rests once it has met its goal, or
 * meets a direction without curvature.
 * @param goalOf - The squared residual that a lane must reach, from the one with which it starts.
 * @returns Whether every lane came to rest.
 */
export function solveByLanes<Block>(
  { multiply, precondition, dots, combine }: LaneSystem<Block>,
  { solution, residual, direction, image }: Record<"solution" | "residual" | "direction" | "image", Block>,
  goalOf: (norm: number, lane: number) => number,
  maxIterations: number,
): boolean {
  precondition(residual, direction);
  let norms = dots(residual, direction);
  const goals = norms.map(goalOf);
  const isActive = (norm: number, lane: number) => norm > goals[lane];
  for (let iteration = 0; iteration < maxIterations && norms.some(isActive); iteration++) {
    multiply(direction, image);
    const lengths = dots(direction, image);
    for (let lane = 0; lane < lengths.length; lane++) {
      const length = norms[lane] / lengths[lane];
      if (!(isActive(norms[lane], lane) && length > 0 && length < Infinity)) goals[lane] = Infinity;
      lengths[lane] = goals[lane] < Infinity ? length : 0;
    }
    combine(solution, lengths, direction, solution);
    combine(
      residual,
      lengths.map((length) => -length),
      image,
      residual,
    );
    precondition(residual, image);
    const previous = norms;
    norms = dots(residual, image);
    combine(
      image,
      norms.map((norm, lane) => norm / previous[lane] || 0),
      direction,
      direction,
    );
  }
  return !norms.some(isActive);
}

/** Solves for one vector, from zero. */
export function solveIteratively(
  { multiply, precondition, reduction, maxIterations }: IterativeSystem,
  target: Float64Array,
  solution: Float64Array,
): void {
  const [direction, image] = [0, 1].map(() => new Float64Array(solution.length));
  const blocks = { residual: target.slice(), solution: solution.fill(0), direction, image };
  solveByLanes(
    { multiply, precondition, ...interleaved(1) },
    blocks,
    (norm) => reduction * norm,
    maxIterations,
  );
}
