/** Ends a run with `N passed, N failed, N skipped`. A file that fails to load counts as a failure. */
export class ClosingLineReporter {
  onInit({ config }) {
    this.config = config;
  }

  onTestRunEnd(modules, unhandledErrors) {
    const counts = { passed: 0, failed: unhandledErrors.length, skipped: 0, pending: 0 };
    for (const module of modules) {
      for (const suite of [module, ...module.children.allSuites()]) counts.failed += suite.errors().length;
      for (const test of module.children.allTests()) counts[test.result().state]++;
    }
    this.line = `${counts.passed} passed, ${counts.failed + counts.pending} failed, ${counts.skipped} skipped`;
    if (!this.config.coverage.enabled) console.log(this.line);
  }

  /** Coverage is printed after the run has ended, and the line must still come last. */
  onFinishedReportCoverage() {
    console.log(this.line);
  }
}
