/**
 * Regresses a few columns of a correlation matrix out of all of them, one at a time.
 * A search asks about sets that differ little, so the steps that the last set shares with the next are kept.
 */
export class Sweep {
  /** One row per swept column: the part of every column that it explains, beyond those before it. */
  loadings = new Float64Array(0);
  /** Row d holds every column's residual variance after d steps. */
  residuals: Float64Array;
  private readonly correlation: Float64Array;
  private readonly width: number;
  private readonly swept: Int32Array;
  private depth = 0;
  private readonly isWanted: Uint8Array;

  constructor(correlation: Float64Array, width: number) {
    this.correlation = correlation;
    this.width = width;
    this.residuals = new Float64Array(width).fill(1);
    this.swept = new Int32Array(width);
    this.isWanted = new Uint8Array(width);
  }

  /** Sweeps out the first `leading` of the columns in any order, and then the rest up to `count`. */
  run(columns: Int32Array, leading: number, count: number): void {
    const { isWanted, swept } = this;
    this.reserve(count);
    for (let i = 0; i < leading; i++) isWanted[columns[i]] = 1;
    let kept = 0;
    while (kept < this.depth && isWanted[swept[kept]] === 1) isWanted[swept[kept++]] = 0;
    this.depth = kept;
    for (let i = 0; i < count; i++) {
      if (i >= leading || isWanted[columns[i]] === 1) this.push(columns[i]);
      isWanted[columns[i]] = 0;
    }
  }

  private reserve(count: number): void {
    if (this.loadings.length >= count * this.width) return;
    this.loadings = new Float64Array(2 * count * this.width);
    this.residuals = new Float64Array((2 * count + 1) * this.width).fill(1, 0, this.width);
    this.depth = 0;
  }

  private push(column: number): void {
    const { correlation, loadings, residuals, width } = this;
    const row = this.depth * width;
    const source = column * width;
    for (let j = 0; j < width; j++) loadings[row + j] = correlation[source + j];
    let first = 0;
    // Several earlier rows at a time cut the traffic on this one.
    for (; first + 2 * width < row; first += 3 * width) {
      const second = first + width;
      const third = second + width;
      const a = loadings[first + column];
      const b = loadings[second + column];
      const c = loadings[third + column];
      for (let j = 0; j < width; j++)
        loadings[row + j] -= a * loadings[first + j] + b * loadings[second + j] + c * loadings[third + j];
    }
    for (; first < row; first += width) {
      const a = loadings[first + column];
      for (let j = 0; j < width; j++) loadings[row + j] -= a * loadings[first + j];
    }
    const scale = 1 / Math.sqrt(residuals[row + column]);
    for (let j = 0; j < width; j++) {
      const loading = scale * loadings[row + j];
      loadings[row + j] = loading;
      residuals[row + width + j] = residuals[row + j] - loading * loading;
    }
    this.swept[this.depth++] = column;
  }
}
