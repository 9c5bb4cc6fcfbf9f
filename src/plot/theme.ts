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
