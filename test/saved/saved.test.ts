import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { deepFreeze, expectClose, expectRefusal } from "../support/assertions.ts";
import { USES, useFormulas } from "./uses.ts";

const SOURCE = new URL("../../src/", import.meta.url);
const read = (path, folder = import.meta.url) => readFileSync(new URL(path, folder), "utf8");
const open = (file) => deepFreeze(JSON.parse(read(file)));
const models = readdirSync(new URL(".", import.meta.url))
  .filter((file) => file.endsWith(".json") && file !== "formulas.json")
  .map((file) => ({ file, ...open(file) }));

/** For each kind, a field that no use can do without. */
const VITAL = {
  afm: "skills",
  autoencoder: "encoder",
  bkt: "skills",
  bktDetector: "slopes",
  bktState: "skills",
  contextualBkt: "skills",
  cox: "baselines",
  dropoutModel: "equation",
  effectReplicates: "estimates",
  gmm: "means",
  graphBootstrap: "edges",
  irt: "items",
  learner: "memory",
  logisticTracing: "skills",
  mixed: "groups",
  rasch: "students",
  regression: "equation",
  scm: "equations",
  semBootstrapPart: "draws",
  semFit: "parameters",
  studyModel: "equation",
  variableSearch: "model",
};

function expectSame(actual, expected, label) {
  if (typeof expected === "number") return expectClose(actual, expected, 1e-7, label);
  if (!Array.isArray(expected)) return expect(actual, label).toBe(expected);
  expect(actual, label).toHaveLength(expected.length);
  for (const [at, entry] of expected.entries()) expectSame(actual[at], entry, `${label}[${at}]`);
}

/** The path of every field, through the first entry of each array. */
function pathsOf(value) {
  if (typeof value !== "object" || value === null) return [];
  const keys = Object.keys(value).slice(0, Array.isArray(value) ? 1 : undefined);
  return keys.flatMap((key) => [[key], ...pathsOf(value[key]).map((path) => [key, ...path])]);
}

function without(model, path) {
  const copy = structuredClone(model);
  delete path.slice(0, -1).reduce((part, key) => part[key], copy)[path.at(-1)];
  return JSON.parse(JSON.stringify(copy));
}

function expectSafe(use, label) {
  let values = [];
  try {
    values = [use()].flat(Number.POSITIVE_INFINITY);
  } catch (error) {
    expect(error.name, `${label}: ${error.message}`).toBe("CausalError");
  }
  expect(
    values.filter((value) => value === undefined || Number.isNaN(value)),
    label,
  ).toEqual([]);
}

it("has a file for every kind and version that the source writes or checks", () => {
  const source = readdirSync(SOURCE, { recursive: true })
    .filter((path) => path.endsWith(".ts"))
    .map((path) => read(path, SOURCE))
    .join("\n");
  const written = [...source.matchAll(/kind: "(\w+)",\s+version: (\d+)/g)].map(
    ([, kind, at]) => `${kind} ${at}`,
  );
  const saved = models
    .filter(({ model }) => model.version)
    .map(({ model }) => `${model.kind} ${model.version}`);
  expect(saved).toEqual(expect.arrayContaining(written));
  expect(written.length).toBeGreaterThanOrEqual(saved.length);
  expect(new Set(models.map(({ model }) => model.kind))).toEqual(new Set(Object.keys(USES)));
});

describe.each(models)("$file", ({ model, inputs, expected }) => {
  describe.each(Object.keys(expected))("%s", (name) => {
    const use = (saved) => USES[model.kind][name](saved, inputs);

    it("gives the recorded values", () => expectSame(use(model), expected[name], name));

    it.each([[undefined], ["damaged"], [["damaged", null]]])(
      "refuses a copy with a vital field set to %j",
      (value) => {
        const field = VITAL[model.kind];
        expect(model).toHaveProperty(field);
        expectRefusal(() => use({ ...model, [field]: value }), "invalid-model", "damaged", field);
      },
    );

    const paths = pathsOf(model).map((path) => ({ path, label: path.join(".") }));
    const check = ({ path, label }) => expectSafe(() => use(without(model, path)), label);

    it("gives a CausalError or whole values, whichever field is lost", () => {
      for (const lost of paths) check(lost);
    });

    if (model.version) {
      it("refuses a newer version", () =>
        expectRefusal(() => use({ ...model, version: 1000 }), "invalid-model", "version 1000", "Upgrade"));
    }
  });
});

describe("formulas.json", () => {
  const { formulas, inputs, expected } = open("formulas.json");

  it("gives the recorded values", () => expectSame(useFormulas(formulas, inputs), expected, "formulas"));

  it.each(Object.entries(formulas))("refuses %s when it is cut short", (name, formula) => {
    const cut = formula.slice(0, formula.lastIndexOf(")"));
    expectRefusal(() => useFormulas({ [name]: cut }, inputs), "syntax");
  });
});
