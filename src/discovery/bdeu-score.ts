import { CausalError } from "../core/error.ts";
import { checkChoice, checkNumber, checkOptions } from "../core/options.ts";
import { categoriesOf } from "../independence/blocks.ts";
import type { Sample } from "../independence/sample.ts";
import { isMoments } from "../table/moments.ts";
import type { Data } from "../table/types.ts";
import { type DataScore, type PreparedDataScore, publishScore } from "./score.ts";
import { DiscreteScore } from "./score-discrete.ts";
import { checkLevelCount, readScoredSample } from "./score-sample.ts";

export interface BdeuScoreOptions {
  /** The prior's equivalent sample size. Default 1. */
  readonly sampleSize?: number;
  /** Subtracted for each edge: the log odds against it before seeing the data. Default 0. */
  readonly edgePenalty?: number;
  /** The columns to use. Default: all. */
  readonly columns?: readonly string[];
  /** `"drop"` leaves out incomplete rows. Default `"error"`. */
  readonly missing?: "error" | "drop";
}

export function prepareBdeu(sample: Sample, sampleSize: number, edgePenalty: number): PreparedDataScore {
  const { names, nodes, rows, notes } = sample;
  const labels = sample.columns.map((column, index) => categoriesOf(column, names[index]));
  const levels = labels.map((column) => column.levels.length);
  for (const [index, name] of names.entries()) checkLevelCount(name, levels[index], rows);
  const indexed = new DiscreteScore({
    codes: labels.map(({ codes }) => codes),
    levels,
    sampleSize,
    edgePenalty,
  });
  return { method: "bdeu", names, nodes, indexed, rows, notes };
}

/**
 * The BDeu score: the log marginal likelihood of a network of categories under a uniform Dirichlet prior.
 * Every column is read as categories, with the levels that occur: at most 100, and at most half the rows.
 *
 * @see Heckerman, Geiger and Chickering (1995), "Learning Bayesian networks", Machine Learning 20, 197–243.
 */
export function bdeuScore(data: Data, options: BdeuScoreOptions = {}): DataScore {
  checkOptions("bdeuScore", options, ["sampleSize", "edgePenalty", "columns", "missing"]);
  const sampleSize = checkNumber("sampleSize", options.sampleSize ?? 1, { atLeast: 1e-6, atMost: 1e6 });
  const edgePenalty = checkNumber("edgePenalty", options.edgePenalty ?? 0, { atLeast: 0, atMost: 1e6 });
  checkChoice("missing", options.missing ?? "error", ["error", "drop"]);
  if (isMoments(data))
    throw new CausalError("wrong-type", "bdeuScore needs rows of categories, not moments. Use bicScore.");
  return publishScore(prepareBdeu(readScoredSample(data, options), sampleSize, edgePenalty));
}
