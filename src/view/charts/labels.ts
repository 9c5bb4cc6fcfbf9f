// Measuring and wrapping labels without a DOM. Widths err on the wide side for common sans-serif fonts.

import { element, escapeMarkup, plainText } from "../markup.ts";

// A figure paints its own background in light colors, so it can be read anywhere; a style sheet swaps them on dark screens.
export const INK = "#1b2230";
export const MUTED = "#596273";
export const GRID = "#d9dde4";
export const BAND = "#f2f4f7";
export const PAPER = "#ffffff";
export const TINT = "#dcecf8";
export const WARM_TINT = "#fdecd2";

/** From Okabe and Ito's palette for color-blind readers. Shapes and dashes repeat what the colors say. */
export const COLORS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b6b6b"] as const;
export const BLUE = "#0072b2";
export const RED = "#d55e00";

export function darkStyle(): string {
  const swaps = [
    [INK, "#e8ebf0"],
    [MUTED, "#a6afbf"],
    [GRID, "#394150"],
    [BAND, "#1e232c"],
    [PAPER, "#14171d"],
    [TINT, "#173650"],
    [WARM_TINT, "#4a3514"],
    [BLUE, "#3d9be0"],
    [RED, "#f0843a"],
    ["#56b4e9", "#b5e0f7"],
    ["#6b6b6b", "#a0a0a0"],
  ];
  const rules = swaps.flatMap(([light, dark]) =>
    ["fill", "stroke"].map((paint) => `.ilp-figure [${paint}="${light}"]{${paint}:${dark}}`),
  );
  return `@media screen and (prefers-color-scheme:dark){${rules.join("")}}`;
}

export const FONT_SIZE = 13;
export const LINE_HEIGHT = 19;

/** In ems; the first class that matches counts. */
const WIDTHS: readonly (readonly [RegExp, number])[] = [
  [/[ijl.,:;'|!I ]/, 0.31],
  [/[frt()[\]/"-]/, 0.41],
  [/[mwMW@%…]/, 0.98],
  [/[a-z0-9_]/, 0.59],
  [/[!-~]/, 0.76],
  [/[\p{Mn}\p{Cf}]/u, 0],
  [/[\p{Extended_Pictographic}\p{Script=Tamil}\p{Script=Malayalam}\p{Script=Myanmar}]/u, 1.35],
  [/[\p{Ll}\p{Script=Hebrew}\p{Script=Thai}]/u, 0.72],
  [/[\p{Script=Arabic}\p{Script=Devanagari}]/u, 0.82],
];
const FULL_WIDTH = 1.05;
/** Accents and joined emoji stay with their letter. */
const BETWEEN_LETTERS = /(?<!\u200d)(?![\p{M}\u200d])/u;

export function textWidth(text: string): number {
  let ems = 0;
  for (const character of text) ems += WIDTHS.find(([pattern]) => pattern.test(character))?.[1] ?? FULL_WIDTH;
  return ems * FONT_SIZE;
}

export interface Label {
  readonly lines: readonly string[];
  readonly width: number;
  readonly height: number;
}

/** Words; one that is too wide breaks at its humps and punctuation, or else between any two letters. */
function breakable(text: string, width: number): string[] {
  const splitWide = (pattern: RegExp) => (piece: string) =>
    textWidth(piece.trimEnd()) > width ? piece.split(pattern) : [piece];
  return text
    .split(/(?<= )/)
    .flatMap(splitWide(/(?<=[_,./(-])|(?<=\p{Ll})(?=\p{Lu})/u))
    .flatMap(splitWide(BETWEEN_LETTERS));
}

/** As much of the end of `text` as fits after an ellipsis. */
function tailOf(text: string, width: number): string {
  const letters = plainText(text.slice(-100)).split(BETWEEN_LETTERS).slice(1);
  while (letters.length > 0 && textWidth(`…${letters.join("")}`) > width) letters.shift();
  return `…${letters.join("").trim()}`;
}

/** Wraps to `width`. If `mostLines` do not hold it, the middle goes, because long names often differ only at the end. */
export function wrapLabel(text: string, width: number, mostLines = 4): Label {
  const all = [""];
  for (const piece of breakable(plainText(text.slice(0, 2000)), width)) {
    const last = all.length - 1;
    if (all[last] !== "" && textWidth((all[last] + piece).trimEnd()) > width) all.push(piece);
    else all[last] += piece;
  }
  const lines = all.slice(0, mostLines).map((line) => line.trim());
  if (all.length > mostLines) lines[mostLines - 1] = tailOf(text, width);
  return { lines, width: Math.max(...lines.map(textWidth)), height: lines.length * LINE_HEIGHT };
}

type Anchor = "start" | "middle" | "end";

/** `y` is the middle of the label. */
export function drawLabel(label: Label, x: number, y: number, anchor: Anchor = "start", fill = INK): string {
  const baseline = y - label.height / 2 + 14;
  return label.lines
    .map((line, index) =>
      element(
        "text",
        { x, y: baseline + index * LINE_HEIGHT, "text-anchor": anchor, fill },
        escapeMarkup(line),
      ),
    )
    .join("");
}

export const oneLine = (text: string): Label => ({
  lines: [text],
  width: textWidth(text),
  height: LINE_HEIGHT,
});
