export { type AssistmentsLog, type AssistmentsOptions, parseAssistments } from "./assistments.ts";
export { type CanvasGradebook, type CanvasOptions, parseCanvasGradebook } from "./canvas.ts";
export { type DagittyGraph, parseDagitty, type ToDagittyOptions, toDagitty } from "./dagitty.ts";
export { type DataShopLog, type DataShopOptions, parseDataShop } from "./datashop/parse.ts";
export {
  type DataShopValues,
  parseDataShopValues,
  parseSkillModel,
  type SkillModelFile,
  type ToSkillModelOptions,
  toSkillModel,
} from "./datashop/skill-model.ts";
export { toDot, toMermaid } from "./diagrams.ts";
export type { NamingOptions } from "./graph-text.ts";
export { toLavaan } from "./lavaan.ts";
export {
  type MoodleGradebookOptions,
  type MoodleLog,
  type MoodleOptions,
  parseMoodleGradebook,
  parseMoodleLog,
} from "./moodle.ts";
export {
  parseTetradCovariance,
  parseTetradData,
  type TetradDataOptions,
  toTetradCovariance,
  toTetradData,
} from "./tetrad/data.ts";
export { parseTetradGraph, parseTetradKnowledge, toTetradGraph, toTetradKnowledge } from "./tetrad/graph.ts";
export { parseXapi, type XapiLog, type XapiOptions } from "./xapi.ts";
