// The signature of each function and operator of the formula language.

/** What an argument must be. */
export type Parameter =
  /** A number; a condition counts as 0 or 1. */
  | "number"
  | "condition"
  | "text"
  /** A number or a time. */
  | "ordered"
  | "any"
  /** Any type, but the same for all such arguments of the call. */
  | "alike"
  /** A number or text written out in the formula. */
  | "fixedNumber"
  | "fixedText";

export interface Signature {
  /**
   * - `aggregate`: turns a student's events into one value, and may take a filter after its parameters.
   * - `event`: belongs to one event, so stands only inside an aggregate.
   * - `student`: stands only outside aggregates.
   */
  readonly role: "aggregate" | "event" | "student" | "anywhere" | "operator";
  readonly parameters: readonly Parameter[];
  /** Whether the last parameter may repeat. */
  readonly repeats?: boolean;
  /** Parameters that may follow: all of them or none. */
  readonly optional?: readonly Parameter[];
  /** `"same"` is the type of the `alike` arguments, or else of the first. */
  readonly result: "number" | "boolean" | "same";
  /** Whether it needs the log to have times. */
  readonly timed?: boolean;
  /** A right use, for error messages. */
  readonly example?: string;
}

export const FUNCTIONS = {
  count: { role: "aggregate", parameters: [], result: "number", example: 'count(type == "post")' },
  share: { role: "aggregate", parameters: ["condition"], result: "number", example: "share(day() < 14)" },
  sum: { role: "aggregate", parameters: ["number"], result: "number", example: "sum(value)" },
  mean: { role: "aggregate", parameters: ["number"], result: "number", example: "mean(value)" },
  sd: { role: "aggregate", parameters: ["number"], result: "number", example: "sd(value)" },
  min: { role: "aggregate", parameters: ["ordered"], result: "same", example: "min(value)" },
  max: { role: "aggregate", parameters: ["ordered"], result: "same", example: "max(value)" },
  median: { role: "aggregate", parameters: ["number"], result: "number", example: "median(value)" },
  quantile: {
    role: "aggregate",
    parameters: ["number", "fixedNumber"],
    result: "number",
    example: "quantile(value, 0.9)",
  },
  first: { role: "aggregate", parameters: ["any"], result: "same", example: "first(value)" },
  last: { role: "aggregate", parameters: ["any"], result: "same", example: "last(value)" },
  distinct: { role: "aggregate", parameters: ["any"], result: "number", example: "distinct(date())" },
  entropy: { role: "aggregate", parameters: ["any"], result: "number", example: "entropy(type)" },
  sessions: {
    role: "aggregate",
    parameters: ["fixedNumber"],
    result: "number",
    timed: true,
    example: "sessions(30)",
  },
  streak: { role: "aggregate", parameters: [], result: "number", timed: true },
  weeklyTrend: { role: "aggregate", parameters: [], result: "number", timed: true },

  day: { role: "event", parameters: [], result: "number", timed: true },
  daysLeft: { role: "event", parameters: [], result: "number", timed: true },
  date: { role: "event", parameters: [], result: "number", timed: true },
  hour: { role: "event", parameters: [], result: "number", timed: true },
  weekday: { role: "event", parameters: [], result: "number", timed: true },
  gapMinutes: { role: "event", parameters: [], result: "number", timed: true },
  previous: { role: "event", parameters: ["any"], result: "same", example: "previous(type)" },
  next: { role: "event", parameters: ["any"], result: "same", example: "next(type)" },

  received: { role: "student", parameters: ["any"], result: "same", example: "received(count())" },
  standardize: {
    role: "student",
    parameters: ["number"],
    optional: ["fixedNumber", "fixedNumber"],
    result: "number",
    example: "standardize(count(), 60, 25)",
  },
  bin: {
    role: "student",
    parameters: ["number", "fixedNumber"],
    result: "number",
    example: "bin(count(), 4)",
  },

  cut: {
    role: "anywhere",
    parameters: ["number", "fixedNumber"],
    repeats: true,
    result: "number",
    example: "cut(count(), 10, 50)",
  },
  wordCount: { role: "anywhere", parameters: ["text"], result: "number", example: "wordCount(content)" },
  contains: {
    role: "anywhere",
    parameters: ["text", "fixedText"],
    result: "boolean",
    example: 'contains(content, "?")',
  },
  oneOf: {
    role: "anywhere",
    parameters: ["alike", "alike"],
    repeats: true,
    result: "boolean",
    example: 'oneOf(type, "post", "reply")',
  },
  isMissing: { role: "anywhere", parameters: ["any"], result: "boolean", example: "isMissing(value)" },
  coalesce: {
    role: "anywhere",
    parameters: ["alike", "alike"],
    repeats: true,
    result: "same",
    example: "coalesce(mean(value), 0)",
  },
  log: { role: "anywhere", parameters: ["number"], result: "number", example: "log(count())" },
  log1p: { role: "anywhere", parameters: ["number"], result: "number", example: "log1p(count())" },
  sqrt: { role: "anywhere", parameters: ["number"], result: "number", example: "sqrt(count())" },
  abs: { role: "anywhere", parameters: ["number"], result: "number", example: "abs(weeklyTrend())" },
  floor: { role: "anywhere", parameters: ["number"], result: "number", example: "floor(day() / 7)" },

  "+": { role: "operator", parameters: ["number", "number"], result: "number" },
  "-": { role: "operator", parameters: ["alike", "alike"], result: "number" },
  "*": { role: "operator", parameters: ["number", "number"], result: "number" },
  "/": { role: "operator", parameters: ["number", "number"], result: "number" },
  "^": { role: "operator", parameters: ["number", "number"], result: "number" },
  negate: { role: "operator", parameters: ["number"], result: "number" },
  "==": { role: "operator", parameters: ["alike", "alike"], result: "boolean" },
  "!=": { role: "operator", parameters: ["alike", "alike"], result: "boolean" },
  "<": { role: "operator", parameters: ["alike", "alike"], result: "boolean" },
  "<=": { role: "operator", parameters: ["alike", "alike"], result: "boolean" },
  ">": { role: "operator", parameters: ["alike", "alike"], result: "boolean" },
  ">=": { role: "operator", parameters: ["alike", "alike"], result: "boolean" },
  and: { role: "operator", parameters: ["condition", "condition"], result: "boolean" },
  or: { role: "operator", parameters: ["condition", "condition"], result: "boolean" },
  not: { role: "operator", parameters: ["condition"], result: "boolean" },
  if: { role: "operator", parameters: ["condition", "alike", "alike"], result: "same" },
} as const satisfies Record<string, Signature>;

export type CallName = keyof typeof FUNCTIONS;

export const ORDERINGS = ["<", "<=", ">", ">="] as const;

export const signatureOf = (name: CallName): Signature => FUNCTIONS[name];

/** The names that can be called with brackets. */
export function functionNames(): CallName[] {
  return (Object.keys(FUNCTIONS) as CallName[]).filter((name) => signatureOf(name).role !== "operator");
}

/** An aggregate's own arguments, and its filter if it has one. */
export function splitFilter<T>(aggregate: { readonly name: CallName; readonly args: readonly T[] }): {
  readonly operands: readonly T[];
  readonly filter: T | undefined;
} {
  const count = signatureOf(aggregate.name).parameters.length;
  return { operands: aggregate.args.slice(0, count), filter: aggregate.args[count] };
}
