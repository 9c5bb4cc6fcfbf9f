export {
  type AfmCurve,
  type PlantedSplit,
  type SimulateAfmOptions,
  type SimulatedAfm,
  simulateAfm,
} from "./afm.ts";
export {
  type SimulateCourseOptions,
  type SimulatedCourse,
  type SimulateScenarioOptions,
  simulateCourse,
} from "./course.ts";
export { type SimulatedItems, type SimulateItemsOptions, simulateItems } from "./items.ts";
export {
  type RandomDagOptions,
  type RandomData,
  type RandomDataOptions,
  type RandomNoise,
  type RandomVariableType,
  randomDag,
  randomData,
} from "./random-data.ts";
export {
  type CourseScenario,
  type SimulatedQuestion,
  type SimulatedScenario,
  simulatePlan,
} from "./scenarios.ts";
export { type SimulatedTutor, simulateTutor, type TutorOptions, type TutorSkill } from "./tutor.ts";
