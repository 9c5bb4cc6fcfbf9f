export { CausalError, type ErrorCode } from "./error.ts";
export type { Note, NoteCode } from "./note.ts";
export type { Progress, ProgressOptions } from "./progress.ts";
export type { Seed } from "./random.ts";
