import { quoteAll } from "../core/wording.ts";
import { printColumn } from "../formula/print.ts";
import { requireName } from "../table/source.ts";
import { DAY } from "../table/time.ts";
import { addNote, type Log } from "../variables/log.ts";
import { type Category, type Profile, profileLog } from "../variables/profile.ts";
import type { Settings } from "./options.ts";

/** A part of a formula: a filter, or a value of an event. */
export interface Term {
  /** Empty for the filter that passes every event. */
  readonly text: string;
  readonly words: readonly string[];
  /** What choosing it adds to a formula's cost. */
  readonly cost: number;
}

/** The parts that formulas over one log are made of. */
export interface Vocabulary {
  /** All events, and the broad kinds of event. These get every measure and every window. */
  readonly kinds: readonly Term[];
  /** Single resources, pairs of kinds and the like. These get the basic measures only. */
  readonly details: readonly Term[];
  readonly values: readonly Term[];
  readonly categories: readonly Category[];
  /** The category that best says what kind an event is. */
  readonly main: Category | undefined;
  /** Whether times say more than the day. */
  readonly hasTimesOfDay: boolean;
}

const MOST_KINDS = 16;
const MOST_PAIRED_KINDS = 8;
const MOST_COLUMNS = 12;
const FEWEST_STUDENTS = 5;

const ALL_EVENTS: Term = { text: "", words: [], cost: 0 };

/** Terms that share a prior weight of exp(-cost) equally. */
function sharing(cost: number, terms: readonly Omit<Term, "cost">[]): Term[] {
  return terms.map((term) => ({ ...term, cost: cost + Math.log(terms.length) }));
}

export const commonLevels = (category: Category | undefined, most = Infinity) =>
  (category?.levels ?? [])
    .filter(({ students }) => students >= FEWEST_STUDENTS)
    .slice(0, most)
    .map(({ value }) => value);

function levelFilters(category: Category): Omit<Term, "cost">[] {
  return commonLevels(category).map((value) => ({
    text: `${printColumn(category.name)} == ${JSON.stringify(value)}`,
    words: /^\p{L}/u.test(value) && value.length > 1 ? [value] : [category.name, value],
  }));
}

function flagFilters({ flags, texts }: Profile): Omit<Term, "cost">[] {
  return [
    ...flags.map((name) => ({ text: printColumn(name), words: [name] })),
    ...texts.map((name) => ({ text: `contains(${printColumn(name)}, "?")`, words: ["question"] })),
  ].slice(0, MOST_COLUMNS);
}

function pairsOfKinds(main: Category | undefined): Omit<Term, "cost">[] {
  const levels = commonLevels(main, MOST_PAIRED_KINDS);
  if (!main || main.size < 4) return [];
  return levels.flatMap((first, index) =>
    levels.slice(index + 1).map((second) => ({
      text: `oneOf(${printColumn(main.name)}, ${JSON.stringify(first)}, ${JSON.stringify(second)})`,
      words: [first, "or", second],
    })),
  );
}

/** A deadline is a column of times, or a numeric column named as one. */
function eventValues(
  log: Log,
  profile: Profile,
  { time = "time", timeUnit }: Settings,
): Omit<Term, "cost">[] {
  const isDeadline = (name: string) => timeUnit !== undefined && /^(due|deadline)/i.test(name);
  const deadlines = log.timed
    ? timeUnit === undefined
      ? profile.times
      : profile.numbers.filter(isDeadline)
    : [];
  return [
    ...profile.texts.map((name) => ({
      text: `wordCount(${printColumn(name)})`,
      words: profile.texts.length > 1 ? [name, "words"] : ["words"],
    })),
    ...deadlines.map((name) => ({
      text: `${printColumn(name)} - ${printColumn(time)}`,
      words: ["time before", name],
    })),
    ...profile.numbers
      .filter((name) => !isDeadline(name))
      .map((name) => ({ text: printColumn(name), words: [name] })),
  ].slice(0, MOST_COLUMNS);
}

/** An export may repeat the outcome on every event, and a search would only find it again. */
function searchedColumns(log: Log, { columns }: Settings, outcomeColumns: readonly string[]): string[] {
  if (columns) return [...new Set(columns.map((name) => requireName(name, log.events.names())))];
  const leaks = outcomeColumns.flatMap((name) => log.events.find(name) ?? []);
  if (leaks.length > 0)
    addNote(
      log.notes,
      "outcome-in-log",
      `The log's ${quoteAll(leaks)} has the outcome's name, so it was not searched. List it in columns if it holds something else.`,
    );
  return log.events.names().filter((name) => !leaks.includes(name));
}

export function readVocabulary(log: Log, settings: Settings, outcomeColumns: readonly string[]): Vocabulary {
  const profile = profileLog(log, settings, searchedColumns(log, settings, outcomeColumns));
  const { times } = log.own();
  // A column in which most events have a value of their own is an id.
  const categories = profile.categories
    .filter(({ size }) => size > 1 && size <= times.length / 2)
    .sort((a, b) => a.size - b.size)
    .slice(0, MOST_COLUMNS);
  const broad = categories.filter(({ size }) => size <= MOST_KINDS);
  const main =
    categories.find(({ name }) => /^type$/i.test(name)) ?? broad.find(({ size }) => size > 2) ?? broad[0];
  const others = categories.filter((category) => category !== main);
  const otherFilters = (isBroad: boolean) =>
    others
      .filter((category) => broad.includes(category) === isBroad)
      .flatMap((category) => sharing(1 + Math.log(others.length), levelFilters(category)));
  const mainFilters = main ? levelFilters(main) : [];
  const flags = flagFilters(profile);
  const qualifiers = [...flags, ...others.filter(({ size }) => size <= 4).flatMap(levelFilters)].slice(
    0,
    MOST_KINDS,
  );
  const qualified = mainFilters.slice(0, MOST_PAIRED_KINDS).flatMap((kind) =>
    qualifiers.map(({ text, words }) => ({
      text: `${kind.text} and ${text}`,
      words: [...words, ...kind.words],
    })),
  );
  return {
    kinds: [ALL_EVENTS, ...sharing(0, mainFilters), ...sharing(1, flags), ...otherFilters(true)],
    details: [
      ...otherFilters(false),
      ...sharing(2, qualified),
      ...sharing(2, settings.combine.includes("scale") ? pairsOfKinds(main) : []),
    ],
    values: sharing(0, eventValues(log, profile, settings)),
    categories,
    main,
    hasTimesOfDay: times.some((instant) => (instant - times[0]) % DAY !== 0),
  };
}
