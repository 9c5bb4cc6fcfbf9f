import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { toCsv } from "../../src/data/index.ts";
import { createGraph } from "../../src/graph/graph.ts";
import { parseAssistments, parseDataShop, parseXapi, toLavaan } from "../../src/io/formats/index.ts";
import { fitAfm } from "../../src/methods/afm/index.ts";
import { fitBkt } from "../../src/methods/bkt/index.ts";
import { fitSem } from "../../src/methods/sem/index.ts";
import { expectClose } from "../support/assertions.ts";

describe("a tutor's export", () => {
  const random = createRandom(1);
  const rows = Array.from({ length: 600 }, (_, order) => ({
    student: `s${order % 30}`,
    item: `q${Math.floor(order / 30)}`,
    skill: Math.floor(order / 30) % 2 === 0 ? "add" : "divide",
    correct: Number(random.uniform() < 0.3 + order / 1200),
    order,
  }));
  const csvOf = (convert) => toCsv(rows.map(convert).reverse());
  const timeOf = ({ order }) => new Date(1.7e12 + order * 1000).toISOString();
  const logs = {
    DataShop: () =>
      parseDataShop(
        csvOf((row) => ({
          "Anon Student Id": row.student,
          Time: timeOf(row),
          "Problem Name": row.item,
          "Step Name": "answer",
          Outcome: row.correct ? "CORRECT" : "HINT",
          "KC (Default)": row.skill,
        })),
      ),
    ASSISTments: () =>
      parseAssistments(
        csvOf((row) => ({
          order_id: row.order,
          user_id: row.student,
          problem_id: row.item,
          correct: row.correct,
          skill_name: row.skill,
        })),
      ),
    xAPI: () =>
      parseXapi(
        rows.map((row) => ({
          actor: { openid: row.student },
          verb: { id: "http://adlnet.gov/expapi/verbs/answered" },
          object: { id: row.item },
          result: { success: row.correct === 1 },
          context: { contextActivities: { parent: { id: row.skill } } },
          timestamp: timeOf(row),
        })),
      ),
  };

  it.each(Object.entries(logs))("from %s is fitted like the plain log", (_, read) => {
    expectClose(fitBkt(read().log).logLikelihood, fitBkt(rows).logLikelihood);
    expectClose(fitAfm(read().log).logLikelihood, fitAfm(rows).logLikelihood);
  });
});

describe("a graph's lavaan text", () => {
  const random = createRandom(2);
  const data = Array.from({ length: 300 }, () => {
    const [f, g] = [random.normal(), random.normal()];
    const near = (factor) => factor + random.normal();
    return { a: near(f), b: near(f), c: near(f), d: near(g), e: near(g), "time on task": near(g + f / 4) };
  });
  const factors = ["f --> a", "f --> b", "f --> c", "g --> d", "g --> e", "g --> time on task"];

  it.each([
    [{ edges: ["a --> b", "a --> time on task", "d --> b"] }],
    [{ nodes: ["a", "b", "c", "d", "e"], edges: ["a --> b", "d --> c", "b <-> c"] }],
    [{ edges: ["a --> b", "d --> c", "a <-> c", "e --> c"] }],
    [{ edges: factors, latent: ["f", "g"] }],
    [{ edges: [...factors, "f --> g"], latent: ["f", "g"] }],
  ])("is the same model as %j", (input) => {
    const graph = createGraph(input);
    const [direct, written] = [graph, toLavaan(graph)].map((model) => fitSem(data, model).fit);
    expect(written.df).toBe(direct.df);
    expectClose(written.chiSquare, direct.chiSquare, 1e-5);
  });
});
