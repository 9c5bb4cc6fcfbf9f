import { expect } from "vitest";
import { parseCsv } from "../../src/data/csv/csv.ts";
import { parseDataShop } from "../../src/io/formats/datashop/parse.ts";
import { readShared } from "../support/shared.ts";

/** The log of a reference case, which names its skill model by the column's header. */
export function readCaseLog({ data, skillColumn = "KC (Original)" }) {
  return parseDataShop(readShared(data), { skillModel: skillColumn.slice("KC (".length, -1) }).log;
}

export const readCsvLog = (path) => parseCsv(readShared(path));

/** The reference tolerances are absolute. */
export function expectWithin(actual, expected, tolerance, label = "value") {
  expect(typeof actual, label).toBe("number");
  expect(Math.abs(actual - expected), `${label}: ${actual} against ${expected}`).toBeLessThanOrEqual(
    tolerance,
  );
}

export function expectCriteria(actual, expected) {
  expect(actual.parameters).toBe(expected.parameters);
  expectWithin(actual.logLikelihood, expected.logLikelihood, 1e-4, "logLikelihood");
  expectWithin(actual.objective, expected.objective ?? expected.logLikelihood, 1e-4, "objective");
  expectWithin(actual.aic, expected.aic, 1e-3, "aic");
  expectWithin(actual.bic, expected.bic, 1e-3, "bic");
}
