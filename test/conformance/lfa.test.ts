import { describe, expect, it } from "vitest";
import { fitAfm, lfa, mergeSkills } from "../../src/methods/afm/index.ts";
import { summary } from "../../src/report/index.ts";
import { describeShared, readSharedJson } from "../support/shared.ts";
import { expectCriteria, expectWithin, readCaseLog } from "./afm-logs.ts";

function readStart(reference) {
  const log = readCaseLog(reference);
  if (!reference.merge) return log;
  const into = {};
  for (const [old, merged] of Object.entries(reference.merge)) into[merged] = [...(into[merged] ?? []), old];
  return mergeSkills(log, { into }).log;
}

const splitOf = ({ skill, factor, value }) => [skill, factor, value];

describeShared("lfa.json", 18, () => {
  const { cases } = readSharedJson("reference/tutoring/lfa.json");

  describe.each(cases)("$name", (reference) => {
    const log = readStart(reference);
    const splits = { factors: reference.factors, operators: ["split"], crossValidate: [] };

    it("scores the start", () => {
      expectCriteria(lfa(log, { ...splits, maxModels: 1 }).start, reference.start.datashop);
    });

    const conventions = [
      ["datashop", "datashop"],
      ["none", "unpenalised"],
    ];
    it.each(reference.firstLevel ? conventions : [])(
      "scores each distinct split once, with penalty %s",
      (penalty, field) => {
        const maxModels = reference.firstLevel.length + 2;
        const children = lfa(log, { ...splits, penalty, maxModels }).tree.filter(
          ({ parent }) => parent === 0,
        );
        expect(children.length).toBe(reference.firstLevel.length);
        for (const expected of reference.firstLevel) {
          const child = children.find(
            ({ operation }) => splitOf(operation).join() === splitOf(expected).join(),
          );
          expectWithin(child.bic, expected[field].bic, 1e-3);
          expectWithin(child.aic, expected[field].aic, 1e-3);
        }
      },
    );

    it.each([
      ["bic", reference.greedyBic],
      ["aic", reference.greedyAic],
    ])("passes along the greedy %s path", (criterion, path) => {
      const maxModels = 1 + path.reduce((total, { candidates }) => total + candidates, 0);
      const { tree } = lfa(log, { ...splits, criterion, maxModels });
      let parent = 0;
      for (const step of path) {
        const children = tree
          .filter((node) => node.parent === parent)
          .sort((a, b) => a[criterion] - b[criterion]);
        expect(splitOf(children[0].operation)).toEqual(splitOf(step));
        expectWithin(children[0].bic, step.datashop.bic, 1e-3);
        if (!step.improves) break;
        parent = children[0].id;
      }
    });

    it.each(reference.bestFirstBic ? [reference.bestFirstBic] : [])(
      "scores as many models in $expansions expansions",
      (expected) => {
        const { tree, best } = lfa(log, { ...splits, maxModels: expected.modelsScored });
        expect(tree.filter(({ expanded }) => expanded).length).toBe(expected.expansions);
        expect(best.operations.map(splitOf)).toEqual(expected.splits);
        expectCriteria(best.model, expected.datashop);
      },
    );
  });

  it("does better on geometry with merges, in a table that refits to the same model", () => {
    const log = readCaseLog(cases[0]);
    const { best, crossValidation } = lfa(log, { factors: cases[0].factors, operators: ["split", "merge"] });
    expect(best.model.bic).toBeLessThan(cases[0].bestFirstBic.datashop.bic - 100);
    expectWithin(fitAfm(log, { skillModel: best.skillModel }).bic, best.model.bic, 1e-6);
    expect(crossValidation.map(({ by, start, best }) => [by, best.rmse < start.rmse])).toEqual([
      ["student", true],
      ["item", true],
    ]);
  }, 60_000);

  it("proposes by default a short list on geometry, in which no change touches what another made", () => {
    const found = lfa(readCaseLog(cases[0]), { factors: cases[0].factors });
    const given = found.start.skills.map(({ skill }) => skill);
    expect(found.proposals[0].edits[0].from).toBe("ALT:COMPOSE-BY-MULTIPLICATION");
    expect(found.proposals.length).toBeLessThanOrEqual(5);
    expect(given).toEqual(
      expect.arrayContaining(found.proposals.flatMap(({ edits }) => edits.map(({ from }) => from))),
    );
    expect(
      Math.max(
        ...summary(found)
          .split("\n")
          .map(({ length }) => length),
      ),
    ).toBeLessThan(400);
  });

  it("does no worse on geometry for being allowed to add skills", () => {
    const log = readCaseLog(cases[0]);
    const search = (operators) => lfa(log, { factors: cases[0].factors, operators, crossValidate: [] });
    expect(search(["split", "add", "merge"]).best.model.bic).toBeLessThanOrEqual(
      search(["split", "merge"]).best.model.bic,
    );
  }, 60_000);
});
