// Reads a figure's SVG back as boxes.
import { textWidth } from "../../src/view/charts/labels.ts";

const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', "#39": "'" };

export const unescapeMarkup = (text) => text.replace(/&(\w+|#39);/g, (_, name) => ENTITIES[name]);

const attribute = (tag, name) => tag.match(new RegExp(` ${name}="([^"]*)"`))?.[1];

export function textBoxes(svg) {
  return [...svg.matchAll(/<text([^>]*)>([^<]*)</g)].map(([, tag, content]) => {
    const text = unescapeMarkup(content);
    const width = textWidth(text);
    const left =
      attribute(tag, "x") - width * { start: 0, middle: 0.5, end: 1 }[attribute(tag, "text-anchor")];
    const baseline = Number(attribute(tag, "y"));
    return { text, left, right: left + width, top: baseline - 12, bottom: baseline + 3 };
  });
}

export function nodeBoxes(svg) {
  return [...svg.matchAll(/<g><title>([^<]*)<\/title><rect([^>]*)>/g)].map(([, title, tag]) => {
    const [left, top, width, height] = ["x", "y", "width", "height"].map((name) =>
      Number(attribute(tag, name)),
    );
    return { text: unescapeMarkup(title), left, top, right: left + width, bottom: top + height };
  });
}

/** By the edge's description: its markup, and the ends of its curve's pieces. */
export function edgesOf(svg) {
  const groups = [...svg.matchAll(/<g><title>([^<]*)<\/title>(<path d="([^"]*)".*?)<\/g>/g)];
  const pointsOf = (path) =>
    path
      .split(/[MC]/)
      .slice(1)
      .map((piece) => piece.split(" ").slice(-2).map(Number));
  return new Map(
    groups.map(([, title, markup, path]) => [unescapeMarkup(title), { markup, points: pointsOf(path) }]),
  );
}

export function overlap(a, b) {
  return (
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0.2 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 0.2
  );
}

/** The labels that are clipped, or that overlap another. */
export function findFaults({ svg, width, height }) {
  const boxes = textBoxes(svg);
  return boxes.flatMap((box, index) => [
    ...(box.left >= 0 && box.top >= 0 && box.right <= width && box.bottom <= height
      ? []
      : [`clipped: ${box.text}`]),
    ...boxes
      .slice(0, index)
      .filter((other) => overlap(box, other))
      .map((other) => `${box.text} over ${other.text}`),
  ]);
}
