// Splits a bootstrap and a knowledge-tracing fit over a pool of workers, checks that the merged results are identical
// to the serial ones, and measures the gain.
//
// Usage: tsx examples/worker-pool.ts [workers] [scale]. A larger scale gives each worker more to do.
import { deepStrictEqual } from "node:assert";
import { availableParallelism } from "node:os";
import { mergeBkt, mergeBootstraps, randomDag, randomData, simulateTutor } from "@ilp/causal";
import { Piscina } from "piscina";
import { bootstrap, fitSkills } from "./workers/tasks.ts";

const workers = Number(process.argv[2] ?? Math.min(4, availableParallelism()));
const scale = Number(process.argv[3] ?? 1);
const pool = new Piscina({
  filename: new URL("workers/load.mjs", import.meta.url).href,
  minThreads: workers,
  maxThreads: workers,
});
const inParts = <Part>(name: string, taskFor: (index: number) => object): Promise<Part[]> =>
  Promise.all(Array.from({ length: workers }, (_, index) => pool.run(taskFor(index), { name })));

/** Times the second run, when the code is compiled and the workers have started. */
async function measure<Result>(work: () => Result | Promise<Result>) {
  await work();
  const before = performance.now();
  const result = await work();
  return { result, seconds: (performance.now() - before) / 1000 };
}

async function compare<Result>(name: string, serial: () => Result, pooled: () => Promise<Result>) {
  const [alone, together] = [await measure(serial), await measure(pooled)];
  deepStrictEqual(together.result, alone.result);
  const gain = (alone.seconds / together.seconds).toFixed(2);
  console.log(
    `${name}: ${alone.seconds.toFixed(2)} s alone, ${together.seconds.toFixed(2)} s on ${workers} workers (${gain}x), identical`,
  );
}

const { data } = randomData(randomDag(30), { rows: 1000 });
const replicates = 100 * scale;
await compare(
  `${replicates} bootstrap searches`,
  () => bootstrap({ data, replicates }),
  async () =>
    mergeBootstraps(
      await inParts("bootstrap", (index) => ({ data, replicates, part: index, parts: workers })),
    ),
);

const { log, skills: truth } = simulateTutor({ students: 500, skills: 12 * workers * scale });
const skillsOf = (index: number) =>
  truth.map(({ skill }) => skill).filter((_, position) => position % workers === index);
await compare(
  `Knowledge tracing of ${truth.length} skills`,
  () => fitSkills({ log }),
  async () => mergeBkt(await inParts("fitSkills", (index) => ({ log, skills: skillsOf(index) }))),
);

await pool.destroy();
