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
    // For `npm run test:coverage`.
    coverage: {
      provider: "v8",
      include: ["src/**/*.ts"],
      // The kernels run as WebAssembly, which V8's coverage does not see.
      exclude: ["src/**/*.as.ts", "src/**/*.generated.ts", "src/**/*.d.ts"],
      reporter: ["text-summary", "html"],
      reportsDirectory: "output/coverage",
      // The closing line waits for this report.
      reportOnFailure: true,
    },
  },
});
