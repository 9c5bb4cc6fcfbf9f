import { defineConfig } from "vitest/config";
import { ClosingLineReporter } from "./test/support/closing-line.ts";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    reporters: ["dot", new ClosingLineReporter()],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // The library holds no state, so test files can share loaded modules.
    isolate: false,
    maxWorkers: "100%",
  },
});
