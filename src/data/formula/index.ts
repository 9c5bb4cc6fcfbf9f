export { describeFormula } from "./describe.ts";
export type { KeyedLogOptions, LogOptions, PerStudentTime, PointInTime, TimeUnit } from "./options.ts";
