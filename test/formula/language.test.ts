import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { describeFormula } from "../../src/data/formula/index.ts";
import { columnsRead, eventKindsOf, formulaRange } from "../../src/data/formula/inspect.ts";
import { parseFormula } from "../../src/data/formula/parse.ts";
import { printFormula } from "../../src/data/formula/print.ts";
import { call, columnNamed, constant } from "../../src/data/formula/tree.ts";
import { expectRefusal } from "../support/assertions.ts";

const BINARY = ["+", "-", "*", "/", "^", "==", "!=", "<", "<=", ">", ">=", "and", "or", "coalesce", "mean"];

const { tree } = fc.letrec((tie) => ({
  tree: fc.oneof(
    { maxDepth: 4 },
    fc
      .oneof(
        fc.constantFrom("a", "b", "in", "Time spent", "成绩", "__proto__"),
        fc.string({ unit: "binary" }),
      )
      .map(columnNamed),
    fc.oneof(fc.constantFrom(-2, 0.5, 1e21, 1e-7, true, null), fc.string({ unit: "binary" })).map(constant),
    fc.tuple(fc.constantFrom(...BINARY), tie("tree"), tie("tree")).map((parts) => call(...parts)),
    fc
      .tuple(fc.constantFrom("not", "negate", "log"), tie("tree"))
      .filter(([name, arg]) => name !== "negate" || typeof arg.value !== "number")
      .map((parts) => call(...parts)),
    fc.tuple(tie("tree"), tie("tree"), tie("tree")).map((parts) => call("if", ...parts)),
  ),
}));

describe("parsing and printing", () => {
  it("prints any tree as text that parses back to it, and describes it", () => {
    fc.assert(
      fc.property(tree, (expression) => {
        expect(parseFormula(printFormula(expression))).toEqual(expression);
        expect(describeFormula(printFormula(expression))).toBeTypeOf("string");
      }),
      { seed: 1, numRuns: 1500 },
    );
  });

  it("keeps chains, names in any script and line breaks", () => {
    for (const text of ["share(0 <= day() < 14)", "mean(成绩) - оценка * 𠮷", "-2 ^ 2", "a ? b : c"]) {
      expect(parseFormula(printFormula(parseFormula(text)))).toEqual(parseFormula(text));
    }
    expect(printFormula(parseFormula("share(0<=day()\n<14)\n+ 1"))).toBe("share(0 <= day() < 14) + 1");
  });

  it.each([
    ["mean(Time Spent)", "syntax", 'col("Time Spent")'],
    ['count(type = "post")', "syntax", "=="],
    ["count(not a == b)", "syntax", "not (a == ...)"],
    ["count(not 0 < a < 2)", "syntax", "not ("],
    ["count(a && b)", "syntax", "Write and"],
    ["count(!a)", "syntax", "Write not"],
    ["count() # posts", "syntax", "#"],
    ["count(", "syntax", "never closed"],
    ['count(type == "post)', "syntax", "never closed"],
    ["mean(log.value)", "syntax", 'col("log.value")'],
    ["a mod 2", "syntax", "mod"],
    ["count() +", "syntax", "does not parse"],
    [" ", "syntax", "empty"],
    ["avg(x)", "invalid-formula", '"mean"'],
    ["constructor(x)", "invalid-formula", "no function"],
    ["mean()", "invalid-formula", "mean(value)"],
    ["1e999", "invalid-formula", "Infinity"],
    [`${"(".repeat(41)}1${")".repeat(41)}`, "limit-exceeded", "40"],
    ["1+".repeat(6000), "limit-exceeded", "10000"],
    [`${"-".repeat(9000)}a`, "limit-exceeded", "deep"],
    [`${"0<(".repeat(30)}a${")<1".repeat(30)}`, "limit-exceeded", "parts"],
    [7, "invalid-option", "text"],
  ])("refuses bad text, case %#", (text, code, mention) => {
    expectRefusal(() => parseFormula(text), code, mention);
  });

  it("gives a tree or a CausalError for any damage to a formula", () => {
    const sound =
      'mean(wordCount(col("a b")), 0 <= day() < 14 and not (x == "y")) ? -1.5e3 : log1p(count()) ^ 2';
    const damage = fc.tuple(fc.nat(sound.length), fc.nat(6), fc.string({ maxLength: 3 }));
    fc.assert(
      fc.property(damage, ([at, removed, inserted]) => {
        try {
          describeFormula(sound.slice(0, at) + inserted + sound.slice(at + removed));
        } catch (error) {
          expect(error.name, error.stack).toBe("CausalError");
        }
      }),
      { seed: 2, numRuns: 2000 },
    );
  });
});

describe("reading a formula", () => {
  it.each([
    ["share(0 <= day() < 14)", "the share of events in the first 14 days"],
    ["distinct(date())", "the number of active days"],
    [
      'mean(wordCount(content), forum == "public")',
      'the mean number of words in content over events where forum is "public"',
    ],
    [
      'count(oneOf(type, "a", "b") and day() >= 7)',
      'the number of events from day 7 on where type is "a" or "b"',
    ],
    ["(a + b) / 2", "(a plus b) divided by 2"],
    ["received(count())", "the number of events, among the events received"],
  ])("describes %s", (formula, words) => expect(describeFormula(formula)).toBe(words));

  it("lists columns and kinds of event", () => {
    const formula = parseFormula(
      'mean(value, type == "post" and day() < 7) / share(oneOf(next(type), "a", "b")) + gpa',
    );
    expect(columnsRead(formula)).toEqual(["value", "type", "gpa"]);
    expect(eventKindsOf(formula)).toEqual([{ column: "type", values: ["post", "a", "b"] }]);
  });

  it.each([
    ["share(day() < 14)", 0, 1, false, "share"],
    ["count()", 0, Infinity, true, "events"],
    ["distinct(date())", 0, 56, true, "days"],
    ["streak(14 <= day() < 21)", 0, 7, true, "days"],
    ["min(daysLeft())", 0, 56, false, "days"],
    ["mean(wordCount(content))", 0, Infinity, false, "words"],
    ["1 - 2 * share(x)", -1, 1, false, null],
    ["count() / sessions(30)", 0, Infinity, false, null],
    ["mean(value)", -Infinity, Infinity, false, null],
  ])("knows the range of %s", (formula, min, max, whole, unit) => {
    expect(formulaRange(formula, { days: 56 })).toEqual({ min, max, whole, unit });
  });
});
