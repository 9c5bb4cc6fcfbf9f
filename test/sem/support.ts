import { createRandom } from "../../src/core/random.ts";

/** The one parameter of a fit written as in lavaan, such as `"y~x"` or `"x~1"`. */
export function parameterOf(fit, text, group = null) {
  const found = fit.parameters.filter(
    (row) =>
      (row.group === group || row.op === ":=") &&
      (row.op === ":="
        ? row.lhs === text
        : row.lhs + row.op + row.rhs === text || (row.op === "~~" && row.rhs + row.op + row.lhs === text)),
  );
  if (found.length !== 1) throw new Error(`${found.length} parameters match ${text}`);
  return found[0];
}

export const noteCodes = (fit) => fit.notes.map(({ code }) => code);

/** Columns from a function that makes one row. */
export function simulate(rows, seed, makeRow) {
  const random = createRandom(seed);
  const made = Array.from({ length: rows }, (_, row) => makeRow(random, row));
  return Object.fromEntries(Object.keys(made[0]).map((name) => [name, made.map((row) => row[name])]));
}

export const mapColumns = (data, change) =>
  Object.fromEntries(Object.entries(data).map(([name, values]) => [name, change(values, name)]));

export function withGaps(data, names, share, seed = "gaps") {
  const { uniform } = createRandom(seed);
  return mapColumns(data, (values, name) =>
    names.includes(name) ? values.map((value) => (uniform() < share ? null : value)) : values,
  );
}

/**
 * A survey in 40 classes and two schools: factor f (a1 to a4, and as Likert items u1 to u4) causes factor g
 * (b1 to b3, and as right or wrong r1 to r3), x and z cause f, and t1 to t4 grow. Errors are skewed.
 */
export function simulateSurvey(rows = 600, seed = "survey") {
  const classEffects = simulate(40, `${seed} classes`, ({ normal }) => ({ f: normal(), x: normal() }));
  return simulate(rows, seed, ({ normal, uniform }, row) => {
    const room = row % 40;
    const isNorth = room < 17;
    const skewed = () => 0.6 * normal() - 0.5 * (1 + Math.log(1 - uniform()));
    const x = 2 + normal() + 0.5 * classEffects.x[room];
    const z = Number(uniform() < 0.4);
    const f = 0.4 * (x - 2) + 0.5 * z + 0.5 * classEffects.f[room] + 0.8 * normal() + (isNorth ? 0 : 0.3);
    const g = 0.5 * f + 0.8 * normal();
    const shared = 0.3 * normal();
    const a = [1, 0.8, 1.2, 0.7].map((loading, k) => 3 + loading * f + skewed() + (k % 2) * shared);
    const b = [1, 0.9, 0.6].map((loading) => 1 + loading * g + skewed());
    const [level, slope] = [10 + f + normal(), 1 + 0.2 * z + 0.4 * normal()];
    const named = (prefix, values) =>
      values.map((value, k) => [`${prefix}${k + 1}`, Number(value.toFixed(5))]);
    return Object.fromEntries([
      ["room", room],
      ["school", isNorth ? "south" : "north"],
      ["x", Number(x.toFixed(5))],
      ["z", z],
      ...named("a", a),
      ...named("b", b),
      ...named(
        "u",
        a.map((value) => 1 + [2.4, 3.2, 4.1].filter((cut) => value > cut).length),
      ),
      ...named(
        "r",
        b.map((value) => Number(value > 1.3)),
      ),
      ...named(
        "t",
        [0, 1, 2, 3].map((time) => level + time * slope + skewed()),
      ),
    ]);
  });
}
