/** At most 40 characters, ending with a whole word where there are several. */
const shorten = (text: string) => (text.length <= 40 ? text : text.slice(0, 40).replace(/\s\S*$/, ""));

/** Joins words, in any script and spelling, into one camel-case name. */
export function camelCase(...parts: readonly string[]): string {
  const words = parts
    .flatMap((part) => shorten(part).split(/[^\p{L}\p{M}\p{N}]+/u))
    .filter((word) => word !== "");
  return words
    .map((word) => (word === word.toUpperCase() ? word.toLowerCase() : word))
    .map((word, index) =>
      word.replace(/^./u, (letter) => (index === 0 ? letter.toLowerCase() : letter.toUpperCase())),
    )
    .join("");
}

/** `name`, numbered if need be to differ, even by more than case, from those taken. It joins them. */
export function claimName(name: string, taken: string[]): string {
  const isTaken = (candidate: string) =>
    taken.some((other) => other.toLowerCase() === candidate.toLowerCase());
  let unique = name;
  for (let number = 2; isTaken(unique); number++) unique = `${name}${/\d$/.test(name) ? "_" : ""}${number}`;
  taken.push(unique);
  return unique;
}
