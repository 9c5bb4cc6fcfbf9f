import { CausalError } from "./error.ts";
import { aFunction, anObject, optional } from "./schema.ts";

export interface Progress {
  readonly stage: string;
  readonly done: number;
  readonly total: number;
}

/** The options that all long work takes. */
export interface ProgressOptions {
  readonly onProgress?: (progress: Progress) => void;
  /** An `AbortSignal`, or anything with its `aborted` flag. It is read at each step. */
  readonly signal?: { readonly aborted: boolean };
}

export const progressFields = () => ({ onProgress: optional(aFunction()), signal: optional(anObject()) });

/** Adds `onPass`, which repeats the latest report. An engine calls it during a step that may be long. */
export function withPasses<Options extends ProgressOptions>(
  options: Options,
): Options & { onPass: () => void } {
  let latest: Progress | undefined;
  const onProgress = (progress: Progress) => {
    latest = progress;
    options.onProgress?.(progress);
  };
  const onPass = () => {
    if (latest) reportProgress(options, latest.stage, latest.done, latest.total);
  };
  return { ...options, onProgress, onPass };
}

/** How many calls of `onProgress` are under way. One may use the library, and must not get its caller's scratch memory. */
export const callbacks = { running: 0 };

/** Reports one step, then stops the work if the caller has aborted it. */
export function reportProgress(options: ProgressOptions, stage: string, done: number, total: number): void {
  callbacks.running++;
  try {
    options.onProgress?.({ stage, done, total });
  } finally {
    callbacks.running--;
  }
  if (options.signal?.aborted) throw new CausalError("aborted", `Aborted during "${stage}".`);
}

/** Gives the `onRows` of a long pass over the rows, such as a cross product. */
export const rowReporter = (progress: ProgressOptions | undefined, stage: string, rows: number) =>
  progress && ((done: number) => reportProgress(progress, stage, done, rows));

const ROWS_PER_REPORT = 1 << 16;

/** Reports now and then on a pass that takes rows one by one. */
export function reportRow(
  options: ProgressOptions,
  stage: string,
  done: number,
  total: number,
  every = ROWS_PER_REPORT,
): void {
  if (done % every === 0) reportProgress(options, stage, done, total);
}

/** As `reportRow`, for the answers of a log. */
export function reportAnswer(options: ProgressOptions | undefined, done: number, total: number): void {
  if (options) reportRow(options, "answers", done, total);
}
