import { signatureOf } from "../formula/functions.ts";
import { columnsRead } from "../formula/inspect.ts";
import { parseFormula } from "../formula/parse.ts";
import { nodesOf } from "../formula/tree.ts";
import { requireName } from "../table/source.ts";
import type { Log } from "../variables/log.ts";
import type { Settings } from "./options.ts";

/** Whether background knowledge allows a formula. */
export type Allows = (formula: string) => boolean;

export function createAllows(log: Log, { functions, together, maxLength }: Settings): Allows {
  const groups = together?.map((group) => group.map((name) => requireName(name, log.events.names())));
  return (formula) => {
    if (formula.length > maxLength) return false;
    if (functions === undefined && groups === undefined) return true;
    const tree = parseFormula(formula);
    const callsAllowed = nodesOf(tree).every(
      (node) =>
        node.node !== "call" ||
        signatureOf(node.name).role === "operator" ||
        (functions?.includes(node.name) ?? true),
    );
    const columns = columnsRead(tree);
    return (
      callsAllowed &&
      (columns.length < 2 || (groups?.some((group) => columns.every((name) => group.includes(name))) ?? true))
    );
  };
}
