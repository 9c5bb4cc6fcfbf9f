export {
  type AfmCurve,
  type PlantedSplit,
  type SimulateAfmOptions,
  type SimulatedAfm,
  simulateAfm,
} from "./afm.ts";
export { type SimulateCourseOptions, type SimulatedCourse, simulateCourse } from "./course.ts";
export { type SimulatedItems, type SimulateItemsOptions, simulateItems } from "./items.ts";
export { type RandomDagOptions, randomDag } from "./random-dag.ts";
export { type RandomData, type RandomDataOptions, randomData } from "./random-data.ts";
export type { RandomNoise } from "./random-noise.ts";
export type { RandomVariableType } from "./random-variable.ts";
export { type SimulatedTutor, simulateTutor, type TutorOptions, type TutorSkill } from "./tutor.ts";
