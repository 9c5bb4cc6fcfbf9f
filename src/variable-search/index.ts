export type { OutcomeModel, OutcomeTerm } from "./model.ts";
export type { SearchVariablesOptions, VariableObjective, VariableTrial } from "./options.ts";
export { type PredictOutcomeOptions, predictOutcome } from "./predict.ts";
export type { FoundVariable, VariableSearch } from "./result.ts";
export { searchVariables } from "./search.ts";
