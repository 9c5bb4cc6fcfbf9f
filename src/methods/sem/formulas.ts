// Defined parameters and equality constraints, as functions of the free parameters.
import { suggestName } from "../../core/names.ts";
import { quote } from "../../core/wording.ts";
import { type Dual, evaluate, labelsIn } from "./syntax/expression.ts";
import type { Row } from "./syntax/parameter-table.ts";
import type { Formula, Specification } from "./syntax/parse.ts";
import { refuseSyntax } from "./syntax/tokens.ts";

export interface Formulas {
  /** Each comes after those that it uses. */
  readonly definitions: readonly Formula[];
  readonly equalities: readonly Formula[];
  /** The first row that bears each label which a formula uses. */
  readonly labeled: ReadonlyMap<string, Row>;
}

function orderDefinitions(definitions: readonly Formula[], labeled: ReadonlyMap<string, Row>): Formula[] {
  const known = new Set(labeled.keys());
  const ordered: Formula[] = [];
  for (let waiting = definitions; waiting.length > 0; ) {
    const next = waiting.find(({ expression }) => labelsIn(expression).every((name) => known.has(name)));
    if (!next) refuseSyntax(waiting[0].line, `${quote(waiting[0].name)} rests on a circular definition`);
    known.add(next.name);
    ordered.push(next);
    waiting = waiting.filter((definition) => definition !== next);
  }
  return ordered;
}

export function resolveFormulas({ definitions, equalities }: Specification, rows: readonly Row[]): Formulas {
  const names = new Set(rows.map(({ label }) => label).filter((label) => label !== ""));
  for (const { name, line } of definitions) {
    if (names.has(name)) refuseSyntax(line, `${quote(name)} is already a label or a defined parameter`);
    names.add(name);
  }
  const labeled = new Map<string, Row>();
  for (const { expression, line } of [...definitions, ...equalities]) {
    for (const name of labelsIn(expression)) {
      if (!names.has(name)) {
        const remedy = `${suggestName(name, [...names])} Label one as in y ~ a*x`;
        refuseSyntax(line, `no parameter has the label ${quote(name)}. ${remedy}`);
      }
      const row = labeled.get(name) ?? rows.find(({ label }) => label === name);
      if (row) labeled.set(name, row);
    }
  }
  return { definitions: orderDefinitions(definitions, labeled), equalities, labeled };
}

export const valueOfRow = (row: Row, parameters: ArrayLike<number>): number =>
  row.free ? parameters[row.parameter] : row.value;

/** The `wanted` formulas, with their derivatives by the free parameter `along`. */
export function evaluateDuals(
  { definitions, labeled }: Formulas,
  wanted: readonly Formula[],
  valueFor: (row: Row) => number,
  along = -1,
): Dual[] {
  const values = new Map<string, Dual>();
  const lookUp = (name: string): Dual => values.get(name) ?? [Number.NaN, 0];
  for (const [name, row] of labeled)
    values.set(name, [valueFor(row), Number(row.free && row.parameter === along)]);
  for (const { name, expression } of definitions) values.set(name, evaluate(expression, lookUp));
  return wanted.map(({ name, expression }) => values.get(name) ?? evaluate(expression, lookUp));
}

export function formulaValues(
  formulas: Formulas,
  wanted: readonly Formula[],
  parameters: ArrayLike<number>,
): number[] {
  return evaluateDuals(formulas, wanted, (row) => valueOfRow(row, parameters)).map(([value]) => value);
}

export function formulaGradients(
  formulas: Formulas,
  wanted: readonly Formula[],
  parameters: Float64Array,
): Float64Array[] {
  const gradients = wanted.map(() => new Float64Array(parameters.length));
  for (const { free, parameter } of wanted.length > 0 ? formulas.labeled.values() : []) {
    if (!free) continue;
    const duals = evaluateDuals(formulas, wanted, (row) => valueOfRow(row, parameters), parameter);
    for (const [index, [, slope]] of duals.entries()) gradients[index][parameter] = slope;
  }
  return gradients;
}

export const constraintGradients = (formulas: Formulas, parameters: Float64Array): Float64Array[] =>
  formulaGradients(formulas, formulas.equalities, parameters);
