// Formulas over the whole period. A cost of 0 marks the measures that any analyst would try first.
import { printColumn } from "../formula/print.ts";
import type { Combination } from "./options.ts";
import type { Proposal } from "./pool.ts";
import { commonLevels, type Term, type Vocabulary } from "./vocabulary.ts";

const MOST_ORDERED_KINDS = 8;

/** `name(arguments, filter)`, without the parts that are empty. */
export const aggregate = (name: string, ...args: readonly string[]) =>
  `${name}(${args.filter((arg) => arg !== "").join(", ")})`;

type Measure = readonly [cost: number, words: string, formula: string];

/** In `words`, a star stands for the filter's own words. */
function over(filter: Term, measures: readonly Measure[]): Proposal[] {
  return measures.map(([cost, words, formula]) => ({
    formula,
    words: words.split("*").flatMap((part, index) => (index === 0 ? [part] : [...filter.words, part])),
    cost: cost + filter.cost,
  }));
}

function volume({ text }: Term, transforms: boolean): Measure[] {
  const count = aggregate("count", text);
  const measures: Measure[] = [[0, "* events", count]];
  if (text !== "") measures.push([0.5, "* share", `share(${text})`], [2, "any *", `${count} > 0`]);
  if (transforms) measures.push([0.5, "log * events", `log1p(${count})`]);
  return measures;
}

function timing({ text }: Term): Measure[] {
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

function amounts({ text }: Term, value: Term, isDetail: boolean): Measure[] {
  const costs = isDetail
    ? { mean: 0, sum: 0.5 }
    : { mean: 0, sum: 0.5, median: 1.5, max: 1, min: 1, sd: 1, last: 1, first: 1.5 };
  return Object.entries(costs).map(([name, cost]) => [
    cost + value.cost,
    `${name === "sum" ? "total" : name} * ${value.words.join(" ").replaceAll("*", " ")}`,
    aggregate(name, value.text, text),
  ]);
}

function variety({ text }: Term, { categories }: Vocabulary): Measure[] {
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
