import { existsSync, readFileSync } from "node:fs";
import { describe, it } from "vitest";

const folder = new URL("../../../shared/", import.meta.url);

export const readShared = (path) => readFileSync(new URL(path, folder), "utf8");
export const readSharedJson = (path) => JSON.parse(readShared(path));

/** A suite that reads `../shared`. Without that folder it is reported as skipped and `body` never runs. */
export function describeShared(title, body) {
  describe(title, existsSync(folder) ? body : () => it.skip("needs ../shared"));
}
