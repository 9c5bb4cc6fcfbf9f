import { column } from "../../src/data/index.ts";
import { constructVariables } from "../../src/methods/variables/index.ts";

/** One formula's value for each student. */
export const evaluate = (events, formula, options = {}) =>
  column(constructVariables(events, { ...options, variables: { x: formula } }), "x");

/** One student's events, from columns. */
export const solo = (columns) => ({ student: Array.from(Object.values(columns)[0], () => "a"), ...columns });

export const DAYS = { timeUnit: "days" };
export const noteCodes = ({ notes }) => notes.map(({ code }) => code);
