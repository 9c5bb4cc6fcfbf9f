// The lines, names and arrows that the text formats of graphs share.

import { CausalError } from "../../core/error.ts";
import { oneOf, optional, parseOptions } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { checkFileText } from "../../data/csv/split.ts";
import { checkLimit } from "../../data/table/limits.ts";
import { type Edge, edgeOfArrow } from "../../graph/graph.ts";

export interface NamingOptions {
  /**
   * What becomes of a name such as "time on task". `"quoted"`, the default, keeps it, in quotes that this library
   * reads back. `"plain"` writes `time.on.task`, as R's `read.csv` does, for programs that take no quotes.
   */
  readonly names?: "quoted" | "plain";
}

export interface Line {
  readonly text: string;
  /** Counted from 1. */
  readonly number: number;
}

export function refuseLine({ text, number }: Line, problem: string): never {
  throw new CausalError("syntax", `Cannot read line ${number}, ${quote(text)}: ${problem}.`);
}

/** A file's trimmed lines, without the empty ones and `//` comments. */
export function readLines(caller: string, text: string): Line[] {
  return checkFileText(caller, text)
    .split("\n")
    .map((line, index) => ({ text: line.trim(), number: index + 1 }))
    .filter((line) => line.text !== "" && !line.text.startsWith("//"));
}

interface Word {
  readonly text: string;
  readonly isQuoted: boolean;
}

/** A line's words, which stand between spaces, commas or semicolons, or in double quotes. */
export function splitWords(line: Line): Word[] {
  return Array.from(line.text.matchAll(/((?:"[^"]*")+)|[^\s,;]+/g), ([text, quoted]) => {
    if (quoted === undefined && text.startsWith('"')) refuseLine(line, "a quote is not closed");
    return {
      text: quoted ? quoted.slice(1, -1).replaceAll('""', '"') : text,
      isQuoted: quoted !== undefined,
    };
  });
}

export function refuseName(name: string, format: string): never {
  throw new CausalError("unsupported", `${format} cannot hold the name ${quote(name)}. Rename it.`);
}

/** A word for one of Tetrad's files, in double quotes unless it is plain. */
export function quoteWord(name: string): string {
  if (/[\r\n]/.test(name)) refuseName(name, "A Tetrad file");
  const isPlain = /^[\p{L}\p{N}_.][\p{L}\p{N}_.:-]*$/u.test(name);
  return isPlain ? name : `"${name.replaceAll('"', '""')}"`;
}

export const namingFields = () => ({ names: optional(oneOf("quoted", "plain"), "quoted") });

/** Checks the option `names`, and gives the function that writes each of these names. */
export function createSpeller(
  caller: string,
  options: NamingOptions,
  names: Iterable<string>,
  quoteName: (name: string) => string,
): (name: string) => string {
  const parsed = parseOptions(caller, options, namingFields());
  if (parsed.names === "quoted") return quoteName;
  const simplify = (name: string) =>
    (/^(?:\p{L}|\.(?!\d))/u.test(name) ? name : `X${name}`).replace(/[^\p{L}\p{N}_.]/gu, ".");
  const owners = new Map<string, string>();
  for (const name of names) {
    const owner = owners.get(simplify(name)) ?? name;
    if (owner !== name) {
      const message = `${quote(owner)} and ${quote(name)} would both become ${quote(simplify(name))}. Rename one.`;
      throw new CausalError("duplicate-name", message);
    }
    owners.set(simplify(name), name);
  }
  return simplify;
}

export function joinLines(lines: readonly string[]): string {
  return `${lines.join("\n")}\n`;
}

const MAX_EDGES = 1_000_000;

export function checkEdgeCount(count: number): void {
  checkLimit(count, MAX_EDGES, "edges", "Split the file.");
}

/** The edge for an arrow in Tetrad's spelling, such as `<-o`, which may point either way. */
export function edgeOf(left: string, arrow: string, right: string): Edge {
  if (arrow !== "o--" && arrow !== "--o") return edgeOfArrow(left, arrow, right);
  throw new CausalError(
    "unsupported",
    `The edge between ${quote(left)} and ${quote(right)} has a circle and a tail, which only selection bias gives. Replace it with "o-o" or "-->".`,
  );
}
