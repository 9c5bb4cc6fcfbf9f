// The time order of a study, and the user's other knowledge, for the variables that remain.
import { CausalError } from "../core/error.ts";
import { quote } from "../core/wording.ts";
import { columnNames } from "../data/table/read.ts";
import { type Knowledge, type ResolvedKnowledge, resolveKnowledge } from "../graph/knowledge.ts";
import type { Cohort } from "./cohort.ts";
import type { Measured } from "./measure.ts";
import type { StudyRole } from "./types.ts";
import { daysRead } from "./windows.ts";

export interface StudyKnowledge {
  readonly tiers: string[][];
  /** By the cohort's variables. */
  readonly resolved: ResolvedKnowledge;
}

/** Marks follow one another, so each has its own tier. */
function defaultTiers({ variables }: Measured): string[][] {
  const named = (wanted: StudyRole) =>
    variables.filter(({ role }) => role === wanted).map(({ name }) => name);
  const apart = (role: StudyRole) => named(role).map((name) => [name]);
  return [named("background"), ...apart("mark"), named("history"), named("behavior"), ...apart("laterMark")];
}

/** Where the user's tiers leave them out, background goes first, and history just before the first behavior. */
function placeEarlier(tiers: readonly (readonly string[])[], { variables }: Measured): (readonly string[])[] {
  const unplaced = (wanted: StudyRole) =>
    variables
      .filter(({ name, role }) => role === wanted && !tiers.flat().includes(name))
      .map(({ name }) => name);
  const first = tiers.findIndex((tier) =>
    variables.some(({ name, role }) => role === "behavior" && tier.includes(name)),
  );
  return [unplaced("background"), ...tiers.toSpliced(Math.max(0, first), 0, unplaced("history"))];
}

/** No variable causes one whose days were over before its own began, unless the user says so. */
function backwardPairs({ variables }: Measured, { required = [] }: Knowledge): [string, string][] {
  const timed = variables.flatMap(({ name, plain, role }) =>
    plain !== null && role === "behavior" ? [{ name, ...daysRead(plain) }] : [],
  );
  const windowed = timed.filter(({ from, to }) => from < to);
  return windowed
    .flatMap((later) =>
      windowed.filter(({ to }) => to <= later.from).map(({ name }): [string, string] => [later.name, name]),
    )
    .filter(([from, to]) => !required.some((pair) => pair[0] === from && pair[1] === to));
}

function checkAllStudied(knowledge: Knowledge, measured: Measured, studied: readonly string[]): void {
  const unused = columnNames(measured.table).filter((name) => !studied.includes(name));
  resolveKnowledge(knowledge, [...studied, ...unused]);
  const { tiers = [], required = [], forbidden = [] } = knowledge;
  const stray = [...tiers, ...required, ...forbidden].flat().find((name) => unused.includes(name));
  if (stray === undefined) return;
  throw new CausalError(
    "invalid-option",
    `knowledge names ${quote(stray)}, which is not studied. List it under background, marks, behavior or laterMarks too.`,
  );
}

export function readKnowledge(
  knowledge: Knowledge | undefined = {},
  measured: Measured,
  cohort: Cohort,
): StudyKnowledge {
  const outcome = cohort.variables[cohort.outcome].name;
  const studied = [...measured.variables.map(({ name }) => name), outcome];
  checkAllStudied(knowledge, measured, studied);
  const given = knowledge.tiers ? placeEarlier(knowledge.tiers, measured) : defaultTiers(measured);
  const everyTier = given.flat().includes(outcome) ? given : [...given, [outcome]];
  // Contradictions count even where they involve a variable that was set aside.
  resolveKnowledge({ ...knowledge, tiers: everyTier }, studied);
  const names = cohort.variables.map(({ name }) => name);
  const remains = (name: string) => names.includes(name);
  const tiers = everyTier.map((tier) => tier.filter(remains)).filter((tier) => tier.length > 0);
  const [required, forbidden] = [
    knowledge.required,
    [...(knowledge.forbidden ?? []), ...backwardPairs(measured, knowledge)],
  ].map((pairs) => pairs?.filter((pair) => pair.every(remains)));
  return { tiers, resolved: resolveKnowledge({ tiers, required, forbidden }, names) };
}
