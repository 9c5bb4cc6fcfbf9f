export { type AssistmentsLog, type AssistmentsOptions, parseAssistments } from "./assistments.ts";
export { type DagittyGraph, parseDagitty } from "./dagitty-parse.ts";
export { type ToDagittyOptions, toDagitty } from "./dagitty-write.ts";
export { type DataShopLog, type DataShopOptions, parseDataShop } from "./datashop.ts";
export { type DataShopValues, parseDataShopValues } from "./datashop-values.ts";
export { toDot, toMermaid } from "./diagrams.ts";
export { toLavaan } from "./lavaan.ts";
export { type MoodleLog, type MoodleOptions, parseMoodleLog } from "./moodle.ts";
export {
  parseSkillModel,
  type SkillModelFile,
  type ToSkillModelOptions,
  toSkillModel,
} from "./skill-model.ts";
export { parseTetradCovariance, toTetradCovariance } from "./tetrad-covariance.ts";
export { parseTetradData, type TetradDataOptions, toTetradData } from "./tetrad-data.ts";
export { parseTetradGraph, toTetradGraph } from "./tetrad-graph.ts";
export { parseTetradKnowledge, toTetradKnowledge } from "./tetrad-knowledge.ts";
export type { NamingOptions } from "./words.ts";
export { parseXapi, type XapiLog, type XapiOptions } from "./xapi.ts";
