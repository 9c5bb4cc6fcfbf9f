import { existsSync, readFileSync } from "node:fs";
import { afterAll, describe, expect, it } from "vitest";

const folder = new URL("../../../shared/", import.meta.url);

export const readShared = (path) => readFileSync(new URL(path, folder), "utf8");
export const readSharedJson = (path) => JSON.parse(readShared(path));

const countTests = ({ tasks }) => tasks.reduce((sum, task) => sum + (task.tasks ? countTests(task) : 1), 0);

/**
 * A suite of `count` tests that reads `../shared`. Its cases come from that folder, so without it `body` cannot
 * run, and `count` tests are reported as skipped. With it, a wrong `count` fails the suite.
 */
export function describeShared(title, count, body) {
  if (!Number.isInteger(count)) throw new Error(`Give describeShared the number of tests in "${title}".`);
  describe(title, () => {
    if (!existsSync(folder)) {
      for (let test = 1; test <= count; test++) it.skip(`needs ../shared (${test} of ${count})`);
      return;
    }
    // Checked on the way out, so that a stale count does not keep the tests from running.
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads fixtures from this pattern.
    afterAll(({}, suite) => {
      expect(countTests(suite), `the count given to describeShared("${title}")`).toBe(count);
    });
    body();
  });
}
