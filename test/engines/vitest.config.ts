import { defineConfig } from "vitest/config";
import { ClosingLineReporter } from "../support/closing-line.ts";

export default defineConfig({
  test: {
    include: ["test/engines/*.engine.ts"],
    reporters: ["dot", new ClosingLineReporter()],
    // The engines end themselves sooner: see time-limit.ts.
    testTimeout: 900_000,
    hookTimeout: 900_000,
    fileParallelism: false,
  },
});
