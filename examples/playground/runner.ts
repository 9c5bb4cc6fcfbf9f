// Runs the jobs in a worker.
import type { Progress } from "@ilp/causal";
import type { Runner } from "./session.ts";
import { Mistake } from "./study/question.ts";
import type { Reply } from "./worker.ts";

export function createRunner(onProgress: (progress: Progress) => void): Runner {
  let worker: Worker | undefined;
  let fail: ((mistake: Mistake) => void) | undefined;

  function stop(message: string) {
    worker?.terminate();
    worker = undefined;
    fail?.(new Mistake(undefined, message));
  }

  return {
    run: (job, input) =>
      new Promise((resolve, reject) => {
        fail = reject;
        worker ??= new Worker("worker.js", { type: "module" });
        worker.onerror = () => stop("The work stopped. Check that the playground's server is still running.");
        worker.onmessage = ({ data }: MessageEvent<Reply>) => {
          if ("progress" in data) onProgress(data.progress);
          else if ("problem" in data) reject(new Mistake(data.problem.field, data.problem.message));
          else resolve(data.result as never);
        };
        worker.postMessage({ job, input });
      }),
    // A busy worker reads no message, so the way to cancel is to end it.
    cancel: () => stop("Canceled."),
  };
}
