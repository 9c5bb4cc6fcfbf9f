import { expect, it, vi } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { formulaRange, restrictToDays } from "../../src/data/formula/inspect.ts";
import { column } from "../../src/data/index.ts";
import { constructVariables } from "../../src/methods/variables/index.ts";
import { createRunSorter } from "../../src/numeric/sort.ts";
import { expectClose } from "../support/assertions.ts";

// Random formulas are built as pairs of text and a naive function, which shares nothing with the library.
const DAY = 86_400;
const strict =
  (f) =>
  (...args) => {
    const result = args.includes(null) ? null : Number(f(...args));
    return Number.isFinite(result) ? result : null;
  };
const and = (a, b) => (a === 0 || b === 0 ? 0 : a === null || b === null ? null : 1);
const or = (a, b) => (a === 1 || b === 1 ? 1 : a === null || b === null ? null : 0);
const lift = (text, f, ...parts) => [text, (events, i) => f(...parts.map((part) => part[1](events, i)))];

function generator(random) {
  const pick = (...makers) => makers[random.below(makers.length)]();
  const binary = (operator, f, a, b) => lift(`(${a[0]} ${operator} ${b[0]})`, f, a, b);
  const shifted = (name, by, a) => [
    `${name}(${a[0]})`,
    (events, i) => (events[i + by] ? a[1](events, i + by) : null),
  ];
  const text = (depth) =>
    pick(
      () => ["type", (events, i) => events[i].type],
      () => ["note", (events, i) => events[i].note],
      () => (depth > 0 ? shifted("next", 1, text(depth - 1)) : ["type", (events, i) => events[i].type]),
      () => ['coalesce(type, note, "a")', (events, i) => events[i].type ?? events[i].note ?? "a"],
    );
  const number = (depth) =>
    depth <= 0
      ? pick(
          () => ["value", (events, i) => events[i].value],
          () => ["2", () => 2],
          () => ["day()", (events, i) => events[i].time / DAY],
          () => ["hour()", (events, i) => new Date(events[i].time * 1000).getUTCHours()],
          () => ["weekday()", (events, i) => new Date(events[i].time * 1000).getUTCDay() || 7],
          () => ["gapMinutes()", (events, i) => (i > 0 ? (events[i].time - events[i - 1].time) / 60 : null)],
          () => ["wordCount(note)", (events, i) => events[i].note?.split(" ").length ?? null],
        )
      : pick(
          () =>
            binary(
              "+",
              strict((a, b) => a + b),
              number(depth - 1),
              number(0),
            ),
          () =>
            binary(
              "/",
              strict((a, b) => a / b),
              number(depth - 1),
              number(0),
            ),
          () => shifted("previous", -1, number(depth - 1)),
          () => ((a) => lift(`log(${a[0]})`, strict(Math.log), a))(number(depth - 1)),
          () =>
            ((c, a, b) =>
              lift(`(${c[0]} ? ${a[0]} : ${b[0]})`, (x, y, z) => (x === null ? null : x ? y : z), c, a, b))(
              condition(depth - 1),
              number(0),
              number(0),
            ),
          () => number(0),
        );
  const condition = (depth) =>
    pick(
      () =>
        binary(
          "<=",
          strict((a, b) => a <= b),
          number(depth),
          number(0),
        ),
      () =>
        binary(
          "!=",
          strict((a, b) => a !== b),
          number(depth),
          number(0),
        ),
      () =>
        binary(
          "==",
          strict((a, b) => a === b),
          text(depth),
          text(0),
        ),
      () =>
        binary(
          "!=",
          strict((a, b) => a !== b),
          text(depth),
          ['"a"', () => "a"],
        ),
      () => ((a) => lift(`isMissing(${a[0]})`, (x) => Number(x === null), a))(number(depth)),
      () => (depth > 0 ? binary("and", and, condition(depth - 1), condition(0)) : ["true", () => 1]),
      () => (depth > 0 ? binary("or", or, condition(depth - 1), condition(0)) : ["false", () => 0]),
    );
  return { text, number, condition };
}

const sum = (values) => values.reduce((a, b) => a + b, 0);
const mean = (values) => (values.length > 0 ? sum(values) / values.length : null);
const sorted = (values) => values.toSorted((a, b) => a - b);
const REDUCERS = {
  sum,
  mean,
  sd: (values) =>
    values.length > 1
      ? Math.sqrt(sum(values.map((value) => (value - mean(values)) ** 2)) / (values.length - 1))
      : null,
  min: (values) => sorted(values)[0] ?? null,
  max: (values) => sorted(values).at(-1) ?? null,
  median: (values) => mean(sorted(values).slice((values.length - 1) >> 1, (values.length >> 1) + 1)),
  first: (values) => values[0] ?? null,
  last: (values) => values.at(-1) ?? null,
  distinct: (values) => new Set(values).size,
  entropy: (values) =>
    mean(values.map((value) => -Math.log2(values.filter((other) => other === value).length / values.length))),
};

function randomLog(random) {
  const maybe = (value) => (random.uniform() < 0.2 ? null : value);
  const events = Array.from({ length: 2600 }, () => ({
    student: `s${Math.floor(40 * random.uniform() ** 2)}`,
    time: 1800 * random.below(48 * 30),
    type: maybe("abc"[random.below(3)]),
    note: maybe(["a", "b c", "c d e"][random.below(3)]),
    value: maybe(random.below(7) - 2),
  }));
  const roster = Array.from({ length: 42 }, (_, s) => ({ student: `s${41 - s}` }));
  return { events, options: { roster, timeUnit: "seconds", start: 0, cutoff: 28 * DAY } };
}

it("agrees with a naive evaluator on 300 random formulas, whose values stay in their stated range", () => {
  const random = createRandom(3);
  const { events, options } = randomLog(random);
  const { text, number, condition } = generator(random);
  const formulas = Array.from({ length: 300 }, (_, index) => {
    const name = Object.keys(REDUCERS)[index % 10];
    return {
      name,
      value: index % 10 >= 8 && random.uniform() < 0.5 ? text(2) : number(2),
      filter: random.uniform() < 0.7 ? condition(2) : undefined,
    };
  });
  const texts = formulas.map(
    ({ name, value, filter }) => `${name}(${value[0]}${filter ? `, ${filter[0]}` : ""})`,
  );
  const table = constructVariables(events, {
    ...options,
    variables: Object.fromEntries(texts.map((formula, index) => [`v${index}`, formula])),
  });
  const own = options.roster.map(({ student }) =>
    events
      .filter((event) => event.student === student && event.time < options.cutoff)
      .sort((a, b) => a.time - b.time),
  );
  for (const [index, { name, value, filter }] of formulas.entries()) {
    const expected = own.map((list) =>
      REDUCERS[name](
        list
          .map((_, i) => (!filter || filter[1](list, i) === 1 ? value[1](list, i) : null))
          .filter((x) => x !== null),
      ),
    );
    const actual = column(table, `v${index}`);
    expectClose(actual, expected, 1e-9, texts[index]);
    const { min, max, whole } = formulaRange(texts[index], { days: 28 });
    expect(
      actual.filter(
        (x) => x !== null && (x < min - 1e-9 || x > max + 1e-9 || (whole && !Number.isInteger(x))),
      ),
      texts[index],
    ).toEqual([]);
  }
});

it("restricting a formula to days equals giving it only those days", () => {
  const { events, options } = randomLog(createRandom(4));
  const formulas = [
    "count()",
    'share(type == "a")',
    'count(next(type) == "b")',
    "min(daysLeft())",
    "weeklyTrend()",
    "sessions(30)",
    "streak()",
    "sum(value) / distinct(date())",
  ];
  const build = (log, texts, dates) =>
    constructVariables(log, { ...options, ...dates, variables: Object.fromEntries(texts.entries()) });
  const restricted = build(
    events,
    formulas.map((formula) => restrictToDays(formula, { from: 3, to: 25 })),
  );
  const direct = build(
    events.filter(({ time }) => time >= 3 * DAY),
    formulas,
    { start: 3 * DAY, cutoff: 25 * DAY },
  );
  for (const [index, formula] of formulas.entries())
    expectClose(column(restricted, `${index}`), column(direct, `${index}`), 1e-9, formula);
});

it("sorts stably on clumped, tied and exponential keys", () => {
  const random = createRandom(5);
  const shapes = [
    () => random.uniform(),
    () => random.below(3),
    () => 2 ** random.below(60),
    () => (random.uniform() < 0.01 ? 1e12 : random.below(500)),
  ];
  for (const shape of shapes) {
    for (const size of [1, 2, 8, 9, 16, 17, 33, 100, 257, 1500, 2048, 2049, 9000]) {
      const original = Float64Array.from({ length: size }, shape);
      const [keys, rows] = [original.slice(), Int32Array.from(original.keys())];
      createRunSorter(size)(keys, rows, 0, size);
      expect([...rows]).toEqual([...original.keys()].sort((a, b) => original[a] - original[b]));
    }
  }
});

const ALL_REDUCERS = Object.fromEntries(
  [
    ...Object.keys(REDUCERS).flatMap((name) => [`${name}(value / 3)`, `${name}(gapMinutes(), type == "a")`]),
    "quantile(day(), 0.9)",
    'count(value > 0 and type != "b")',
    "share(2 >= value and daysLeft() < 9)",
    "distinct(date())",
    "sessions(30)",
    "weeklyTrend()",
    "count()",
  ].map((formula, index) => [`v${index}`, formula]),
);

it("gives the same bits without WebAssembly", async () => {
  const { events, options } = randomLog(createRandom(6));
  const settings = [{}, { per: "week" }].map((more) => ({ ...options, ...more, variables: ALL_REDUCERS }));
  const expected = settings.map((setting) => constructVariables(events, setting));
  try {
    vi.resetModules();
    vi.stubGlobal("WebAssembly", undefined);
    const plain = await import("../../src/methods/variables/index.ts");
    expect(settings.map((setting) => plain.constructVariables(events, setting))).toEqual(expected);
  } finally {
    vi.unstubAllGlobals();
    vi.resetModules();
  }
});

it("keeps apart more formulas than fit one sweep, and more students than fit one block", () => {
  const size = 5000;
  const events = { student: Array.from({ length: size }, (_, i) => `s${i}`), value: [...Array(size).keys()] };
  const roster = { student: Array.from({ length: 2 * size }, (_, i) => `s${i}`) };
  const variables = Object.fromEntries(
    Array.from({ length: 800 }, (_, k) => [`v${k}`, `count(value * 2 > ${k})`]),
  );
  const table = constructVariables(events, { roster, variables });
  for (let k = 0; k < 800; k += 37) {
    const expected = roster.student.map((_, i) => Number(i < size && i * 2 > k));
    expect(column(table, `v${k}`)).toEqual(expected);
  }
});

it("finds no words in a column that is all missing, whatever the blocks and the memory held", () => {
  const student = Array.from({ length: 60 }, (_, s) => Array(50 + ((37 * s) % 400)).fill(`s${s}`)).flat();
  const events = { student, value: student.map((_, row) => row + 0.5), text: student.map(() => null) };
  const expected = {
    "sum(wordCount(text))": 0,
    'count(contains(text, "a"))': 0,
    "mean(wordCount(text))": null,
  };
  for (const [formula, value] of Object.entries(expected)) {
    constructVariables(events, { variables: { x: "sum(value * value + value / 3 - 2 * value)" } });
    expect(column(constructVariables(events, { variables: { x: formula } }), "x")).toEqual(
      Array(60).fill(value),
    );
  }
});

it("reports every stage, stops at any, and lets a listener build variables of its own", () => {
  const { events, options } = randomLog(createRandom(7));
  const settings = { ...options, variables: ALL_REDUCERS };
  const other = () =>
    constructVariables(events, { ...options, variables: { x: 'sum(value * 7, note != "a")' } });
  const stages = new Set();
  const heard = constructVariables(events, {
    ...settings,
    onProgress({ stage, done, total }) {
      expect(done >= 0 && done <= total).toBe(true);
      stages.add(stage);
      other();
    },
  });
  expect(heard).toEqual(constructVariables(events, settings));
  expect([...stages]).toEqual([
    "roster",
    "reading",
    "checking",
    "grouping",
    "sorting",
    "grouping columns",
    "aggregates",
    "formulas",
  ]);
  for (const last of stages) {
    const signal = { aborted: false };
    const onProgress = ({ stage }) => Object.assign(signal, { aborted: stage === last });
    expect(() => constructVariables(events, { ...settings, onProgress, signal })).toThrow(
      `Aborted during "${last}"`,
    );
  }
});
