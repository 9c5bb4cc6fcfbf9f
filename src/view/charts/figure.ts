import { element, plainText, tooltip } from "../markup.ts";
import { darkStyle, FONT_SIZE, PAPER } from "./labels.ts";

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
