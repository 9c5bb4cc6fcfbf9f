// Simulated schools, and mixed models computed the slow way, from the dense covariance of all rows.
import { CholeskyDecomposition, inverse, Matrix } from "ml-matrix";
import { createRandom } from "../../src/core/random.ts";

/** Uneven classes in schools, crossed with tutors. `slope` is the standard deviation of the schools' slopes. */
export function simulateSchools(
  seed,
  { schools = 8, classes = 3, size = 5, school = 0.8, room = 0.5, slope = 0.5, tutor = 0.6 } = {},
) {
  const random = createRandom(seed, "schools");
  const tutors = Array.from({ length: 7 }, () => tutor * random.normal());
  const rows = [];
  for (let s = 0; s < schools; s++) {
    const [level, tilt, funding] = [school * random.normal(), slope * random.normal(), random.normal()];
    for (let c = 0; c < classes; c++) {
      const own = room * random.normal();
      for (let left = 1 + random.below(2 * size - 1); left > 0; left--) {
        const [x, t] = [random.normal(), random.below(7)];
        const linear = 0.3 + (0.5 + tilt) * x + 0.2 * funding + level + own + tutors[t];
        let count = 0;
        for (let wait = -Math.log(random.uniform()); wait < Math.exp(linear / 2); count++)
          wait -= Math.log(random.uniform());
        rows.push({
          id: `pupil${rows.length}`,
          school: `school${s}`,
          room: `room${c}`,
          tutor: `tutor${t}`,
          track: "abc"[random.below(3)],
          x,
          funding,
          level,
          linear,
          y: linear + random.normal(),
          passed: Number(random.uniform() < 1 / (1 + Math.exp(-linear))),
          count,
        });
      }
    }
  }
  return rows;
}

const cellOf = (row, term) =>
  term === "(Intercept)" ? 1 : (row[term] ?? Number(term === `track${row.track}`));
const levelOf = (row, group) =>
  group
    .split(":")
    .map((column) => row[column])
    .join(":");
const logDeterminant = (matrix) =>
  2 *
  new CholeskyDecomposition(symmetric(matrix)).lowerTriangularMatrix
    .diag()
    .reduce((total, pivot) => total + Math.log(pivot), 0);
const symmetric = (matrix) => Matrix.add(matrix, matrix.transpose()).div(2);

export const fixedMatrix = (rows, { coefficients }) =>
  new Matrix(rows.map((row) => coefficients.map(({ term }) => cellOf(row, term))));

/** Z and the covariance G of its effects, which are those of the levels in `known`. */
export function randomMatrices(rows, { random }, known = rows) {
  const effects = random.flatMap((bracket) =>
    [...new Set(known.map((row) => levelOf(row, bracket.group)))].flatMap((level) =>
      bracket.terms.map((term, j) => ({ bracket, level, term, j })),
    ),
  );
  const Z = rows.map((row) =>
    effects.map(({ bracket, level, term }) =>
      levelOf(row, bracket.group) === level ? cellOf(row, term) : 0,
    ),
  );
  const G = effects.map((a) =>
    effects.map((b) => (a.bracket === b.bracket && a.level === b.level ? a.bracket.covariance[a.j][b.j] : 0)),
  );
  return { effects, Z: new Matrix(Z), G: new Matrix(G) };
}

/** Generalized least squares at a fit's variances. */
export function denseLinear(rows, fit) {
  const X = fixedMatrix(rows, fit);
  const { Z, G, effects } = randomMatrices(rows, fit);
  const V = Z.mmul(G).mmul(Z.transpose()).add(Matrix.eye(rows.length).mul(fit.residualVariance));
  const precision = inverse(V);
  const covariance = inverse(X.transpose().mmul(precision).mmul(X));
  const y = Matrix.columnVector(rows.map((row) => row.y));
  const hat = covariance.mmul(X.transpose()).mmul(precision);
  const P = Matrix.sub(precision, precision.mmul(X).mmul(hat));
  const isRestricted = fit.method === "reml";
  const deviance =
    logDeterminant(V) +
    y.transpose().mmul(P).mmul(y).get(0, 0) +
    (rows.length - (isRestricted ? X.columns : 0)) * Math.log(2 * Math.PI) -
    (isRestricted ? logDeterminant(covariance) : 0);
  const GZ = G.mmul(Z.transpose());
  return {
    logLikelihood: -deviance / 2,
    estimates: hat.mmul(y).getColumn(0),
    covariance,
    effects,
    modes: GZ.mmul(P).mmul(y).getColumn(0),
    /** Of the modes' errors, and between those and the coefficients'. */
    errors: () => ({
      own: Matrix.sub(G, GZ.mmul(P).mmul(GZ.transpose())),
      cross: hat.mmul(GZ.transpose()).mul(-1),
    }),
  };
}

/** Laplace's log-likelihood at a fit's coefficients and variances, which must not be singular. */
export function denseLaplace(rows, fit) {
  const { Z, G } = randomMatrices(rows, fit);
  const U = Z.mmul(new CholeskyDecomposition(symmetric(G)).lowerTriangularMatrix);
  const fixed = fixedMatrix(rows, fit).mmul(
    Matrix.columnVector(fit.coefficients.map(({ estimate }) => estimate)),
  );
  const outcome = rows.map((row) => row[fit.outcome]);
  const isLogistic = fit.family === "binomial";
  const u = Matrix.zeros(U.columns, 1);
  for (;;) {
    const means = U.mmul(u)
      .add(fixed)
      .getColumn(0)
      .map((linear) => (isLogistic ? 1 / (1 + Math.exp(-linear)) : Math.exp(linear)));
    const weighted = U.clone().mulColumnVector(means.map((mean) => (isLogistic ? mean * (1 - mean) : mean)));
    const A = U.transpose().mmul(weighted).add(Matrix.eye(U.columns));
    const step = inverse(A).mmul(
      U.transpose()
        .mmul(Matrix.columnVector(outcome.map((y, i) => y - means[i])))
        .sub(u),
    );
    u.add(step.clone().div(Math.max(1, step.norm() / 3)));
    if (step.norm() > 1e-11) continue;
    const logFactorial = (count) => (count < 2 ? 0 : Math.log(count) + logFactorial(count - 1));
    const terms = outcome.map((y, i) =>
      isLogistic
        ? Math.log(y ? means[i] : 1 - means[i])
        : y * Math.log(means[i]) - means[i] - logFactorial(y),
    );
    return terms.reduce((total, term) => total + term, 0) - (u.norm() ** 2 + logDeterminant(A)) / 2;
  }
}

/** Each variance, covariance and coefficient of a fit, as a function that copies a fit with that one moved. */
export function movesOf(fit) {
  const changes = fit.random.flatMap(({ terms }, r) =>
    terms.flatMap((_, i) =>
      terms.slice(0, i + 1).map((_, j) => ({ random }, by) => {
        random[r].covariance[i][j] += by;
        random[r].covariance[j][i] = random[r].covariance[i][j];
      }),
    ),
  );
  const others =
    fit.family === "gaussian"
      ? [(copy, by) => Object.assign(copy, { residualVariance: copy.residualVariance + by })]
      : fit.coefficients.map(
          (_, j) =>
            ({ coefficients }, by) =>
              Object.assign(coefficients[j], { estimate: coefficients[j].estimate + by }),
        );
  return [...changes, ...others].map((change) => (from, by) => {
    const copy = structuredClone(from);
    change(copy, by);
    return copy;
  });
}

/** The gradient of a log-likelihood and the inverse of its information, by central differences. */
export function differentiate(logLikelihood, fit, step = 1e-3) {
  const moves = movesOf(fit);
  const center = logLikelihood(fit);
  const ends = moves.map((move) => [step, -step].map((by) => logLikelihood(move(fit, by))));
  const curvatures = ends.map(([up, down]) => (2 * center - up - down) / step ** 2);
  const information = Matrix.diag(curvatures);
  for (const [i, one] of moves.entries()) {
    for (const [j, other] of moves.slice(0, i).entries()) {
      const [up, down] = [step, -step].map((by) => logLikelihood(other(one(fit, by), by)));
      const cross = ((2 * center - up - down) / step ** 2 - curvatures[i] - curvatures[j]) / 2;
      information.set(i, j, cross).set(j, i, cross);
    }
  }
  const gradient = Matrix.columnVector(ends.map(([up, down]) => (up - down) / (2 * step)));
  const covariance = inverse(information);
  return { covariance, gain: gradient.transpose().mmul(covariance).mmul(gradient).get(0, 0) / 2 };
}
