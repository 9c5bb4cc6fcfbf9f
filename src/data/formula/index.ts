export { describeFormula } from "./describe.ts";
export type { LogOptions, PerStudentTime, PointInTime, TimeUnit } from "./options.ts";
