import { type Note, noteIf } from "../../core/note.ts";
import { type ProgressOptions, progressFields, reportProgress } from "../../core/progress.ts";
import { optional, parseOptions } from "../../core/schema.ts";
import { counted } from "../../core/wording.ts";
import { checkGraph, type Graph, nodeFinder } from "../../graph/graph.ts";
import { type Independence, impliedIndependences } from "../../graph/separation.ts";
import { holmAdjust } from "../../numeric/distributions/tails.ts";
import { chooseEngine, type TestInput } from "../independence/choose.ts";
import { type TestOptions, testFields } from "../independence/sample.ts";
import { isTest, type TestResult } from "../independence/test.ts";
import { aSignificanceLevel } from "./constraint/search.ts";

export interface GraphTestOptions extends Pick<TestOptions, "missing">, ProgressOptions {
  /** The chance that a true graph shows any failure. Default 0.05. */
  readonly alpha?: number;
}

export interface TestedIndependence extends Independence, Omit<TestResult, "testable"> {
  /** The p-value, corrected by Holm's method for the number tested. */
  readonly adjustedPValue: number;
}

export interface GraphTest {
  readonly kind: "graphTest";
  /** The independences that the data reject, worst first. Each points to a missing edge or a wrong direction. */
  readonly failures: readonly TestedIndependence[];
  /** Every implied independence that could be tested, worst first. */
  readonly tested: readonly TestedIndependence[];
  /** Those for which there were too few rows. They are evidence neither way. */
  readonly untestable: readonly Independence[];
  /** The function that made the test, such as `"fisherZ"`. */
  readonly test: string;
  readonly alpha: number;
  readonly rows: number;
  readonly notes: readonly Note[];
}

function noteUntested(implied: number, untestable: number): Note[] {
  if (implied === 0) {
    const message = "The graph implies no independence, so no data could contradict it.";
    return [{ code: "nothing-implied", message }];
  }
  const message = `${counted(untestable, "implied independence")} had too few rows to be tested.`;
  return noteIf(untestable > 0, "untestable", message);
}

/**
 * Checks a graph against data: tests the independences that `impliedIndependences` lists, and returns those that
 * fail. A graph that was searched for on the same data passes more easily than it deserves.
 *
 * @remarks
 * P-values get Holm's correction. It reads DAGs, graphs with latent nodes or `<->` edges, and CPDAGs and PAGs through
 * one member.
 *
 * @param input - Data, moments or a test, as in `pc`. Only the graph's measured nodes are read.
 * @example
 * ```ts
 * testGraph(students, createGraph({ edges: ["prior --> posts", "posts --> exam"] })).failures;
 * ```
 */
export function testGraph(input: TestInput, graph: Graph, options: GraphTestOptions = {}): GraphTest {
  const { alpha, onProgress, signal } = parseOptions("testGraph", options, {
    alpha: optional(aSignificanceLevel(), 0.05),
    missing: testFields().missing,
    ...progressFields(),
  });
  const { nodes, latent } = checkGraph(graph, "testGraph");
  const columns = nodes.filter((name) => !latent.includes(name));
  const engine = chooseEngine(input, { ...options, columns: isTest(input) ? undefined : columns });
  const find = nodeFinder(engine.names, "variable", "unknown-column");
  for (const name of columns) find(name);
  const implied = impliedIndependences(graph, { onProgress, signal });
  const untestable: Independence[] = [];
  const results = implied.flatMap((claim, position) => {
    reportProgress(options, "implied independences", position, implied.length);
    const { testable, ...result } = engine.measure(find(claim.x), find(claim.y), claim.given.map(find));
    if (!testable) untestable.push(claim);
    return testable ? [{ ...claim, ...result }] : [];
  });
  results.sort((a, b) => a.logPValue - b.logPValue);
  const adjusted = holmAdjust(results.map(({ pValue }) => pValue));
  const tested = results.map((result, position) => ({ ...result, adjustedPValue: adjusted[position] }));
  return {
    kind: "graphTest",
    failures: tested.filter(({ adjustedPValue }) => adjustedPValue <= alpha),
    tested,
    untestable,
    test: engine.method,
    alpha,
    rows: engine.rows,
    notes: [...engine.notes, ...noteUntested(implied.length, untestable.length)],
  };
}
