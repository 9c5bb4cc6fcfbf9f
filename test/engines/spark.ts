import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { SESSION_ZONE, textCells } from "../sql/duckdb.ts";

/** Starts the Spark that scripts/test-engines.sh has installed. It ends with its standard input. */
export function openSpark() {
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
  const ask = async (request) => {
    child.stdin.write(`${JSON.stringify(request)}\n`);
    const { done, value } = await replies.next();
    const { rows, error } = done ? { error: readFileSync(log, "utf8") } : JSON.parse(value);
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
      await ended;
      rmSync(folder, { recursive: true });
    },
  };
}
