// From a click log in Parquet to a causal graph. The engine reduces the events to one covariance matrix, and no
// student's row reaches this program.
//
// Usage: tsx examples/warehouse.ts [events] [duckdb | spark]. For example: 100e6 duckdb.
// For Spark, `spark-sql` must be on the PATH.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { formatEdge, ges, momentsFromSql, momentsSql, type SqlDialect, toSql } from "@ilp/causal";

const EVENTS_EACH = 200;
const students = Math.ceil(Number(process.argv[2] ?? 400_000) / EVENTS_EACH);
const dialect = (process.argv[3] ?? "duckdb") as SqlDialect;
const folder = resolve(`output/warehouse-${students}`);
mkdirSync(folder, { recursive: true });

const instance = await DuckDBInstance.create(":memory:", {
  threads: "1",
  memory_limit: "2500MB",
  temp_directory: `${folder}/spill`,
});
const duckdb = await instance.connect();

/** A course in which GPA drives sessions and the exam, posting drives the exam, and video length drives nothing. */
async function simulate() {
  await duckdb.run(`
    CREATE MACRO uniform(key, stream) AS (hash(hash(key) // 7 + stream) % 1000003 + 0.5) / 1000003;
    CREATE MACRO normal(key, stream) AS sqrt(-2 * ln(uniform(key, stream))) * cos(2 * pi() * uniform(key, stream + 50));
    CREATE TABLE people AS
      SELECT *, CAST(greatest(2, 40 + 12 * (gpa - 3) + 5 * normal(student, 4)) AS INTEGER) AS sessions
      FROM (SELECT range AS student, 3 + 0.4 * normal(range, 1) AS gpa, 20 + CAST(floor(30 * uniform(range, 2)) AS INTEGER) AS posts,
              8 + normal(range, 3) AS minutes FROM range(${students}))`);
  const write = async (name: string, query: string) => {
    await duckdb.run(`COPY (${query}) TO $path (FORMAT parquet)`, { path: `${folder}/partial` });
    renameSync(`${folder}/partial`, `${folder}/${name}.parquet`);
  };
  await write(
    "students",
    "SELECT student, gpa, 20 + 8 * gpa + 0.4 * posts + 5 * normal(student, 5) AS exam FROM people",
  );
  await write(
    "events",
    `SELECT student,
       to_timestamp(1704700000 + (n % sessions) * (6000000 // sessions) + (n // sessions) * 60) AS time,
       CASE WHEN n < posts THEN 'post' WHEN n % 3 = 0 THEN 'video' ELSE 'view' END AS type,
       CASE WHEN type = 'video' THEN round(minutes + uniform(student * ${EVENTS_EACH} + n, 6), 1) END AS value
     FROM people CROSS JOIN range(${EVENTS_EACH}) AS numbers(n)`,
  );
}

const variables = {
  sessions: "sessions(30)",
  posts: 'count(type == "post")',
  videoMinutes: 'mean(value, type == "video")',
};

const parquet = (name: string) => {
  const path = `${folder}/${name}.parquet`;
  return {
    query:
      dialect === "spark"
        ? `SELECT * FROM parquet.\`${path}\``
        : `FROM read_parquet('${path.replaceAll("'", "''")}')`,
  };
};
const perStudent = toSql(
  { variables, start: "2024-01-08", cutoff: "2024-03-25" },
  { dialect, events: parquet("events"), roster: parquet("students") },
);
const query = momentsSql(
  { columns: ["gpa", ...Object.keys(variables), "exam"] },
  { dialect, table: { query: perStudent } },
);

function runOnSpark() {
  writeFileSync(`${folder}/spark.sql`, `SELECT to_json(struct(*)) FROM (${query});`);
  const settings = [
    "driver.host=127.0.0.1",
    "driver.bindAddress=127.0.0.1",
    "ui.enabled=false",
    "sql.shuffle.partitions=32",
  ];
  const flags = [
    "--master",
    "local[1]",
    "--driver-memory",
    "2g",
    "-S",
    ...settings.flatMap((setting) => ["--conf", `spark.${setting}`]),
  ];
  const output = execFileSync("spark-sql", [...flags, "-f", "spark.sql"], {
    cwd: folder,
    encoding: "utf8",
    stdio: "pipe",
  });
  return output
    .split("\n")
    .filter((line) => line.startsWith("{"))
    .map((line) => JSON.parse(line));
}

if (!existsSync(`${folder}/events.parquet`)) await simulate();
const moments = momentsFromSql(
  dialect === "spark" ? runOnSpark() : (await duckdb.runAndReadAll(query)).getRowObjectsJS(),
);
const { graph } = ges(moments, { knowledge: { tiers: [["gpa"], Object.keys(variables), ["exam"]] } });

console.log(`${students * EVENTS_EACH} events of ${moments.rows} students, reduced by ${dialect}`);
console.log("Means:", Object.fromEntries(moments.names.map((name, index) => [name, moments.means?.[index]])));
console.log(graph.edges.map(formatEdge).join("\n"));
console.log(`Peak memory of this process: ${(process.resourceUsage().maxRSS / 1e6).toFixed(2)} GB`);
