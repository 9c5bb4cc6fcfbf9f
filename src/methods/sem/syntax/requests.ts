// Refuses options and labels that would leave the model as it is without them.

import { CausalError } from "../../../core/error.ts";
import { quote } from "../../../core/wording.ts";
import type { Settings } from "../schema.ts";
import type { SemGroupEquality } from "../types.ts";
import { labelsIn } from "./expression.ts";
import { buildParameterTable, type Design, kindOf, type Row } from "./parameter-table.ts";
import { keyOf, parseModel, type Specification, spellRelation, type Term } from "./parse.ts";
import { refuseSyntax } from "./tokens.ts";

function refuse(message: string): never {
  throw new CausalError("invalid-option", message);
}

const isSameParameter = (a: Row, b: Row) => a.parameter === b.parameter && (a.free || a.value === b.value);

/** A label that nothing else uses may be a mistyped `equal()`, or R's `x*z` for an interaction. */
export function checkLabels(
  { terms, definitions, equalities }: Specification,
  isColumn: (name: string) => boolean,
): void {
  const uses = new Map<string, number>();
  const written = terms.flatMap(({ modifiers }) => modifiers.labels ?? []);
  const computed = [...definitions, ...equalities].flatMap(({ expression }) => labelsIn(expression));
  for (const label of [...written, ...computed]) uses.set(label, (uses.get(label) ?? 0) + 1);
  for (const { op, rhs, modifiers, labelForm, line } of terms) {
    for (const label of modifiers.labels ?? []) {
      if (label === "" || uses.get(label) !== 1) continue;
      if (labelForm === "equal" && !/[~|]/.test(label))
        refuseSyntax(line, `equal() names ${quote(label)}, which labels no other parameter`);
      if (labelForm !== "bare" || op !== "~" || !isColumn(label)) continue;
      const remedy = `For an interaction, add a column of their product. For a label, write label(${quote(label)})`;
      refuseSyntax(line, `the column ${quote(label)} would only label the slope of ${quote(rhs)}. ${remedy}`);
    }
  }
}

/** The parameters that `groupPartial` names. */
export function readExceptions({ groupPartial }: Settings): Term[] {
  return groupPartial.flatMap((entry) => {
    const { terms, definitions, equalities } = parseModel(entry);
    const isPlain = terms.every(({ modifiers }) => Object.keys(modifiers).length === 0);
    if (isPlain && definitions.length + equalities.length === 0) return terms;
    const message = `groupPartial only names parameters, but got ${quote(entry)}. Write values, labels and constraints in the model.`;
    throw new CausalError("invalid-option", message);
  });
}

function checkExceptions({ settings, roles, exceptions }: Design, rows: readonly Row[]): void {
  const exempt = new Set(exceptions.map(keyOf));
  for (const term of exceptions) {
    const named = `groupPartial names ${spellRelation(term)}`;
    const key = keyOf(term);
    const own = rows.filter((row) => keyOf(row) === key);
    if (own.length === 0) throw new CausalError("unknown-name", `${named}, which is not in the model.`);
    const kind = kindOf(own[0], roles);
    if (kind === null || !settings.groupEqual.includes(kind))
      refuse(
        `${named}, which groupEqual does not hold equal. Remove it${kind ? `, or add "${kind}" to groupEqual` : ""}.`,
      );
    // With all of a factor's loadings free, the fixed one is only its scale.
    const isOnlyScale =
      kind === "loadings" &&
      !own[0].free &&
      !settings.groupEqual.includes("lv.variances") &&
      rows.every((row) => row.op !== "=~" || row.lhs !== own[0].lhs || exempt.has(keyOf(row)));
    if (isOnlyScale || !own.every((row) => isSameParameter(row, own[0]))) continue;
    const remedy = own[0].free
      ? "has one label in all groups. Remove the label"
      : `is fixed at ${own[0].value} in all groups. Free it in the model, as with c(${own[0].value}, NA)*`;
    refuse(`${named}, but it ${remedy}.`);
  }
}

const EQUALITY_HINTS: Partial<Record<SemGroupEquality, string>> = {
  means: ' Factor means differ only once "intercepts" are equal.',
  intercepts: ' Those of factors are called "means".',
  thresholds: " Thresholds need the option ordered.",
};

/** An option acts if the table of parameters is another without it. */
export function checkOptionsAct(design: Design, rows: readonly Row[]): void {
  const { settings, specification, groups, hasMeans } = design;
  const isIdle = (without: Partial<Settings>) =>
    buildParameterTable({ ...design, settings: { ...settings, ...without } }).rows.every((row, index) =>
      isSameParameter(row, rows[index]),
    );
  if (!settings.defaults && specification.graph)
    refuse("defaults: false is for model text, and a graph names no variances. Remove it.");
  if (settings.meanStructure === false && hasMeans)
    refuse(
      '~ 1, growth, group, cluster, ordered and missing: "ml" need the means. Remove meanStructure: false.',
    );
  if (settings.stdLv && isIdle({ stdLv: false }))
    refuse("stdLv changes nothing, since the model leaves it no factor to scale. Remove it.");
  if (settings.orthogonal && isIdle({ orthogonal: false }))
    refuse(
      "orthogonal changes nothing: it fixes only covariances of factors that a default adds. Remove it, or write f ~~ 0*g.",
    );
  if (groups === 1 && settings.groupEqual.length > 0)
    refuse("groupEqual needs two groups or more, but there is one. Check group and groupLabels.");
  checkExceptions(design, rows);
  const exempted = new Set(design.exceptions.map(keyOf));
  for (const kind of settings.groupEqual) {
    const hasException = rows.some(
      (row) => exempted.size > 0 && exempted.has(keyOf(row)) && kindOf(row, design.roles) === kind,
    );
    if (hasException || !isIdle({ groupEqual: settings.groupEqual.filter((other) => other !== kind) }))
      continue;
    refuse(
      `groupEqual: "${kind}" changes nothing, since the model has none that could differ. Remove it.${EQUALITY_HINTS[kind] ?? ""}`,
    );
  }
}
