// Rosters of many variables, with the true total effect of each behavior.

export const SHAPES = ["independent", "sparse", "chain", "trait", "background"];
const CAUSES = 5;

function createDraws(seed) {
  let state = 7919 * seed + 13;
  const uniform = () => {
    state = (48_271 * state) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  for (let skipped = 0; skipped < 5; skipped++) uniform();
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  return { uniform, normal };
}

/** Each variable's parents, as pairs of an earlier variable and its slope. */
function drawParents(shape, variables, first, uniform) {
  const drawEdge = (j) => [Math.floor(uniform() * j), (uniform() < 0.5 ? -1 : 1) * (0.3 + 0.4 * uniform())];
  return Array.from({ length: variables }, (_, j) => {
    if (j === 0) return [];
    if (shape === "sparse") return [drawEdge(j), drawEdge(j)].filter(() => uniform() < 0.6);
    if (shape === "chain") return [[j - 1, 0.5]];
    return shape === "background" && j >= first ? [[j - first, 0.3]] : [];
  });
}

/**
 * Five behaviors act on the outcome directly, each by `strength` standard deviations of its noise.
 * @param missing - The share of the variables' cells that are empty.
 * @param levels - Of a background category, if any.
 */
export function drawWideRoster({
  shape,
  variables,
  students = 2000,
  seed = 1,
  strength = 0.3,
  passFail = false,
  missing = 0,
  levels = 0,
}) {
  const { uniform, normal } = createDraws(seed);
  const names = Array.from({ length: variables }, (_, j) => `v${j}`);
  const first = shape === "background" ? variables - 10 : 0;
  const parents = drawParents(shape, variables, first, uniform);
  const causes = Array.from(
    { length: CAUSES },
    (_, k) => first + Math.floor(((k + 0.5) * (variables - first)) / CAUSES),
  );
  const direct = names.map((_, j) => (causes.includes(j) || (first > 0 && j === 0) ? strength : 0));
  const totals = [...direct];
  for (let j = variables - 1; j > 0; j--)
    for (const [parent, slope] of parents[j]) totals[parent] += slope * totals[j];
  const ofSchools = Array.from({ length: levels }, () => 0.4 * normal());

  const rows = Array.from({ length: students }, () => {
    const trait = shape === "trait" ? 0.8 * normal() : 0;
    const values = [];
    for (const own of parents)
      values.push(own.reduce((total, [j, slope]) => total + slope * values[j], trait + normal()));
    const school = Math.floor(levels * uniform());
    const score = values.reduce(
      (total, value, j) => total + direct[j] * value,
      trait + (ofSchools[school] ?? 0) + normal(),
    );
    return {
      ...Object.fromEntries(names.map((name, j) => [name, uniform() < missing ? null : values[j]])),
      ...(levels > 0 && { school: `s${school}` }),
      result: passFail ? Number(score > 0) : 60 + 10 * score,
    };
  });
  const behavior = names.slice(first);
  const background = [...names.slice(0, first), ...(levels > 0 ? ["school"] : [])];
  return {
    rows,
    options: { outcome: "result", behavior, background },
    causes: causes.map((j) => names[j]),
    /** In units of a numeric outcome. */
    effects: Object.fromEntries(behavior.map((name, j) => [name, 10 * totals[first + j]])),
  };
}

/** The direct causes that a study claims, and its claims of an effect that is none or has the other sign. */
export function judgeClaims(study, { causes, effects }) {
  const claims = study.effects.filter(({ supported }) => supported);
  return {
    found: claims.filter(({ variable }) => causes.includes(variable)).length,
    wrong: claims.filter(({ variable, estimate }) => !(estimate * effects[variable] > 0)).length,
  };
}
