// The parameters that lavaan's sem(), cfa() and growth() add to a model, in the same order.
import type { Roles } from "./roles.ts";
import type { Settings } from "./settings.ts";
import type { Operator, Relation, Specification } from "./syntax.ts";

/** What the defaults depend on, beyond the model text. */
export interface Design {
  readonly specification: Specification;
  readonly roles: Roles;
  readonly settings: Settings;
  readonly groups: number;
  readonly hasMeans: boolean;
  readonly fixedX: boolean;
  /** The number of thresholds of each ordered variable. */
  readonly thresholds: ReadonlyMap<string, number>;
  /** The dummies of each categorical column. */
  readonly families: readonly (readonly string[])[];
}

interface Default extends Relation {
  /** Null for a free parameter. */
  readonly fixed: number | null;
  readonly exogenous: boolean;
}

function row(
  lhs: string,
  op: Operator,
  rhs: string,
  fixed: number | null = null,
  exogenous = false,
): Default {
  return { lhs, op, rhs, fixed: exogenous ? 0 : fixed, exogenous };
}

/** Every covariance among the names; `offset` 0 includes the variances. */
function pairs(names: readonly string[], offset: number, fixed: number | null, exogenous = false): Default[] {
  return names.flatMap((lhs, i) =>
    names.slice(i + offset).map((rhs) => row(lhs, "~~", rhs, fixed, exogenous)),
  );
}

const isReleased = ({ settings }: Design, group: number, kind: Settings["groupEqual"][number]) =>
  group > 0 && settings.groupEqual.includes(kind);

/** An indicator that alone measures a factor, and measures nothing else, is taken to be free of error. */
function soleIndicators({ terms }: Specification): Set<string> {
  const loadings = terms.filter(({ op }) => op === "=~");
  const isAlone = (side: "lhs" | "rhs", name: string) =>
    loadings.filter((term) => term[side] === name).length === 1;
  return new Set(
    loadings.filter(({ lhs, rhs }) => isAlone("lhs", lhs) && isAlone("rhs", rhs)).map(({ rhs }) => rhs),
  );
}

function variances(design: Design, group: number, modeled: readonly string[]): Default[] {
  const sole = soleIndicators(design.specification);
  const isScaleCarried = isReleased(design, group, "loadings") && !isReleased(design, group, "lv.variances");
  const observedValue = (name: string) => (design.thresholds.has(name) ? 1 : sole.has(name) ? 0 : null);
  return [
    ...modeled.map((name) => row(name, "~~", name, observedValue(name))),
    ...design.roles.latent.map((name) =>
      row(name, "~~", name, design.settings.stdLv && !isScaleCarried ? 1 : null),
    ),
  ];
}

function covariances({ specification, roles, settings, families }: Design): Default[] {
  const { observed, latent, predictors, indicators, outcomes, causes } = roles;
  const dummies = families
    .filter(([first]) => !predictors.includes(first))
    .flatMap((names) => pairs(names, 1, null));
  if (specification.graph) return dummies;
  const rootFactors = latent.filter((name) => !indicators.has(name) && !outcomes.has(name));
  const isSink = (name: string) => outcomes.has(name) && !causes.has(name) && !indicators.has(name);
  const sinks = pairs([...latent, ...observed].filter(isSink), 1, null).map((pair) =>
    settings.orthogonal && latent.includes(pair.rhs) ? { ...pair, fixed: 0 } : pair,
  );
  return [...pairs(rootFactors, 1, settings.orthogonal ? 0 : null), ...sinks, ...dummies];
}

function intercepts(design: Design, group: number, modeled: readonly string[]): Default[] {
  const { roles, settings, thresholds, fixedX } = design;
  const isOrderedFree = isReleased(design, group, "thresholds") && !isReleased(design, group, "intercepts");
  const isFree = (name: string) => !settings.growth && (!thresholds.has(name) || isOrderedFree);
  const areMeansFree =
    settings.growth || (isReleased(design, group, "intercepts") && !isReleased(design, group, "means"));
  return [
    ...modeled.map((name) => row(name, "~1", "", isFree(name) ? null : 0)),
    ...roles.predictors.map((name) => row(name, "~1", "", null, fixedX)),
    ...roles.latent.map((name) => row(name, "~1", "", areMeansFree ? null : 0)),
  ];
}

/** One group's default parameters, including those that the model text replaces. */
export function defaultParameters(design: Design, group: number): Default[] {
  const { observed, predictors } = design.roles;
  const modeled = observed.slice(0, observed.length - predictors.length);
  const ordered = [...design.thresholds];
  const areScalesFree = isReleased(design, group, "thresholds");
  return [
    ...ordered.flatMap(([name, count]) =>
      Array.from({ length: count }, (_, k) => row(name, "|", `t${k + 1}`)),
    ),
    ...variances(design, group, modeled),
    ...covariances(design),
    ...pairs(predictors, 0, null, design.fixedX),
    ...ordered.map(([name, count]) => row(name, "~*~", name, areScalesFree && count > 1 ? null : 1)),
    ...(design.hasMeans ? intercepts(design, group, modeled) : []),
  ];
}
