import { defineConfig } from "vitest/config";
import { ClosingLineReporter } from "../support/closing-line.ts";

export default defineConfig({
  test: {
    include: ["test/engines/*.engine.ts"],
    reporters: ["dot", new ClosingLineReporter()],
    testTimeout: 900_000,
    hookTimeout: 120_000,
    fileParallelism: false,
  },
});
