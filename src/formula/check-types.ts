import { DAY, parseIsoTime } from "../table/time.ts";
import { refuseFormula } from "./errors.ts";
import { ORDERINGS, type Parameter } from "./functions.ts";
import { printFormula } from "./print.ts";
import { type Call, type Checked, isCall, numberIn, type ValueType } from "./tree.ts";

const TYPE_WORDS: Readonly<Record<ValueType, string>> = {
  number: "a number",
  boolean: "true or false",
  text: "text",
  time: "a time",
  null: "empty",
};

const REQUIREMENTS: Readonly<Record<Exclude<Parameter, "any" | "alike">, readonly [string, ...ValueType[]]>> =
  {
    number: ["a number", "number", "boolean", "null"],
    ordered: ["a number or a time", "number", "boolean", "time", "null"],
    condition: ["a condition, such as x > 0", "boolean", "null"],
    text: ["text", "text", "null"],
    fixedNumber: ["a number written out", "number"],
    fixedText: ["text in quotes", "text"],
  };

/** Refuses an argument that does not suit its parameter. */
export function conform(arg: Checked, parameter: Parameter, parent: Call): Checked {
  if (parameter === "any" || parameter === "alike") return arg;
  if (parameter === "condition" && arg.node === "column" && arg.type === "number")
    return { ...arg, type: "boolean" };
  const [requirement, ...types] = REQUIREMENTS[parameter];
  const mustBeFixed = parameter === "fixedNumber" || parameter === "fixedText";
  if (types.includes(arg.type) && (!mustBeFixed || arg.node === "constant")) return arg;
  const actual = types.includes(arg.type) ? "" : `, but it is ${TYPE_WORDS[arg.type]}`;
  return refuseFormula(
    `In ${printFormula(parent)}, ${printFormula(arg)} must be ${requirement}${actual}.`,
    arg.node === "column" && actual ? "wrong-type" : "invalid-formula",
  );
}

/** Days since 1970 of text such as "2024-01-08", if that date exists. */
function dateNumberOf(text: string): number | undefined {
  const time = parseIsoTime(text);
  return time?.wallClock && time.value % DAY === 0 ? time.value / DAY : undefined;
}

/** A constant takes the type of what it is compared with, so `section == 7` and `section == "7"` agree. */
function adaptConstant(arg: Checked, other: Checked): Checked {
  if (arg.node !== "constant" || arg.value === null || arg.type === other.type) return arg;
  const text = String(arg.value);
  if (other.type === "text") return { ...arg, value: text, type: "text" };
  if (arg.type !== "text") return arg;
  if (other.type === "time") return parseIsoTime(text) ? { ...arg, type: "time" } : arg;
  if (other.type === "boolean")
    return /^(true|false)$/i.test(text) ? { ...arg, value: /^t/i.test(text), type: "boolean" } : arg;
  const value = isCall(other, "date") ? dateNumberOf(text) : text.trim() === "" ? undefined : Number(text);
  return value !== undefined && Number.isFinite(value) ? { ...arg, value, type: "number" } : arg;
}

/** Brings arguments to one type. Conditions mix with numbers as 0 and 1. */
export function unify(
  given: readonly Checked[],
  parent: Call,
): { args: readonly Checked[]; type: ValueType } {
  const compares = isCall(parent, "==", "!=", "oneOf", ...ORDERINGS);
  if (compares && given.some((arg) => arg.node === "constant" && arg.value === null)) {
    refuseFormula(`${printFormula(parent)} is never true or false. Write isMissing(...) to test for null.`);
  }
  const model = given.find((arg) => arg.node !== "constant" && arg.type !== "null");
  const adapts = (arg: Checked) => compares || (model?.type === "time" && numberIn(arg) === undefined);
  const args = given.map((arg) => (model && adapts(arg) ? adaptConstant(arg, model) : arg));
  const typed = args.filter((arg) => arg.type !== "null");
  const familyOf = ({ type }: Checked) => (type === "boolean" ? "number" : type);
  const stranger = typed.find((arg) => familyOf(arg) !== familyOf(typed[0]));
  if (stranger) {
    const [one, other] = [typed[0], stranger].map((arg) => `${printFormula(arg)} is ${TYPE_WORDS[arg.type]}`);
    refuseFormula(`In ${printFormula(parent)}, ${one} but ${other}. They must have one type.`, "wrong-type");
  }
  return { args, type: (typed.find((arg) => arg.type !== "boolean") ?? typed[0])?.type ?? "null" };
}
