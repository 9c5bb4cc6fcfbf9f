// Markup in which users' text stays text.
const ENTITIES: Readonly<Record<string, string>> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&quot;",
  "'": "&#39;",
};

/** One line, without what XML forbids, a terminal would obey, or would reverse the text after it. */
export function plainText(text: string): string {
  return text
    .replace(/[\t\n\r]+/g, " ")
    .replace(/[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu, "\ufffd");
}

export function escapeMarkup(text: string): string {
  return plainText(text).replace(/[&<>"']/g, (character) => ENTITIES[character]);
}

export type Attributes = Readonly<Record<string, string | number | undefined>>;

export const pixels = (value: number): string => String(Math.round(value * 10) / 10);

/** `content` is markup already; attribute values are escaped here. */
export function element(name: string, attributes: Attributes, content = ""): string {
  let tag = name;
  for (const [key, value] of Object.entries(attributes)) {
    if (value !== undefined)
      tag += ` ${key}="${typeof value === "number" ? pixels(value) : escapeMarkup(value)}"`;
  }
  return `<${tag}>${content}</${name}>`;
}

export const tooltip = (text: string): string => element("title", {}, escapeMarkup(text));
