// A description as HTML: an article for a notebook, or a whole page.

import { type Block, blocksOf, type Description } from "./document.ts";
import { element, escapeMarkup } from "./markup.ts";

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

/** Below this share of its size a figure's text is too small, so it scrolls instead. */
const LEAST_SCALE = 0.64;

const textElement = (name: string, text: string) => element(name, {}, escapeMarkup(text));

function renderTable({ header, rows, numeric }: Extract<Block, { type: "table" }>): string {
  const row = (cells: readonly string[], tag: string) =>
    `<tr>${cells.map((cell, column) => element(tag, { class: numeric[column] ? "number" : undefined }, escapeMarkup(cell))).join("")}</tr>`;
  const body = rows.map((cells) => row(cells, "td")).join("\n");
  return `<div class="scroll" tabindex="0"><table><thead>${row(header, "th")}</thead><tbody>${body}</tbody></table></div>`;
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
    case "figure": {
      if (!block.figure) return "";
      const { svg, width } = block.figure;
      return `<figure>${element("div", { style: `min-width:${Math.round(LEAST_SCALE * width)}px` }, svg)}</figure>`;
    }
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
  return `<style>${ARTICLE_STYLE}</style>\n<article class="ilp-report">\n${blocks.join("\n")}\n</article>`;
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
