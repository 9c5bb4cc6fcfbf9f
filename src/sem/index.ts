export { bootstrapSemPart, type SemBootstrapPartOptions } from "./bootstrap.ts";
export { fitSem } from "./fit.ts";
export type * from "./types.ts";
