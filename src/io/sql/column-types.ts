// Infers the types of a warehouse's columns from how formulas use them.

import { lookUp } from "../../core/names.ts";
import { keyedBy, oneOf, optional, optionsWith } from "../../core/schema.ts";
import { ORDERINGS, signatureOf } from "../../data/formula/functions.ts";
import { type Call, type Expression, isCall, nodesOf } from "../../data/formula/tree.ts";
import { parseIsoTime } from "../../data/time/iso.ts";

/** `"time"` stands for dates, timestamps with or without a zone, and ISO text. */
export type SqlColumnType = "number" | "boolean" | "text" | "time";

/** The types of any columns, by table. The others are inferred from how the formulas use them. */
export interface SqlTypes {
  readonly events?: Readonly<Record<string, SqlColumnType>>;
  readonly roster?: Readonly<Record<string, SqlColumnType>>;
}

export function someSqlTypes() {
  const types = optional(keyedBy(oneOf("number", "boolean", "text", "time")));
  return optionsWith({ events: types, roster: types });
}

/** The arguments that must have one type. */
function alikeArguments({ name, args }: Call): readonly Expression[] {
  const first = signatureOf(name).parameters.indexOf("alike");
  return first < 0 ? [] : args.slice(first);
}

/** The columns, constants and calls from which an expression takes its type. */
function originsOf(node: Expression): Expression[] {
  if (node.node !== "call" || signatureOf(node.name).result !== "same") return [node];
  const alike = alikeArguments(node);
  return (alike.length > 0 ? alike : node.args.slice(0, 1)).flatMap(originsOf);
}

/** What a constant suggests. It yields to anything firmer, as it takes the type of what it is compared with. */
function hintOf(constant: Expression, isOrdered: boolean): SqlColumnType | undefined {
  if (constant.node !== "constant" || constant.value === null) return undefined;
  if (typeof constant.value !== "string") return typeof constant.value === "number" ? "number" : "boolean";
  return parseIsoTime(constant.value) ? "time" : isOrdered ? "number" : "text";
}

class TypeInference {
  readonly types = new Map<string, SqlColumnType>();
  private readonly groups: { readonly origins: readonly Expression[]; readonly isOrdered: boolean }[];

  constructor(calls: readonly Call[]) {
    this.groups = calls.map((call) => ({
      origins: (isCall(call, "min", "max") ? [call.args[0]] : alikeArguments(call)).flatMap(originsOf),
      isOrdered: isCall(call, "min", "max", "-", ...ORDERINGS),
    }));
  }

  /** Gives a type to the columns that have none yet. */
  assign(origins: readonly Expression[], type: SqlColumnType | undefined): void {
    for (const origin of origins) {
      if (type && origin.node === "column" && !this.types.has(origin.name)) this.types.set(origin.name, type);
    }
  }

  /** Passes types between the values that must have one. */
  propagate(): void {
    for (let known = -1; known < this.types.size; ) {
      known = this.types.size;
      for (const { origins } of this.groups) {
        const type = origins.map((origin) => this.typeOf(origin)).find(Boolean);
        this.assign(origins, type === "boolean" ? "number" : type);
      }
    }
  }

  guess(typeFor: (origins: readonly Expression[], isOrdered: boolean) => SqlColumnType | undefined): void {
    for (const { origins, isOrdered } of this.groups) this.assign(origins, typeFor(origins, isOrdered));
    this.propagate();
  }

  private typeOf(origin: Expression): SqlColumnType | undefined {
    if (origin.node === "column") return this.types.get(origin.name);
    return origin.node === "call" ? "number" : undefined;
  }
}

function argumentsFor(call: Call, parameter: "condition" | "number" | "text"): Expression[] {
  const { role, parameters } = signatureOf(call.name);
  return call.args.filter(
    (_, index) => (parameters[index] ?? (role === "aggregate" && "condition")) === parameter,
  );
}

/**
 * The type of each column: as stated, or else as its uses demand, or else as the constants beside it suggest.
 * A column that is only counted, compared with its like or passed through gets none, and keeps its stored type.
 */
export function inferTypes(
  formulas: readonly Expression[],
  stated: readonly SqlTypes["events"][],
): Map<string, SqlColumnType> {
  const nodes = formulas.flatMap(nodesOf);
  const calls = nodes.filter((node) => node.node === "call");
  const inference = new TypeInference(calls);
  for (const types of stated) {
    for (const node of nodes) if (node.node === "column") inference.assign([node], lookUp(types, node.name));
  }
  for (const parameter of ["condition", "number", "text"] as const) {
    const origins = calls.flatMap((call) => argumentsFor(call, parameter)).flatMap(originsOf);
    inference.assign(origins, parameter === "condition" ? "boolean" : parameter);
  }
  inference.propagate();
  const hintsOf = (origins: readonly Expression[], isOrdered: boolean) =>
    origins.map((origin) => hintOf(origin, isOrdered));
  inference.guess((origins, isOrdered) =>
    isOrdered ? hintsOf(origins, true).find((hint) => hint && hint !== "boolean") : undefined,
  );
  for (const type of ["text", "time", "number", "boolean"] as const)
    inference.guess((origins, isOrdered) => (hintsOf(origins, isOrdered).includes(type) ? type : undefined));
  inference.guess((_, isOrdered) => (isOrdered ? "number" : undefined));
  return inference.types;
}
