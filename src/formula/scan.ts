import { lookUp } from "../core/names.ts";
import { quote } from "../core/wording.ts";
import { refuseFormula } from "./errors.ts";

export const MAX_CHARACTERS = 10_000;
export const MAX_BRACKET_DEPTH = 40;

const QUOTED_TEXT = /("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')/s;

/** Spellings from other languages. mathjs would give most of them a meaning that nobody intends. */
const FOREIGN_SPELLING = /[!=]==|<>|=[<>]|&&?|\|\|?|\*\*|!(?!=)|(?<![<>=!])=(?!=)|[%#;~[\]{}`"'“”‘’]/;

const REMEDIES: Readonly<Record<string, string>> = {
  "=": "Write == to compare.",
  "===": "Write == to compare.",
  "!==": "Write != instead.",
  "<>": "Write != instead.",
  "=>": "Write >= instead.",
  "=<": "Write <= instead.",
  "&": "Write and instead.",
  "&&": "Write and instead.",
  "|": "Write or instead.",
  "||": "Write or instead.",
  "!": "Write not (...) instead.",
  "**": "Write ^ for a power.",
  "%": "Write a share as a decimal, such as 0.25.",
  "[": 'Write oneOf(x, "a", "b") for a list of values.',
  '"': "The quote is never closed.",
  "'": "The quote is never closed.",
};

function checkBrackets(code: string, formula: string): void {
  let depth = 0;
  for (const character of code) {
    depth += character === "(" ? 1 : character === ")" ? -1 : 0;
    if (depth < 0) break;
    if (depth > MAX_BRACKET_DEPTH) {
      refuseFormula(
        `A formula may nest at most ${MAX_BRACKET_DEPTH} brackets. Simplify it.`,
        "limit-exceeded",
      );
    }
  }
  if (depth === 0) return;
  refuseFormula(
    `${quote(formula)} has a ${depth > 0 ? "( that is never closed" : ") that closes nothing"}.`,
    "syntax",
  );
}

/** Refuses text that must not reach the parser, and turns line breaks outside quotes into spaces. */
export function scanFormula(formula: string): string {
  if (formula.length > MAX_CHARACTERS) {
    refuseFormula(
      `A formula may have at most ${MAX_CHARACTERS} characters, got ${formula.length}. Shorten it.`,
      "limit-exceeded",
    );
  }
  if (formula.trim() === "") refuseFormula("The formula is empty. Write one, such as count().", "syntax");
  const pieces = formula.split(QUOTED_TEXT);
  const isCode = (index: number) => index % 2 === 0;
  const code = pieces.filter((_, index) => isCode(index)).join(" ");
  const [foreign] = FOREIGN_SPELLING.exec(code) ?? [];
  if (foreign !== undefined) {
    const remedy =
      lookUp(REMEDIES, foreign) ??
      'Put text in straight quotes, and write col("...") for a column with an unusual name.';
    refuseFormula(`${quote(formula)} has ${foreign} where it has no meaning. ${remedy}`, "syntax");
  }
  checkBrackets(code, formula);
  return pieces.map((piece, index) => (isCode(index) ? piece.replace(/\s/g, " ") : piece)).join("");
}
