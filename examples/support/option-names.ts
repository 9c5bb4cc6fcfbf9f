// The library's messages name its options. A program shows them under the names of its own flags or fields.

/** An option with a value, as in `cluster: "class"` or `ordered: { band: ["low", "high"] }`. */
const VALUE = String.raw`: (?:\{(?:[^{}]|\{[^{}]*\})*\}|\[[^\]]*\]|"[^"]*"|true|false|-?\d+(?:\.\d+)?)`;
/** Users' own names and formulas, which stay as they are. */
const QUOTED = String.raw`"(?:[^"\\]|\\.)*"|(?<!\w)'[^']*'(?!\w)`;

/** Most options are plain words too, so one counts as an option only beside these. */
const BEFORE = /\b(?:options?|[Ss]et|[Pp]ass|[Cc]heck|[Gg]ive|[Aa]dd \S+ to|under|out of) $|\bLeave $/;
const BEFORE_AT_END = /\b(?:as|with|in|needs) $/;
const AFTER_AT_START = /^(?:[.[]\S+)? (?:must|needs|is|goes|has no option|and \w+ go)\b/;
const JOINER = /^(?:,| and| or|, and|, or) $/;

/**
 * A message with each option replaced by its entry in `names`. Options that have no entry stay.
 *
 * @param spell - Words an option that the message gives a value. `parts` are the value's keys and leaves, in order.
 * @example
 * renameOptions('Set timeUnit to "days".', { timeUnit: "--time-unit" }); // 'Set --time-unit to "days".'
 */
export function renameOptions(
  message: string,
  names: Readonly<Record<string, string>>,
  spell = (option: string, parts: readonly string[]) => `${names[option]} (${parts.join(", ")})`,
): string {
  const pattern = new RegExp(
    String.raw`${QUOTED}|(?<![\w-])(?:the option )?(${Object.keys(names).join("|")})(?![\w(-])(${VALUE})?`,
    "g",
  );
  let lastEnd = -1;
  return message.replace(
    pattern,
    (text, option: string | undefined, value: string | undefined, at: number) => {
      if (!option) return text;
      const [before, after] = [message.slice(0, at), message.slice(at + text.length)];
      const isOption =
        text !== option ||
        /[A-Z]/.test(option) ||
        BEFORE.test(before) ||
        (BEFORE_AT_END.test(before) && /^(?:[.,;)]| and| or|$)/.test(after)) ||
        (/(?:^|[.:] )$/.test(before) && AFTER_AT_START.test(after)) ||
        (lastEnd >= 0 && JOINER.test(message.slice(lastEnd, at)));
      if (!isOption) return text;
      lastEnd = at + text.length;
      if (!value) return names[option];
      const parts = [...value.matchAll(/"([^"]*)"|[^\s"{}[\]:,]+/g)].map(([part, inner]) => inner ?? part);
      return spell(
        option,
        parts.filter((part) => part !== "direction"),
      );
    },
  );
}
