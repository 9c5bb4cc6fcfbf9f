import { describe, expect, it } from "vitest";
import {
  aCount,
  aNumber,
  andThen,
  arrayOf,
  aText,
  checkSaved,
  keyedBy,
  objectWith,
  oneOf,
  optional,
  optionsWith,
  parseOptions,
} from "../../src/core/schema.ts";

const parse = (options) =>
  parseOptions("fit", options, {
    outcome: aText(),
    folds: optional(aCount(2, 100), 5),
    actions: optional(keyedBy(optionsWith({ direction: oneOf("up", "down") }))),
  });
const refusal = (code, message) =>
  expect.objectContaining({ code, message: expect.stringContaining(message) });

describe("options", () => {
  it("get their defaults, and stay unchanged", () => {
    expect(parse(Object.freeze({ outcome: "y", folds: undefined }))).toEqual({ outcome: "y", folds: 5 });
  });

  it.each([
    [{ outcom: "y" }, "unknown-option", 'fit has no option "outcom". Did you mean "outcome"?'],
    [{}, "invalid-option", "outcome is required."],
    [[], "invalid-option", "The last argument of fit must be an object of options"],
    [
      { outcome: "y", folds: 2.5 },
      "invalid-option",
      "folds must be a whole number, at least 2 and at most 100, got 2.5.",
    ],
    [{ outcome: "y", folds: null }, "invalid-option", "got null"],
    [
      { outcome: "y", actions: { "a b": { dir: "up" } } },
      "unknown-option",
      'actions["a b"] has no option "dir"',
    ],
    [
      JSON.parse('{ "outcome": "y", "actions": { "__proto__": { "direction": 1 } } }'),
      "invalid-option",
      "actions.__proto__.direction must be one of",
    ],
  ])("such as %j are refused", (options, code, message) => {
    expect(() => parse(options)).toThrow(refusal(code, message));
  });
});

describe("a saved model", () => {
  const schema = () =>
    andThen(objectWith({ names: arrayOf(aText()) }), ({ names }) =>
      objectWith({ slopes: arrayOf(aNumber(), names.length) }),
    );
  const check = (fields) => () =>
    checkSaved({ kind: "line", version: 1, ...fields }, { kind: "line", version: 1, madeBy: "fit", schema });

  it("opens when whole, and names the part that is not", () => {
    expect(check({ names: ["a"], slopes: [1] })).not.toThrow();
    expect(check({ slopes: [1] })).toThrow(refusal("invalid-model", "model.names is required"));
    expect(check({ names: ["a"], slopes: [] })).toThrow(
      refusal("invalid-model", "model.slopes must be an array of length 1"),
    );
    expect(check({ names: ["a"], slopes: [null] })).toThrow(
      refusal("invalid-model", "model.slopes[0] must be a finite number"),
    );
    expect(check({ version: 2 })).toThrow(refusal("invalid-model", "Upgrade"));
  });
});
