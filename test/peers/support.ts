import { readFileSync } from "node:fs";
import { describe, expect } from "vitest";
import { expectClose } from "../support/assertions.ts";

export const readJson = (path) => JSON.parse(readFileSync(new URL(path, import.meta.url), "utf8"));

/** A suite whose `body` gets the cases of `answers/<topic>.json`, by name. */
export function describePeer(topic, body) {
  const { peer, cases } = readJson(`answers/${topic}.json`);
  describe(`${topic} against ${peer}`, () => body(cases));
}

/** Compares each field that the peer gave. */
export function expectFields(actual, expected, tolerance = 1e-7) {
  expect(expected).not.toEqual({});
  for (const [name, value] of Object.entries(expected)) expectClose(actual[name], value, tolerance, name);
}

/** The fields of a list of records, as lists. */
export const byField = (records) =>
  Object.fromEntries(Object.keys(records[0]).map((name) => [name, records.map((record) => record[name])]));
