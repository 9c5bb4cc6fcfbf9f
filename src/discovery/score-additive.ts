// BDeu fits every interaction of a category's causes, and so misses edges where causes simply add up. The mixed
// BIC has the opposite fault. Their values are on different scales, so a third measure chooses between their graphs.
import { categoriesOf, expandColumn } from "../independence/blocks.ts";
import type { Sample } from "../independence/sample.ts";
import { gather, rowsWhere } from "../numeric/grouping.ts";
import { fitLogistic } from "../numeric/logistic.ts";
import { covarianceOfSample } from "./bic-score.ts";
import type { PreparedScore } from "./score.ts";
import { type Penalties, scoreOfCovariance } from "./score-covariance.ts";
import { levelCountsOf, steadyRareLevels } from "./score-rare-levels.ts";

/** Past these, the second search and its regressions would take far longer than the first. */
const MOST_ROWS = 20_000;
const MOST_LEVELS = 500;
/** Keeps slopes finite where a level is predicted perfectly. */
const RIDGE = 0.01;

/** The BIC of a category in which its parents add up: one logistic regression for each level, against the later ones. */
function additiveBic({ columns, names, rows }: Sample, node: number, parents: readonly number[]): number {
  const { codes, levels } = categoriesOf(columns[node], names[node]);
  const dummies = parents.flatMap((parent) => expandColumn(columns[parent], names[parent]));
  let score = 0;
  for (let level = 0; level < levels.length - 1; level++) {
    const kept = rowsWhere(rows, (row) => codes[row] >= level);
    const { logLikelihood } = fitLogistic(
      dummies.map((dummy) => gather(dummy, kept)),
      Float64Array.from(kept, (row) => Number(codes[row] === level)),
      { ridge: RIDGE },
    );
    score += logLikelihood - ((dummies.length + 1) * Math.log(rows)) / 2;
  }
  return score;
}

/** The mixed BIC as a rival to BDeu. A DAG is judged with each variable in the better of its two forms. */
export function additiveRival(
  sample: Sample,
  bdeu: PreparedScore,
  penalties: Penalties,
): PreparedScore["rival"] {
  const levels = sample.columns.map(
    (column, index) => categoriesOf(column, sample.names[index]).levels.length,
  );
  if (sample.rows > MOST_ROWS || levels.reduce((total, count) => total + count) > MOST_LEVELS)
    return undefined;
  const input = covarianceOfSample(sample);
  const indexed = scoreOfCovariance(
    { ...input, covariance: steadyRareLevels(input, levelCountsOf(sample)) },
    penalties,
  );
  const judgeFamily = (node: number, parents: readonly number[]) =>
    Math.max(
      bdeu.indexed.local(node, parents),
      parents.length > 1
        ? additiveBic(sample, node, parents) - penalties.edgePenalty * parents.length
        : -Infinity,
    );
  return { score: { ...bdeu, method: "bic", indexed }, judgeFamily };
}
