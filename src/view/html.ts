// A description as HTML: an article for a notebook, or a whole page.

import { type Figure, LEAST_SCALE, PHONE_WIDTH, phoneVersion } from "./charts/figure.ts";
import { type Block, blocksOf, type Description } from "./document.ts";
import { element, escapeMarkup, plainText } from "./markup.ts";

/** Every rule is scoped, because a notebook puts the article on its own page. */
const ARTICLE_STYLE = `
.ilp-report{--ink:#1b2230;--muted:#596273;--rule:#d9dde4;--paper:#fff;--band:#f2f4f7;--accent:#0072b2;--warm:#fdf3e1;
color:var(--ink);background:var(--paper);font:16px/1.55 system-ui,sans-serif;max-width:54rem;margin:0 auto;padding:1rem 1rem 2rem;overflow-wrap:anywhere}
@media screen and (prefers-color-scheme:dark){.ilp-report{--ink:#e8ebf0;--muted:#a6afbf;--rule:#394150;--paper:#14171d;--band:#1e232c;--accent:#3d9be0;--warm:#352812}}
.ilp-report h1{font-size:1.7em;line-height:1.25;margin:.6em 0 .4em}
.ilp-report h2{font-size:1.2em;margin:1.8em 0 .6em;padding-bottom:.2em;border-bottom:1px solid var(--rule);break-after:avoid}
.ilp-report ul{padding-left:1.3em}
.ilp-report li{margin:.45em 0;break-inside:avoid}
.ilp-report .findings,.ilp-report .cautions{list-style:none;padding:0}
.ilp-report .findings li,.ilp-report .cautions li{padding:.6em .9em;border-left:4px solid var(--accent);background:var(--band)}
.ilp-report .cautions li{border-color:#e69f00;background:var(--warm)}
.ilp-report figure,.ilp-report pre,.ilp-report .scroll{margin:1em 0;overflow-x:auto}
.ilp-report figure{break-inside:avoid}
.ilp-report svg{display:block;max-width:100%;height:auto;margin:auto}
.ilp-report pre{font-size:.8em;line-height:1.4}
.ilp-report table{border-collapse:collapse;font-size:.9em;font-variant-numeric:tabular-nums}
.ilp-report th,.ilp-report td{padding:.35em .7em;border-bottom:1px solid var(--rule);text-align:left;vertical-align:top;overflow-wrap:break-word;max-width:26em}
.ilp-report th{color:var(--muted);font-weight:600;vertical-align:bottom}
.ilp-report tr{break-inside:avoid}
.ilp-report .number{text-align:right}
.ilp-report td.number{white-space:nowrap}
@media print{.ilp-report{font-size:10.5pt;max-width:none;padding:0}.ilp-report figure div{min-width:0!important}.ilp-report svg{max-height:22cm}
.ilp-report table{font-size:.8em}.ilp-report pre{white-space:pre-wrap}.ilp-report figure,.ilp-report .scroll{overflow:visible}}`;

const PAGE_STYLE =
  "body{margin:0;background:#fff}@media screen and (prefers-color-scheme:dark){:root{color-scheme:dark}body{background:#14171d}}";

/** The most columns of a table whose rows a phone shows as cards. A wider one scrolls. */
const MOST_STACKED = 16;

function phoneStyle(): string {
  const headings = Array.from(
    { length: MOST_STACKED },
    (_, column) => `.ilp-report .stacked td:nth-child(${column + 1})::before{content:var(--h${column})}`,
  );
  return `.ilp-report .phone{display:none}
@media screen and (max-width:44rem){.ilp-report .phone{display:block}.ilp-report .desk,.ilp-report .stacked thead{display:none}
.ilp-report h1{font-size:1.4em}.ilp-report pre{white-space:pre-wrap}.ilp-report th,.ilp-report td{padding:.35em .4em}
.ilp-report .stacked,.ilp-report .stacked tbody,.ilp-report .stacked tr{display:block}
.ilp-report .stacked tr{padding:.5em 0;border-bottom:1px solid var(--rule)}
.ilp-report .stacked td,.ilp-report .stacked td.number{display:grid;grid-template-columns:38% minmax(0,1fr);gap:.6em;padding:.1em 0;border:0;max-width:none;text-align:left;white-space:normal}
.ilp-report .stacked td:first-child{font-weight:600}.ilp-report .stacked td::before{color:var(--muted);font-weight:400}${headings.join("")}}`;
}

const textElement = (name: string, text: string) => element(name, {}, escapeMarkup(text));

type TableBlock = Extract<Block, { type: "table" }>;

/** By the longest run of each column that cannot wrap, at about 8 pixels a letter. */
function fitsPhone({ header, rows, numeric }: TableBlock): boolean {
  const longest = (text: string) => text.split(" ").reduce((most, word) => Math.max(most, word.length), 0);
  const letters = header.map((heading, column) =>
    rows.reduce(
      (most, { [column]: cell }) =>
        Math.max(
          most,
          numeric[column] ? cell.length : Math.max(longest(cell), Math.min(14, cell.length / 3)),
        ),
      longest(heading),
    ),
  );
  return letters.reduce((width, count) => width + 8.8 * count + 12, 0) < PHONE_WIDTH;
}

/** A CSS string, with all but letters and digits escaped. */
const cssText = (text: string): string =>
  `'${plainText(text).replace(/[^\p{L}\d]/gu, (sign) => `\\${sign.codePointAt(0)?.toString(16)} `)}'`;

/** A figure that cannot shrink enough, and has no version for a phone, scrolls. */
function renderFigure(figure: Figure): string {
  const place = ({ svg, width }: Figure, name?: string) =>
    element("div", { class: name, style: `min-width:${Math.round(LEAST_SCALE * width)}px` }, svg);
  const phone = phoneVersion(figure);
  return `<figure>${phone ? place(figure, "desk") + place(phone, "phone") : place(figure)}</figure>`;
}

function renderTable(table: TableBlock): string {
  const { header, rows, numeric } = table;
  const stacked = header.length <= MOST_STACKED &&
    !fitsPhone(table) && {
      class: "stacked",
      style: header.map((heading, column) => `--h${column}:${cssText(heading)}`).join(";"),
    };
  const row = (cells: readonly string[], tag: string) =>
    `<tr>${cells.map((cell, column) => element(tag, { class: numeric[column] ? "number" : undefined }, escapeMarkup(cell))).join("")}</tr>`;
  const body = rows.map((cells) => row(cells, "td")).join("\n");
  return `<div class="scroll" tabindex="0">${element("table", stacked || {}, `<thead>${row(header, "th")}</thead><tbody>${body}</tbody>`)}</div>`;
}

function renderBlock(block: Block): string {
  switch (block.type) {
    case "heading":
      return textElement("h2", block.text);
    case "paragraph":
      return textElement("p", block.text);
    case "verbatim":
      return `<pre>${block.items.map(escapeMarkup).join("\n")}</pre>`;
    case "table":
      return renderTable(block);
    case "figure":
      return block.figure ? renderFigure(block.figure) : "";
    default:
      return element(
        "ul",
        { class: block.type },
        block.items.map((item) => textElement("li", item)).join("\n"),
      );
  }
}

/** A fragment with its own styles. */
export function renderArticle({ title, content }: Description): string {
  const blocks = [textElement("h1", title), ...blocksOf(content).map(renderBlock)];
  return `<style>${ARTICLE_STYLE}\n${phoneStyle()}</style>\n<article class="ilp-report">\n${blocks.join("\n")}\n</article>`;
}

export function renderPage(description: Description): string {
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
${textElement("title", description.title)}
<style>${PAGE_STYLE}</style>
</head>
<body>
${renderArticle(description)}
</body>
</html>
`;
}
