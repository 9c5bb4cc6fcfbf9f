export type { SearchVariablesOptions, VariableObjective, VariableTrial } from "./options.ts";
export type { FoundVariable, OutcomeModel, OutcomeTerm, VariableSearch } from "./predict.ts";
export { type PredictOutcomeOptions, predictOutcome } from "./predict.ts";
export { searchVariables } from "./search.ts";
