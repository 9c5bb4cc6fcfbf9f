import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { fitSem } from "../../src/methods/sem/index.ts";
import { parseModel } from "../../src/methods/sem/syntax/parse.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { parameterOf, simulateSurvey } from "./support.ts";

const survey = simulateSurvey(150);
const termsOf = (text) =>
  parseModel(text).terms.map(({ lhs, op, rhs, modifiers }) => [lhs + op + rhs, modifiers]);

describe("model syntax", () => {
  it("reads comments, semicolons and continued lines", () => {
    const text = "# a comment\r\nf =~ a +  ! another\n\n b\n + c; y1 +\n y2\n ~ `odd # name`";
    expect(termsOf(text).map(([name]) => name)).toEqual([
      "f=~a",
      "f=~b",
      "f=~c",
      "y1~odd # name",
      "y2~odd # name",
    ]);
  });

  it("reads every modifier", () => {
    expect(
      termsOf(
        'y ~ -0.5*a + (1/4)*b + NA*c + k*c + start(2)*"my label"*d + 3?e + c(1, NA)*f + 1e-2*1; 成绩 ~ 0',
      ),
    ).toEqual([
      ["y~a", { fixed: [-0.5] }],
      ["y~b", { fixed: [0.25] }],
      ["y~c", { fixed: [null], labels: ["k"] }],
      ["y~d", { start: [2], labels: ["my label"] }],
      ["y~e", { start: [3] }],
      ["y~f", { fixed: [1, null] }],
      ["y~1", { fixed: [0.01] }],
      ["成绩~1", { fixed: [0] }],
    ]);
  });

  it("merges a parameter that is written twice, and reads single quotes", () => {
    expect(termsOf("f =~ NA*a + b\nf =~ 'my label'*a + b + c\na ~~ b\nb ~~ label('k')*a")).toEqual([
      ["f=~a", { fixed: [null], labels: ["my label"] }],
      ["f=~b", {}],
      ["f=~c", {}],
      ["a~~b", { labels: ["k"] }],
    ]);
  });

  it("evaluates definitions in any order, with R's precedence and the delta method", () => {
    const fit = fitSem(survey, "twice := 2*odds; odds := exp(k); other := -k^2 + 6/2/3 - 2^-1; a1 ~ k*x");
    const { estimate, se } = parameterOf(fit, "a1~x");
    const pairOf = (name) => [parameterOf(fit, name).estimate, parameterOf(fit, name).se];
    expectClose(pairOf("twice"), [2 * Math.exp(estimate), 2 * Math.exp(estimate) * se]);
    expectClose(pairOf("other"), [0.5 - estimate ** 2, 2 * estimate * se]);
  });

  it("fixes a parameter that shares its label with a marker", () => {
    expect(parameterOf(fitSem(survey, "f =~ k*a1 + k*a2 + a3"), "f=~a2")).toMatchObject({
      free: false,
      estimate: 1,
    });
  });

  it.each([
    ["a1 ~", "nothing"],
    ["a1 ~ x z", "backticks"],
    ["a1 = x", '"="'],
    ["a1 x", "no operator"],
    ["a1 ~ x - z", '"-"'],
    ["a1 ~ `x", "not closed"],
    ["a1 ~ a1", "itself"],
    ["b1 ~ m*x", "line 1"],
    ["x =~ b1", "line 1"],
    ["a1 ~ 1*2*x", "two modifiers"],
    ["a1 ~ c(1,2)*x", "1 group"],
    ["d := k*q", '"q"'],
    ["d := e; e := d", "circular"],
    ["k := 2", "already"],
    ["d := log(-k)", "finite"],
    ["b1 | t1", "ordered"],
  ])("gives the line of %s", (line, mention) => {
    expectRefusal(() => fitSem(survey, `b1 ~ k*x\n\n${line}`), "syntax", "line 3", mention);
  });

  it.each([
    ["f <~ a1 + a2", "composite"],
    ["k > 0", "inequality"],
    ["level: 1", "level:"],
    ["group: north", "group:"],
    ["a1 ~ x:z", "interaction"],
    ['efa("block")*f =~ a1 + a2', "efa()"],
    ["a1 ~ lower(0)*x", "lower()"],
    ["f =~ 0", "phantom"],
    ["d := sin(k)", "sin()"],
  ])("refuses %s by name", (line, feature) => {
    expectRefusal(() => fitSem(survey, `b1 ~ k*x\n${line}`), "unsupported", "line 2", feature);
  });

  it("refuses text past its limits", () => {
    const names = (prefix, count) => Array.from({ length: count }, (_, k) => prefix + k).join("+");
    for (const text of [
      " ".repeat(1_000_001),
      `d := ${"(".repeat(9999)}`,
      `${names("y", 200)} ~ ${names("x", 200)}`,
      `y ~ ${names("x", 300)}`,
    ]) {
      expectRefusal(() => fitSem(survey, text), "limit-exceeded");
    }
  });

  it("answers damaged text with a fit or a CausalError, and gives the line of every syntax error", () => {
    const model =
      "f =~ NA*a1 + k*a2 + start(1)*a3\nf ~~ 1*f # scale\nb1 ~ m*f + `x` + 1\nd := k*(m + 1)\nm == k/2";
    const edit = fc.tuple(
      fc.nat(model.length),
      fc.nat(3),
      fc.constantFrom("", ...'~=*+-()`"#;:,|<?^. \n0a1é\u0000', "NA", "1e999"),
    );
    const outcomes = new Set();
    const property = fc.property(fc.array(edit, { minLength: 1, maxLength: 3 }), (edits) => {
      const text = edits.reduce(
        (soFar, [at, cut, insert]) => soFar.slice(0, at) + insert + soFar.slice(at + cut),
        model,
      );
      try {
        expectPlainData(fitSem(survey, text));
        outcomes.add("fit");
      } catch (error) {
        expect(error.name, error.stack).toBe("CausalError");
        if (error.code === "syntax" || error.code === "unsupported") expect(error.message).toMatch(/line \d/);
        outcomes.add(error.code);
      }
    });
    fc.assert(property, { seed: 5, numRuns: 1500 });
    expect([...outcomes]).toEqual(expect.arrayContaining(["fit", "syntax", "unknown-column"]));
  });
});
