export { combineLogs, type LogSource } from "./combine.ts";
export { type ConstructVariablesOptions, constructVariables, type VariableTable } from "./construct.ts";
export { type StandardVariablesOptions, standardVariables } from "./standard.ts";
