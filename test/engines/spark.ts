import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { SESSION_ZONE, textCells } from "../sql/duckdb.ts";
import { LIMIT_SECONDS, overrunError } from "./time-limit.ts";

/** Starts the Spark that scripts/test-engines.sh has installed. It ends with its standard input, or when it overruns. */
export async function openSpark() {
  const python = process.env.PYSPARK_PYTHON;
  if (!python) throw new Error("Run these tests with scripts/test-engines.sh.");
  const folder = mkdtempSync(join(tmpdir(), "ilp-spark-"));
  const log = join(folder, "spark.log");
  const script = fileURLToPath(new URL("spark.py", import.meta.url));
  const child = spawn(python, [script, SESSION_ZONE], {
    cwd: folder,
    stdio: ["pipe", "pipe", openSync(log, "w")],
  });
  const ended = once(child, "exit");
  const replies = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  let jvm: number | undefined;
  let overrun: Error | undefined;
  const inTime = async (work) => {
    const timer = setTimeout(() => {
      overrun = overrunError("Spark");
      child.kill("SIGKILL");
      if (jvm) process.kill(jvm, "SIGKILL");
    }, LIMIT_SECONDS * 1000);
    const result = await work.finally(() => clearTimeout(timer));
    if (overrun) throw overrun;
    return result;
  };
  const nextReply = async () => {
    const { done, value } = await inTime(replies.next());
    if (done) throw new Error(readFileSync(log, "utf8"));
    return JSON.parse(value);
  };
  jvm = await nextReply();
  const ask = async (request) => {
    if (overrun) throw overrun;
    child.stdin.write(`${JSON.stringify(request)}\n`);
    const { rows, error } = await nextReply();
    if (error !== undefined) throw new Error(error);
    return rows;
  };
  let loads = 0;
  return {
    dialect: "spark",
    load(name, types, rows) {
      const path = join(folder, `rows${loads++}.json`);
      writeFileSync(
        path,
        textCells(types, rows)
          .map((cells) => JSON.stringify({ cells }))
          .join("\n"),
      );
      return ask({ name, types: Object.entries(types), path });
    },
    query: (sql) => ask({ sql }),
    async close() {
      child.stdin.end();
      // This throws after an overrun, which a test that expects an error might have taken for its own.
      await inTime(ended).finally(() => rmSync(folder, { recursive: true }));
    },
  };
}
