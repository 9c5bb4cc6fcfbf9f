import { describe, expect, it } from "vitest";
import { fitRegression } from "../../src/index.ts";
import { tables } from "./data.ts";
import { byField, describePeer, expectFields } from "./support.ts";

describePeer("regression", (cases) => {
  describe.each(Object.entries(cases))("%s", (_, { formula, options, rows, terms, estimate, errors }) => {
    it.each(Object.entries(errors))("%s errors", (se, expected) => {
      const cluster = se.startsWith("cr") ? "section" : undefined;
      const fit = fitRegression(tables.course, formula, { ...options, se, cluster });
      const found = byField(fit.coefficients);
      expect([fit.rows, found.term]).toEqual([rows, terms]);
      expectFields(found, { estimate, ...expected }, 1e-6);
    });
  });
});
