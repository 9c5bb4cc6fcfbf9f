// A plain name for each of a study's variables.

import { CausalError } from "../core/error.ts";
import { lookUp, recordOf, suggestName } from "../core/names.ts";
import { quote } from "../core/wording.ts";
import { describeFormula } from "../data/formula/describe.ts";
import { printFormula } from "../data/formula/print.ts";
import { columnNames } from "../data/table/read.ts";
import type { Measured, MeasuredVariable } from "./measure/variables.ts";
import type { Spec } from "./spec.ts";
import { plainName } from "./words/names.ts";

/** Names that say too little when spelled out: three of `standardVariables`, and the likes of `x1`. */
const TERSE = /^(earlyShare|daysSinceLast|meanWords|[a-z]\d*)$/;

/**
 * The labels that were given, and one for each variable without: its name spelled out or, where that says too little,
 * its formula's description. The outcome has one only if it was given.
 */
export function labelVariables(
  { variables, table }: Measured,
  { labels, outcome }: Pick<Spec, "labels" | "outcome">,
): Record<string, string> {
  const names = variables.map(({ name }) => name);
  const known = [...new Set([outcome, ...names, ...columnNames(table)])];
  const unknown = Object.keys(labels).find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new CausalError(
      "unknown-name",
      `labels has ${quote(unknown)}, which is neither the outcome, a variable nor a column. ${suggestName(unknown, known)}`,
    );
  }
  const labelOf = ({ name, role, expression }: MeasuredVariable): string => {
    const later = role === "history" && variables.find((other) => `${other.name}Before` === name);
    if (lookUp(labels, name) !== undefined) return labels[name];
    if (later) return `${labelOf(later)} so far`;
    if (!expression || !TERSE.test(name)) return plainName(name);
    // As it was before the decision day cut it: those days are the same for every behavior, and are said once.
    return describeFormula(printFormula(expression)).replace(/^the /, "");
  };
  const found = variables.map(labelOf);
  const isShared = (label: string) => found.indexOf(label) !== found.lastIndexOf(label);
  return {
    ...labels,
    ...recordOf(names, (name, i) => (isShared(found[i]) ? `${found[i]} (${name})` : found[i])),
  };
}
