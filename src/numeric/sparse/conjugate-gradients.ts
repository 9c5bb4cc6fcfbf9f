import { dot } from "../summary.ts";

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

/** Preconditioned conjugate gradients from zero, for a positive semidefinite matrix. */
export function solveIteratively(
  { multiply, precondition, reduction, maxIterations }: IterativeSystem,
  target: Float64Array,
  solution: Float64Array,
): void {
  const size = solution.length;
  const residual = target.slice();
  const direction = new Float64Array(size);
  const image = new Float64Array(size);
  precondition(residual, direction);
  let norm = dot(residual, direction);
  const goal = reduction * norm;
  solution.fill(0);
  for (let iteration = 0; iteration < maxIterations && norm > goal; iteration++) {
    multiply(direction, image);
    const length = norm / dot(direction, image);
    if (!(length > 0 && length < Infinity)) return;
    for (let j = 0; j < size; j++) {
      solution[j] += length * direction[j];
      residual[j] -= length * image[j];
    }
    precondition(residual, image);
    const previous = norm;
    norm = dot(residual, image);
    for (let j = 0; j < size; j++) direction[j] = image[j] + (norm / previous) * direction[j];
  }
}
