// All reading and computing happens here, off the page's thread.
import type { Progress } from "@ilp/causal";
import type { InputFile } from "../support/files.ts";
import { explain } from "./study/explain.ts";
import { createJobs, type Jobs } from "./study/jobs.ts";
import type { Problem } from "./study/question.ts";

export type Reply = { progress: Progress } | { result: unknown } | { problem: Problem };

/** Workers have it, but the DOM's types do not. */
declare const FileReaderSync: new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer };

const CHUNK_BYTES = 1 << 22;

function readChunk(file: File, at: number) {
  try {
    return new Uint8Array(new FileReaderSync().readAsArrayBuffer(file.slice(at, at + CHUNK_BYTES)));
  } catch {
    throw new Error(`${file.name} was changed or moved after you chose it. Choose it again.`);
  }
}

const open = (file: File): InputFile => ({
  name: file.name,
  *chunks() {
    for (let at = 0; at < file.size; at += CHUNK_BYTES) yield readChunk(file, at);
  },
});

const reply = (message: Reply) => postMessage(message);
const jobs = createJobs(open, (progress) => reply({ progress }));

addEventListener(
  "message",
  async ({ data: { job, input } }: MessageEvent<{ job: keyof Jobs; input: never }>) => {
    try {
      reply({ result: await jobs[job](input) });
    } catch (error) {
      reply({ problem: explain(error) });
    }
  },
);
