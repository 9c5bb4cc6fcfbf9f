/** Whether a code unit is white space, as in `\s`. */
function isSpace(unit: number): boolean {
  if (unit < 128) return unit === 32 || (unit >= 9 && unit <= 13);
  return /\s/.test(String.fromCharCode(unit));
}

/** The number of runs of characters between white space. */
export function countWords(text: string): number {
  let words = 0;
  let inWord = false;
  for (let i = 0; i < text.length; i++) {
    const isLetter = !isSpace(text.charCodeAt(i));
    if (isLetter && !inWord) words++;
    inWord = isLetter;
  }
  return words;
}
