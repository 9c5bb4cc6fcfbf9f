// Symbols, lines and legends.
import { MARGIN } from "./figure.ts";
import { type Attributes, element, pixels } from "./markup.ts";
import { drawLabel, wrapLabel } from "./text.ts";
import { MUTED, PAPER } from "./theme.ts";

export interface Point {
  readonly x: number;
  readonly y: number;
}

/** Vega-Lite's names for the symbols, and their outlines around the origin. */
export const SHAPES = ["circle", "diamond", "square", "triangle-up", "cross", "triangle-down"] as const;
const OUTLINES = [
  "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0z",
  "m0-5l5 5-5 5-5-5z",
  "m-3.5-3.5h7v7h-7z",
  "m0-5l4.5 8.5h-9z",
  "m-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z",
  "m0 5l4.5-8.5h-9z",
];

export const pair = ({ x, y }: Point): string => `${pixels(x)} ${pixels(y)}`;

export interface SymbolStyle {
  readonly color: string;
  /** An index into `SHAPES`. */
  readonly shape?: number;
  readonly hollow?: boolean;
}

export function drawSymbol(at: Point, { color, shape = 0, hollow }: SymbolStyle): string {
  const d = `M${pair(at)}${OUTLINES[shape % OUTLINES.length]}`;
  return element("path", { d, fill: hollow ? PAPER : color, stroke: color, "stroke-width": 1.5 });
}

export function drawLine(points: readonly Point[], stroke: string, attributes: Attributes = {}): string {
  if (points.length < 2) return "";
  return element("path", { d: `M${points.map(pair).join("L")}`, fill: "none", stroke, ...attributes });
}

export interface LegendEntry {
  readonly text: string;
  /** Draws a sample, at most 28 pixels wide, around a point. */
  readonly sample: (at: Point) => string;
}

export const across = ({ x, y }: Point): Point[] => [
  { x: x - 13, y },
  { x: x + 13, y },
];

/** Flows the entries into lines from `top` down, and gives where they end. */
export function drawLegend(entries: readonly LegendEntry[], top: number, width: number) {
  let [body, x, y, lineHeight] = ["", MARGIN, top, 0];
  for (const { text, sample } of entries) {
    const label = wrapLabel(text, width - 2 * MARGIN - 34, 3);
    if (x > MARGIN && x + 34 + label.width > width - MARGIN) [x, y, lineHeight] = [MARGIN, y + lineHeight, 0];
    body += sample({ x: x + 14, y: y + 10 }) + drawLabel(label, x + 34, y + label.height / 2, "start", MUTED);
    x += 48 + label.width;
    lineHeight = Math.max(lineHeight, label.height + 2);
  }
  return { body, bottom: y + lineHeight };
}

/** A remark under a figure, such as what it leaves out. */
export function drawFootnote(text: string | undefined, top: number, width: number) {
  if (!text) return { body: "", bottom: top };
  const label = wrapLabel(text, width - 2 * MARGIN, 16);
  return {
    body: drawLabel(label, MARGIN, top + 4 + label.height / 2, "start", MUTED),
    bottom: top + 4 + label.height,
  };
}
