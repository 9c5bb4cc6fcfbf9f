import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseCsv, toCsv, toRows } from "../../src/data/index.ts";
import * as formats from "../../src/io/formats/index.ts";
import * as samples from "./samples.ts";

const CSV =
  'Marks\n\nstudent;day;mark;note\n007;15/03/2024 9:05;1.071,5;"a; ""b"""\n012;2024-03-16;7%;NA\nTotal;;1.078,5;\n';

const READERS = {
  parseCsv: [CSV, (text) => toCsv(toRows(parseCsv(text)))],
  "parseDataShop, transactions": [
    samples.TRANSACTIONS,
    (text) => toRows(formats.parseDataShop(text, { skillModel: "Fine" }).log),
  ],
  "parseDataShop, steps": [samples.KDD_STEPS, (text) => toRows(formats.parseDataShop(text).log)],
  parseSkillModel: [
    samples.SKILL_MODEL,
    (text) => formats.toSkillModel(formats.parseSkillModel(text).map, { name: "a", template: text }),
  ],
  parseDataShopValues: [samples.MODEL_VALUES, formats.parseDataShopValues],
  parseAssistments: [samples.ASSISTMENTS, (text) => toRows(formats.parseAssistments(text).log)],
  parseMoodleLog: [samples.MOODLE, (text) => toRows(formats.parseMoodleLog(text, { identifyBy: "id" }).log)],
  parseXapi: [JSON.stringify(samples.STATEMENTS), (text) => toRows(formats.parseXapi(text).events)],
  parseTetradGraph: [samples.TETRAD_GRAPH, formats.parseTetradGraph],
  parseTetradKnowledge: [samples.TETRAD_KNOWLEDGE, formats.parseTetradKnowledge],
  parseTetradCovariance: [samples.TETRAD_COVARIANCE, formats.parseTetradCovariance],
  parseTetradData: [samples.TETRAD_DATA, (text) => toRows(formats.parseTetradData(text))],
  parseDagitty: [samples.DAGITTY, formats.parseDagitty],
};

const PIECES = [
  ..."\"',;\t\n\r .-09{}[]()*\\:=\0\ufeff\ud800",
  "",
  "",
  "1e999",
  "null",
  "__proto__",
  "~~",
  "-->",
];
const edits = fc.array(
  fc.tuple(fc.nat(9999), fc.constantFrom(0, 0, 1, 1, 2, 7, 40, 9999), fc.constantFrom(...PIECES)),
  { minLength: 1, maxLength: 5 },
);

function damage(sample, changes) {
  return changes.reduce((text, [place, length, piece]) => {
    const at = place % (text.length + 1);
    return text.slice(0, at) + piece + text.slice(at + length);
  }, sample);
}

function outcomeOf(call) {
  try {
    call();
    return "result";
  } catch (error) {
    return error.name === "CausalError" ? "refusal" : error.stack;
  }
}

describe.each(Object.entries(READERS))("%s", (_, [sample, read]) => {
  it("gives a result or a CausalError for damaged text", () => {
    expect(outcomeOf(() => read(sample))).toBe("result");
    fc.assert(
      fc.property(
        edits,
        (changes) =>
          void expect(outcomeOf(() => read(damage(sample, changes)))).toMatch(/^(result|refusal)$/),
      ),
      { seed: 5, numRuns: 600 },
    );
  });

  it("gets through long runs of one character", () => {
    for (const piece of [" ", '"', "1", ",", "\n", "(", '\\"', "\t"]) {
      for (const at of [0, sample.length >> 1, sample.length - 2]) {
        const text = sample.slice(0, at) + piece.repeat(50_000) + sample.slice(at);
        expect(outcomeOf(() => read(text))).toMatch(/^(result|refusal)$/);
      }
    }
  });
});

it("refuses arguments of the wrong kind in every function", () => {
  for (const [name, call] of Object.entries(formats)) {
    for (const argument of [undefined, null, 3, [null], { edges: 1 }]) {
      expect(
        outcomeOf(() => call(argument)),
        name,
      ).toBe("refusal");
    }
  }
});
