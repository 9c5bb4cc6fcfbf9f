import { CausalError, type ErrorCode } from "../core/error.ts";
import { quote } from "../core/wording.ts";

export function refuseFormula(message: string, code: ErrorCode = "invalid-formula"): never {
  throw new CausalError(code, message);
}

/** Runs `work`, and names the variable in any refusal. */
export function inVariable<T>(name: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof CausalError)) throw error;
    throw new CausalError(error.code, `In the formula for ${quote(name)}: ${error.message}`);
  }
}
