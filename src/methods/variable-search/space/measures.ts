// Formulas over the whole period. A cost of 0 marks the measures that any analyst would try first.

import { quoteAll } from "../../../core/wording.ts";
import { printColumn } from "../../../data/formula/print.ts";
import { requireName } from "../../../data/table/read.ts";
import { addNote, type Log } from "../../variables/log/open.ts";
import { hasTimesOfDay } from "../../variables/log/timeline.ts";
import { type Category, type Profile, profileLog, usableColumns } from "../../variables/profile.ts";
import type { Proposal } from "../candidates.ts";
import type { Combination, Settings } from "../options.ts";

/** A part of a formula: a filter, or a value of an event. */
interface Phrase {
  /** Empty for the filter that passes every event. */
  readonly text: string;
  readonly words: readonly string[];
  readonly isPooled?: boolean;
}

/** A phrase, and what choosing it adds to a formula's cost. */
export type Part = Phrase & { readonly cost: number };

/** The parts that formulas over one log are made of. */
export interface Vocabulary {
  /** All events, and the broad kinds of event. These get every measure and every window. */
  readonly kinds: readonly Part[];
  /** Single resources, pairs of kinds and the like. These get the basic measures only. */
  readonly details: readonly Part[];
  readonly values: readonly Part[];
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

const ALL_EVENTS: Part = { text: "", words: [], cost: 0 };

/** Parts that share a prior weight of exp(-cost) equally. */
function sharing(cost: number, terms: readonly Phrase[]): Part[] {
  return terms.map((term) => ({ ...term, cost: cost + Math.log(terms.length) }));
}

const commonLevels = (category: Category | undefined, most = Infinity) =>
  (category?.levels ?? [])
    .filter(({ students }) => students >= FEWEST_STUDENTS)
    .slice(0, most)
    .map(({ value }) => value);

function levelFilters(category: Category): Phrase[] {
  return commonLevels(category).map((value) => ({
    text: `${printColumn(category.name)} == ${JSON.stringify(value)}`,
    words: /^\p{L}/u.test(value) && value.length > 1 ? [value] : [category.name, value],
  }));
}

function flagFilters({ flags, texts }: Profile): Phrase[] {
  return [
    ...flags.map((name) => ({ text: printColumn(name), words: [name] })),
    ...texts.map((name) => ({ text: `contains(${printColumn(name)}, "?")`, words: ["question"] })),
  ].slice(0, MOST_COLUMNS);
}

function pairsOfKinds(main: Category | undefined): Phrase[] {
  const levels = commonLevels(main, MOST_PAIRED_KINDS);
  if (!main || main.size < 4) return [];
  return levels.flatMap((first, index) =>
    levels.slice(index + 1).map((second) => ({
      text: `oneOf(${printColumn(main.name)}, ${JSON.stringify(first)}, ${JSON.stringify(second)})`,
      words: [first, "or", second],
      isPooled: true,
    })),
  );
}

/** A deadline is a column of times, or a numeric column named as one. */
function eventValues(log: Log, profile: Profile, { time = "time", timeUnit }: Settings): Phrase[] {
  const isDeadline = (name: string) => timeUnit !== undefined && /^(due|deadline)/i.test(name);
  const deadlines = timeUnit === undefined ? profile.times : profile.numbers.filter(isDeadline);
  return [
    ...profile.texts.map((name) => ({
      text: `wordCount(${printColumn(name)})`,
      words: profile.texts.length > 1 ? [name, "words"] : ["words"],
    })),
    ...(log.timed ? deadlines : []).map((name) => ({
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
  return usableColumns(log).filter((name) => !leaks.includes(name));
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
    hasTimesOfDay: hasTimesOfDay(log.own()),
  };
}

const MOST_ORDERED_KINDS = 8;

/** `name(arguments, filter)`, without the parts that are empty. */
export const aggregate = (name: string, ...args: readonly string[]) =>
  `${name}(${args.filter((arg) => arg !== "").join(", ")})`;

type Measure = readonly [cost: number, words: string, formula: string];

/** In `words`, a star stands for the filter's own words. */
function over(filter: Part, measures: readonly Measure[]): Proposal[] {
  return measures.map(([cost, words, formula]) => ({
    formula,
    words: words.split("*").flatMap((part, index) => (index === 0 ? [part] : [...filter.words, part])),
    cost: cost + filter.cost,
    isPooled: filter.isPooled,
  }));
}

function volume({ text }: Part, transforms: boolean): Measure[] {
  const count = aggregate("count", text);
  const measures: Measure[] = [[0, "* events", count]];
  if (text !== "") measures.push([0.5, "* share", `share(${text})`], [2, "any *", `${count} > 0`]);
  if (transforms) measures.push([0.5, "log * events", `log1p(${count})`]);
  return measures;
}

function timing({ text }: Part): Measure[] {
  return [
    [0, "* active days", aggregate("distinct", "date()", text)],
    [1, "first * day", aggregate("min", "day()", text)],
    [1, "days since last *", aggregate("min", "daysLeft()", text)],
    [1, "mean * day", aggregate("mean", "day()", text)],
    [1, "* trend", aggregate("weeklyTrend", text)],
    [1.5, "* streak", aggregate("streak", text)],
    [1.5, "* active weeks", aggregate("distinct", "floor(day() / 7)", text)],
    [2, "spread of * days", aggregate("sd", "day()", text)],
  ];
}

function rates(hasTimesOfDay: boolean): Measure[] {
  const daily: Measure = [1.5, "events per active day", "count() / distinct(date())"];
  if (!hasTimesOfDay) return [daily];
  return [
    daily,
    [1, "events per session", "count() / sessions(30)"],
    [1.5, "minutes per session", "sum(gapMinutes(), gapMinutes() <= 30) / sessions(30)"],
  ];
}

function rhythm(hasTimesOfDay: boolean): Measure[] {
  const gaps: Measure[] = [
    [1, "mean gap", "mean(gapMinutes())"],
    [1, "median gap", "median(gapMinutes())"],
    [1, "longest gap", "max(gapMinutes())"],
    [1, "spread of gaps", "sd(gapMinutes())"],
  ];
  if (!hasTimesOfDay) return gaps;
  return [
    ...gaps,
    [0.5, "minutes in sessions", "sum(gapMinutes(), gapMinutes() <= 30)"],
    [1, "weekend share", "share(weekday() >= 6)"],
    [1.5, "night share", "share(hour() < 6 or hour() >= 22)"],
    [1.5, "morning share", "share(6 <= hour() < 12)"],
    [1.5, "evening share", "share(hour() >= 18)"],
  ];
}

function amounts({ text }: Part, value: Part, isDetail: boolean): Measure[] {
  const costs = isDetail
    ? { mean: 0, sum: 0.5 }
    : { mean: 0, sum: 0.5, median: 1.5, max: 1, min: 1, sd: 1, last: 1, first: 1.5 };
  return Object.entries(costs).map(([name, cost]) => [
    cost + value.cost,
    `${name === "sum" ? "total" : name} * ${value.words.join(" ").replaceAll("*", " ")}`,
    aggregate(name, value.text, text),
  ]);
}

function variety({ text }: Part, { categories }: Vocabulary): Measure[] {
  return categories
    .filter(({ name }) => !text.startsWith(`${printColumn(name)} `))
    .flatMap(({ name }): Measure[] => [
      [0, `distinct * ${name}`, aggregate("distinct", printColumn(name), text)],
      [1, `* ${name} variety`, aggregate("entropy", printColumn(name), text)],
    ]);
}

/** This kind of event, then that one. */
function sequences({ main }: Vocabulary): Proposal[] {
  const levels = commonLevels(main, MOST_ORDERED_KINDS);
  const column = printColumn(main?.name ?? "");
  const cost = 0.5 + 2 * Math.log(levels.length);
  return levels.flatMap((first) =>
    levels.flatMap((second) => {
      const [now, then] = [
        `${column} == ${JSON.stringify(first)}`,
        `next(${column}) == ${JSON.stringify(second)}`,
      ];
      return [
        { formula: `count(${now} and ${then})`, words: [first, "then", second], cost },
        { formula: `share(${then}, ${now})`, words: [first, "then", second, "share"], cost },
      ];
    }),
  );
}

/** Events of one kind for each event of another. */
function ratios({ main }: Vocabulary): Proposal[] {
  const levels = commonLevels(main, MOST_ORDERED_KINDS);
  const countOf = (level: string) => `count(${printColumn(main?.name ?? "")} == ${JSON.stringify(level)})`;
  const cost = 1 + 2 * Math.log(levels.length);
  return levels.flatMap((top) =>
    levels
      .filter((bottom) => bottom !== top)
      .map((bottom) => ({
        formula: `${countOf(top)} / ${countOf(bottom)}`,
        words: [top, "per", bottom],
        cost,
      })),
  );
}

/** What others addressed to the student. */
export function proposeReceived(vocabulary: Vocabulary, student: string, transforms: boolean): Proposal[] {
  return vocabulary.kinds
    .flatMap((kind) =>
      over(kind, [
        ...volume(kind, transforms),
        [0.5, "* senders", aggregate("distinct", printColumn(student), kind.text)],
        ...vocabulary.values.flatMap((value) => amounts(kind, value, true)),
      ]),
    )
    .map(({ formula, words, cost }) => ({
      formula: `received(${formula})`,
      words: [...words, "received"],
      cost: cost + 1,
    }));
}

export function proposeWholePeriod(
  vocabulary: Vocabulary,
  timed: boolean,
  ways: readonly Combination[],
): Proposal[] {
  const transforms = ways.includes("transform");
  const { kinds, details, values, hasTimesOfDay } = vocabulary;
  const ofKinds = kinds.flatMap((kind) =>
    over(kind, [
      ...volume(kind, transforms),
      ...(timed ? timing(kind) : []),
      ...(timed && kind.text === "" ? rhythm(hasTimesOfDay) : []),
      ...(timed && kind.text === "" && ways.includes("ratio") ? rates(hasTimesOfDay) : []),
      ...(hasTimesOfDay ? [[0.3, "* sessions", aggregate("sessions", "30", kind.text)] as const] : []),
      ...values.flatMap((value) => amounts(kind, value, false)),
      ...variety(kind, vocabulary),
    ]),
  );
  const ofDetails = details.flatMap((detail) =>
    over(detail, [...volume(detail, transforms), ...values.flatMap((value) => amounts(detail, value, true))]),
  );
  return [
    ...ofKinds,
    ...ofDetails,
    ...sequences(vocabulary),
    ...(ways.includes("ratio") ? ratios(vocabulary) : []),
  ];
}
