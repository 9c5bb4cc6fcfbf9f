// What every figure is made of: its frame, symbols, lines, scales and legend.

import { formatNumber, roundStep } from "../../core/number-format.ts";
import { clamp, extent } from "../../numeric/summary.ts";
import { type Attributes, element, pixels, plainText, tooltip } from "../markup.ts";
import { darkStyle, drawLabel, FONT_SIZE, type Label, MUTED, oneLine, PAPER, wrapLabel } from "./labels.ts";

/** A Vega-Lite 5 specification with its data inline. */
export type VegaLiteSpec = Readonly<Record<string, unknown>>;

/** A picture. As the last value of a cell in a Deno notebook, it shows itself. */
export interface Figure {
  /** A whole SVG document. It has no ids, so any number can share a page. */
  readonly svg: string;
  /** What it shows, in words. The SVG holds the same text. */
  readonly alt: string;
  /** In pixels. */
  readonly width: number;
  readonly height: number;
  /** The same chart for Vega-Lite; null for a graph or a path diagram. */
  readonly vegaLite: VegaLiteSpec | null;
}

export const MARGIN = 12;

/** Gives `target` the method that Deno's Jupyter kernel calls. It is not enumerable, so JSON ignores it. */
export function showInNotebooks<T extends object>(target: T, bundle: Readonly<Record<string, string>>): T {
  return Object.defineProperty(target, Symbol.for("Jupyter.display"), { value: () => ({ ...bundle }) });
}

/** What a phone of 390 pixels has room for, within a page's margins. */
export const PHONE_WIDTH = 360;

/** Below this share of its size, a figure's text is under 11 pixels. */
export const LEAST_SCALE = 0.85;

type Redrawable = Figure & { readonly forPhone?: () => Figure };

/** A figure that a page can have drawn again for a phone, where shrinking it would leave its text too small. */
export function drawAtWidths(width: number, draw: (width: number) => Figure): Figure {
  return Object.defineProperty(draw(width), "forPhone", { value: () => draw(PHONE_WIDTH) });
}

export const phoneVersion = ({ forPhone }: Redrawable): Figure | undefined => forPhone?.();

interface Drawing {
  readonly body: string;
  readonly alt: string;
  readonly width: number;
  readonly height: number;
  readonly vegaLite?: VegaLiteSpec;
}

export function createFigure(drawing: Drawing): Figure {
  const [width, height, alt] = [Math.ceil(drawing.width), Math.ceil(drawing.height), plainText(drawing.alt)];
  const attributes = {
    xmlns: "http://www.w3.org/2000/svg",
    class: "ilp-figure",
    role: "img",
    "aria-label": alt,
    width,
    height,
    viewBox: `0 0 ${width} ${height}`,
    "font-family": "Arial, Helvetica, sans-serif",
    "font-size": FONT_SIZE,
  };
  const background = element("rect", { width, height, fill: PAPER });
  const svg = element("svg", attributes, `<style>${darkStyle()}</style>${background}${drawing.body}`);
  const vegaLite = drawing.vegaLite
    ? { $schema: "https://vega.github.io/schema/vega-lite/v5.json", description: alt, ...drawing.vegaLite }
    : null;
  return showInNotebooks({ svg, alt, width, height, vegaLite }, { "image/svg+xml": svg, "text/plain": alt });
}

/** Marks that show `text` under the pointer. */
export const withTooltip = (text: string, marks: string): string => element("g", {}, tooltip(text) + marks);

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

/** A level line at `y` through the given positions. */
export function drawLevel(xs: readonly number[], y: number, stroke: string, attributes?: Attributes): string {
  const points = xs.map((x) => ({ x, y }));
  return drawLine(points, stroke, attributes);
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

export interface Axis {
  readonly title: string;
  /** Shares from 0 to 1, shown as percentages. */
  readonly percent?: boolean;
  /** Ticks only at whole numbers. */
  readonly whole?: boolean;
  /** Ticks without their sign, for two amounts drawn back to back. */
  readonly unsigned?: boolean;
  /** For ratios: a half lies as far from 1 as a double. */
  readonly log?: boolean;
  /** Values to make room for, so that panels share a scale. */
  readonly spans?: readonly number[];
}

interface Scale {
  readonly domain: readonly [number, number];
  readonly ticks: readonly { readonly value: number; readonly label: Label }[];
  /** From 0 at the low end to 1 at the high end. */
  readonly share: (value: number) => number;
}

/** Ratios beyond this many doublings are drawn at the edge. */
const MOST_DOUBLINGS = 10;

function createLogScale(values: readonly number[], title: string, count: number): Scale {
  const doublings = (value: number) => clamp(Math.log2(value), -MOST_DOUBLINGS, MOST_DOUBLINGS);
  const { domain, ticks, share } = createScale(values.map(doublings), { title, whole: true }, count);
  return {
    domain: [2 ** domain[0], 2 ** domain[1]],
    ticks: ticks.map(({ value }) => ({ value: 2 ** value, label: oneLine(formatNumber(2 ** value)) })),
    share: (value) => share(doublings(value)),
  };
}

/** Round ticks that span the values, about `count` steps apart. */
export function createScale(values: readonly number[], axis: Axis, count: number): Scale {
  if (axis.log) return createLogScale(values, axis.title, count);
  let [least, most] = axis.percent || values.length === 0 ? [0, 1] : extent(values.concat(axis.spans ?? []));
  if (most - least <= 1e-9 * Math.abs(most)) {
    const pad = axis.whole ? 1 : Math.abs(most) / 10 || 1;
    [least, most] = [least - pad, most + pad];
  }
  const step = axis.percent ? 0.25 : Math.max(axis.whole ? 1 : 0, roundStep((most - least) / count));
  const [first, last] = [Math.floor(least / step + 1e-9), Math.ceil(most / step - 1e-9)];
  const ticks = Array.from({ length: last - first + 1 }, (_, index) => {
    const value = (first + index) * step;
    const digits = step >= 1 && Math.abs(value) < 1e9 ? 3 : 12;
    return {
      value,
      label: oneLine(
        axis.percent ? `${100 * value}%` : formatNumber(axis.unsigned ? Math.abs(value) : value, digits),
      ),
    };
  });
  const [low, high] = [first * step, last * step];
  return { domain: [low, high], ticks, share: (value) => (value - low) / (high - low) };
}

export const widestTick = ({ ticks }: Scale): number => Math.max(...ticks.map(({ label }) => label.width));

/** The ticks whose labels fit along `length` pixels with `room` for each, zero among them. */
export function spacedTicks(scale: Scale, length: number, room = widestTick(scale) + 6): Scale["ticks"] {
  const stride = Math.ceil(room / (length / (scale.ticks.length - 1)));
  const zero = Math.max(
    0,
    scale.ticks.findIndex(({ value }) => value === 0),
  );
  return scale.ticks.filter((_, index) => (index - zero) % stride === 0);
}

/** A legend's entry for a filled area. */
export const swatchLegend = (text: string, height: number, style: Attributes): LegendEntry => ({
  text,
  sample: ({ x, y }) => element("rect", { x: x - 11, y: y - height / 2, width: 22, height, ...style }),
});
