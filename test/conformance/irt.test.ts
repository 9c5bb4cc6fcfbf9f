import { expect, it } from "vitest";
import {
  analyzeItems,
  fitIrt,
  irtInformation,
  joinTables,
  parseCsv,
  scoreIrt,
  toRows,
} from "../../src/index.ts";
import { expectClose, expectPlainData } from "../support/assertions.ts";
import { describeShared, readShared, readSharedJson } from "../support/shared.ts";

const MODELS = { Rasch: "rasch", "2PL": "2pl", "3PL": "3pl", graded: "graded", gpcm: "partialCredit" };
const casesOf = (name) => readSharedJson(`reference/irt/${name}.json`).cases;
const named = (items, name) => items.find(({ item }) => item === name);
const expectRatio = (actual, expected, label) => expectClose(actual / expected, 1, 5e-3, label);
const flat = ({ a, d, logitG }) => [a, ...d, logitG].filter((value) => typeof value === "number");

function readWide(path, omit = []) {
  const table = parseCsv(readShared(path));
  return {
    table,
    options: { student: "learner", items: table.names.slice(1).filter((name) => !omit.includes(name)) },
  };
}

describeShared("item response models against mirt", 12, () => {
  it.each(casesOf("models"))("$id", (want) => {
    const { table, options } = readWide(want.data);
    const log = toRows(table).flatMap((row) =>
      options.items.map((item) => ({ student: row.learner, item, correct: row[item] })),
    );
    const fit = fitIrt(log, { model: MODELS[want.model], priors: want.priors ?? "none", missing: "drop" });
    expectPlainData(fit);
    expect([fit.students, fit.parameters, fit.converged]).toEqual([want.n, want.npar, true]);
    expectClose(fit.logLikelihood + fit.logPrior - want.logLik - want.logPrior, 0, 1e-3, "objective");
    expectClose(fit.logPrior - want.logPrior, 0, 1e-2, "logPrior");
    expectClose([fit.variance, fit.reliability], [want.variance, want.reliability], 2e-3);
    if (want.varianceSe) expectRatio(fit.varianceSe, want.varianceSe, "varianceSe");
    for (const item of want.items) {
      const own = named(fit.items, item.item);
      expectClose(flat(own), flat(item), 2e-3, item.item);
      for (const [at, se] of flat(item.se).entries()) expectRatio(flat(own.se)[at], se, `se of ${item.item}`);
    }
    const scores = toRows(scoreIrt(fit, table, options));
    for (const [row, eap] of want.scores.eap.entries()) {
      const { ability, se } = scores.find(({ student }) => student === `L${row + 1}`);
      expectClose([ability, se], [eap, want.scores.se[row]], 2e-3, `row ${row}`);
    }
    const { theta: abilities, test, firstItem } = want.information;
    for (const [items, values] of [
      [undefined, test],
      [[want.items[0].item], firstItem],
    ]) {
      for (const [at, { information }] of toRows(irtInformation(fit, { items, abilities })).entries())
        expectRatio(information, values[at], "information");
    }
  });
});

describeShared("item analysis against psych and R", 7, () => {
  it.each(casesOf("classical"))("$id", (want) => {
    const { table, options } = readWide(want.data);
    const { alpha, standardizedAlpha, items } = analyzeItems(table, options);
    expectClose([alpha, standardizedAlpha], [want.alpha, want.standardizedAlpha], 1e-7);
    for (const { item, n, mean, itemRest, alphaWithout } of want.items) {
      const own = named(items, item);
      expectClose(
        [own.answers, own.mean, own.itemRest, own.alphaWithout],
        [n, mean, itemRest, alphaWithout],
        1e-7,
        item,
      );
    }
  });

  it.each(casesOf("dif"))("$id", (want) => {
    const { table, options } = readWide(want.data, want.omit);
    const data = joinTables(table, parseCsv(readShared(want.learners)), { on: "learner" });
    const { items, comparisons } = analyzeItems(data, {
      ...options,
      group: want.group,
      purify: want.purify ?? false,
    });
    expect(comparisons[0].leftOutOfAnchor.toSorted()).toEqual(want.leftOutOfAnchor.toSorted());
    for (const test of ["mantelHaenszel", "logistic"]) {
      for (const { item, ...figures } of want[test]) {
        const own = named(items, item).dif[0][test];
        for (const [name, value] of Object.entries(figures))
          expectClose(own[name === "p" ? "pValue" : name], value, 1e-6, `${item} ${name}`);
      }
    }
  });

  it("doubts the key of sat12's Q32, and of no other item", () => {
    const { table, options } = readWide("data/items/sat12-responses.csv");
    const doubted = analyzeItems(table, options).items.filter(({ flagCodes }) =>
      flagCodes.includes("wrong-key"),
    );
    expect(doubted.map(({ item }) => item)).toEqual(["Q32"]);
  });
});
