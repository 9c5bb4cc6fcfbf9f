import { expect } from "vitest";

/** Asserts |actual - expected| <= tolerance x max(1, |expected|), through nested arrays. */
export function expectClose(actual, expected, tolerance = 1e-9, label = "value") {
  if (expected === null) return expect(actual, label).toBeNull();
  if (typeof expected !== "number") {
    expect(actual.length, `${label}.length`).toBe(expected.length);
    for (let i = 0; i < expected.length; i++)
      expectClose(actual[i], expected[i], tolerance, `${label}[${i}]`);
    return;
  }
  const isClose =
    typeof actual === "number" && Math.abs(actual - expected) <= tolerance * Math.max(1, Math.abs(expected));
  if (!isClose) expect.fail(`${label}: expected ${expected} within ${tolerance}, got ${actual}`);
}

/** Asserts that `call` throws a CausalError with this code, whose message holds each string or pattern. */
export function expectRefusal(call, code, ...mentions) {
  let error: unknown;
  try {
    call();
  } catch (thrown) {
    error = thrown;
  }
  expect(error, `expected a refusal with code ${code}`).toBeDefined();
  expect({ name: error.name, code: error.code }, error.stack).toEqual({ name: "CausalError", code });
  for (const mention of mentions) expect(error.message).toMatch(mention);
}

/** Asserts that a result is plain data: no NaN, Infinity, Map or typed array. */
export function expectPlainData(result) {
  const signlessZero = (value) => {
    if (Array.isArray(value)) return value.map(signlessZero);
    if (value?.constructor !== Object) return value === 0 ? 0 : value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, signlessZero(item)]));
  };
  expect(JSON.parse(JSON.stringify(result))).toEqual(signlessZero(result));
}

export function deepFreeze(value) {
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return value;
  for (const item of Object.values(value)) deepFreeze(item);
  return Object.freeze(value);
}
