export { CausalError, type ErrorCode } from "./error.ts";
export type { Note } from "./note.ts";
export type { Progress, ProgressOptions } from "./progress.ts";
export type { Seed } from "./random.ts";
