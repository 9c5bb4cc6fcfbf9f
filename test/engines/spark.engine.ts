import { expect, it } from "vitest";
import { toSql } from "../../src/io/sql/index.ts";
import { referenceSuite } from "../conformance/sql-cases.ts";
import { formulaSuite } from "../sql/formula-suite.ts";
import { reductionSuite } from "../sql/reduction-suite.ts";
import { spellingSuite } from "../sql/spelling-suite.ts";
import { useEngine } from "../sql/support.ts";
import { openSpark } from "./spark.ts";

const engine = useEngine(openSpark);
formulaSuite(engine);
spellingSuite(engine);
reductionSuite(engine);
referenceSuite(engine);

it("refuses bad cells with ANSI mode off", async () => {
  const rows = [
    { student: "a", mark: "10", time: "2024-01-08" },
    { student: "a", mark: "71,5", time: "8 January" },
  ];
  await engine.load("marks", { student: "text", mark: "text", time: "text" }, rows);
  const run = (x) =>
    engine.query(toSql({ variables: { x }, missing: "drop" }, { dialect: "spark", events: "marks" }));
  await engine.query("SET spark.sql.ansi.enabled = false");
  try {
    await expect(run("mean(mark)")).rejects.toThrow("71,5");
    await expect(run("distinct(date())")).rejects.toThrow("8 January");
  } finally {
    await engine.query("SET spark.sql.ansi.enabled = true");
  }
});
