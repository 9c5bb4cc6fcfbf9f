// A description as plain text.

import { type Block, blocksOf, type Description } from "./document.ts";
import { plainText } from "./markup.ts";

const LINE_LENGTH = 100;
/** A longer name of a row gets a line of its own, so that it does not push every row's figures out of sight. */
const WIDEST_NAME = 60;

/** Terminal cells: two for East Asian characters and emoji, none for combining marks. */
function cellsWide(text: string): number {
  const wide = text.match(
    /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff01-\uff60\p{Emoji_Presentation}]/gu,
  );
  return [...text.replace(/\p{Mn}/gu, "")].length + (wide?.length ?? 0);
}

function wrap(text: string, bullet = ""): string {
  const lines: string[] = [];
  for (const word of plainText(text).split(" ")) {
    const last = lines.length - 1;
    if (last >= 0 && bullet.length + lines[last].length + word.length < LINE_LENGTH)
      lines[last] += ` ${word}`;
    else lines.push(word);
  }
  return bullet + lines.join(`\n${" ".repeat(bullet.length)}`);
}

function alignTable({ header, rows, numeric }: Extract<Block, { type: "table" }>): string {
  const lines = [header, ...rows].map((row) => row.map(plainText));
  const overflows = (cell: string, column: number) => column === 0 && cellsWide(cell) > WIDEST_NAME;
  const widths = header.map((_, column) =>
    lines.reduce(
      (most, row) => (overflows(row[column], column) ? most : Math.max(most, cellsWide(row[column]))),
      0,
    ),
  );
  const pad = (cell: string, column: number) => {
    if (overflows(cell, column)) return `${cell}\n  ${" ".repeat(widths[column])}`;
    const space = " ".repeat(widths[column] - cellsWide(cell));
    return numeric[column] ? space + cell : cell + space;
  };
  return lines.map((row) => `  ${row.map(pad).join("  ")}`.trimEnd()).join("\n");
}

const underline = (text: string, rule: string) =>
  `${plainText(text)}\n${rule.repeat(Math.min(LINE_LENGTH, cellsWide(text)))}`;

function renderBlock(block: Block): string {
  switch (block.type) {
    case "heading":
      return underline(block.text, "-");
    case "paragraph":
      return wrap(block.text);
    case "verbatim":
      return block.items.map(plainText).join("\n");
    case "table":
      return alignTable(block);
    case "figure":
      return "";
    default:
      return block.items.map((item) => wrap(item, block.type === "cautions" ? "! " : "- ")).join("\n");
  }
}

export function renderText({ title, content }: Description): string {
  return [underline(title, "="), ...blocksOf(content).map(renderBlock)]
    .filter((part) => part !== "")
    .join("\n\n");
}
