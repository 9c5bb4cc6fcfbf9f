import type { Progress } from "@ilp/causal";
import { byId } from "./dom.ts";
import type { Jobs, Reply } from "./worker.ts";

/** While a job runs, its inputs cannot be changed and no other job can start. */
function setWorking(isWorking: boolean): void {
  byId("working").hidden = !isWorking;
  byId("inputs").inert = isWorking;
}

function showProgress({ stage, done, total }: Progress): void {
  byId("stage").textContent = `Working: ${stage}`;
  byId<HTMLProgressElement>("progress").value = done / Math.max(total, 1);
}

export function runJob<Job extends keyof Jobs>(job: Job, ...[input]: Parameters<Jobs[Job]>) {
  byId("stage").textContent = "Working: reading";
  byId("progress").removeAttribute("value");
  setWorking(true);
  return new Promise<Awaited<ReturnType<Jobs[Job]>>>((resolve, reject) => {
    const worker = new Worker("worker.js", { type: "module" });
    function stop() {
      worker.terminate();
      setWorking(false);
    }
    function fail(reason: string) {
      stop();
      reject(new Error(reason));
    }
    // A busy worker reads no message, so the way to cancel is to end it.
    byId("cancel").onclick = () => fail("Canceled.");
    worker.onerror = () => fail("The worker stopped. Check that the playground's server is still running.");
    worker.onmessage = ({ data }: MessageEvent<Reply>) => {
      if ("progress" in data) return showProgress(data.progress);
      if ("error" in data) return fail(data.error);
      stop();
      resolve(data.result as Awaited<ReturnType<Jobs[Job]>>);
    };
    worker.postMessage({ job, input });
  });
}
