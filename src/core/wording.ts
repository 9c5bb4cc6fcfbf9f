import { formatCount } from "./number-format.ts";

/** A user's value as it should appear in a message: text is quoted, and cut when long. */
export function quote(value: unknown): string {
  if (typeof value === "string")
    return JSON.stringify(value.length > 80 ? `${value.slice(0, 77)}...` : value);
  if (Array.isArray(value)) return "an array";
  if (typeof value === "function") return "a function";
  return typeof value === "object" && value !== null ? "an object" : String(value);
}

/** `a, b and c`, with at most `limit` items spelled out. */
export function listWords(words: readonly string[], limit = 8): string {
  const shown =
    words.length > limit ? [...words.slice(0, limit), `${formatCount(words.length - limit)} more`] : words;
  return shown.length < 2 ? shown.join("") : `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}`;
}

/** `"a", "b" and "c"`. */
export function quoteAll(values: readonly unknown[], limit?: number): string {
  return listWords(values.map(quote), limit);
}

/** A number for a sentence: so many significant digits, but never fewer than its whole part has. */
export function roundForText(value: number, digits = 2): string {
  return String(Math.abs(value) >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)));
}

/** `1 row`, `4,075 rows`. */
export function counted(count: number, singular: string, plural = `${singular}s`): string {
  return `${formatCount(count)} ${count === 1 ? singular : plural}`;
}
