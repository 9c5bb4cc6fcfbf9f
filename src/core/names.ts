import { CausalError, type ErrorCode } from "./error.ts";
import { quote, quoteAll } from "./wording.ts";

/** Orders text by code unit, so that no result depends on the machine's locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** Edits between two texts, where swapping two neighbors is one edit (optimal string alignment). */
function editDistance(a: string, b: string): number {
  let beforeLast: number[] = [];
  let last = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
      const isSwap = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      if (isSwap) row[j] = Math.min(row[j], beforeLast[j - 2] + 1);
    }
    [beforeLast, last] = [last, row];
  }
  return last[b.length];
}

/** The candidate that `name` most plausibly misspells, if any is close. */
export function nearestName(name: string, candidates: readonly string[]): string | undefined {
  const simplify = (text: string) => String(text).slice(0, 80).toLowerCase().trim();
  const wanted = simplify(name);
  let nearest: string | undefined;
  let fewestEdits = Math.max(1, Math.floor(wanted.length / 3)) + 1;
  for (const candidate of candidates) {
    const edits = editDistance(wanted, simplify(candidate));
    if (edits < fewestEdits) [nearest, fewestEdits] = [candidate, edits];
  }
  return nearest;
}

/** The remedy for a wrong name: the nearest one, or else the choices. */
export function suggestName(name: string, candidates: readonly string[]): string {
  const nearest = nearestName(name, candidates);
  if (nearest !== undefined) return `Did you mean ${quote(nearest)}?`;
  return candidates.length > 0 ? `The choices are ${quoteAll(candidates, 12)}.` : "There are none.";
}

/**
 * The position of `name` among `names`.
 * @param noun - What the names are, as in "There is no *node* ...".
 */
export function indexOfName(
  name: string,
  names: readonly string[],
  noun: string,
  code: ErrorCode = "unknown-name",
): number {
  const index = names.indexOf(name);
  if (index < 0)
    throw new CausalError(code, `There is no ${noun} ${quote(name)}. ${suggestName(name, names)}`);
  return index;
}

/** Refuses a list in which a name stands twice. `where` completes "... appears twice in". */
export function checkDistinct(names: readonly string[], where: string): void {
  const seen = new Set<string>();
  for (const name of names) {
    if (seen.has(name)) throw new CausalError("duplicate-name", `${quote(name)} appears twice in ${where}.`);
    seen.add(name);
  }
}

/** Reads a name-keyed record without reaching its prototype. */
export function lookUp<T>(record: Readonly<Record<string, T>> | undefined, name: string): T | undefined {
  return record !== undefined && Object.hasOwn(record, name) ? record[name] : undefined;
}

/** Builds a name-keyed record in which `__proto__` is a name like any other. */
export function recordOf<T>(
  names: readonly string[],
  valueFor: (name: string, index: number) => T,
): Record<string, T> {
  return Object.fromEntries(names.map((name, index) => [name, valueFor(name, index)]));
}
