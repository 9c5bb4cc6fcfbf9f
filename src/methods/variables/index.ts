export { type ConstructVariablesOptions, constructVariables, type VariableTable } from "./construct.ts";
export { combineLogs, type LogSource } from "./log/combine.ts";
export { deriveColumns, filterRows, type ReshapeOptions } from "./reshape.ts";
export { type StandardVariablesOptions, standardVariables } from "./standard.ts";
