// The only file that imports mathjs, of which only the parser is used.

import { create, parseDependencies } from "mathjs/number";

/** The fields of a mathjs node that we read. Which of them exist depends on `type`. */
export interface MathNode {
  readonly type: string;
  readonly value: unknown;
  readonly name: string;
  readonly op: string;
  readonly implicit: boolean;
  readonly fn: MathNode;
  readonly object: MathNode;
  readonly args: readonly MathNode[];
  readonly content: MathNode;
  readonly condition: MathNode;
  readonly trueExpr: MathNode;
  readonly falseExpr: MathNode;
  readonly conditionals: readonly string[];
  readonly params: readonly MathNode[];
}

const math = /* @__PURE__ */ create({ parseDependencies });

const NAME_CHARACTER = /^[\p{L}\p{M}_$]$/u;

/** mathjs reads code units, so half of a surrogate pair is judged together with its neighbor. */
function isNameCharacter(unit: string, before: string, after: string): boolean {
  if (unit < "\ud800" || unit > "\udfff") return NAME_CHARACTER.test(unit);
  return NAME_CHARACTER.test(unit + after) || NAME_CHARACTER.test(before + unit);
}

/** Parses with our own mathjs instance, on which names may be in any script. Nothing is ever evaluated. */
export function parseWithMathjs(text: string): MathNode {
  math.parse.isAlpha = isNameCharacter;
  return math.parse(text) as unknown as MathNode;
}
