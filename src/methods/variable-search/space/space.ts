// Evaluates the formulas that a search may try.

import { compareText } from "../../../core/names.ts";
import { formatCount } from "../../../core/number-format.ts";
import { reportProgress } from "../../../core/progress.ts";
import { quote } from "../../../core/wording.ts";
import { checkFormula } from "../../../data/formula/check.ts";
import { signatureOf } from "../../../data/formula/functions.ts";
import { columnsRead } from "../../../data/formula/inspect.ts";
import { parseVariables } from "../../../data/formula/options.ts";
import { parseFormula } from "../../../data/formula/parse.ts";
import { printFormula } from "../../../data/formula/print.ts";
import { inVariable, nodesOf, refuseFormula } from "../../../data/formula/tree.ts";
import { keyColumns, recipientKey } from "../../../data/table/keys.ts";
import { countLevels } from "../../../data/table/labels.ts";
import { requireName } from "../../../data/table/read.ts";
import { clamp } from "../../../numeric/summary.ts";
import { evaluateFormulas, valuesOf } from "../../variables/evaluate.ts";
import { addNote, idsIn, indexRoster, type Log } from "../../variables/log/open.ts";
import { type Candidate, type Pool, type Proposal, toCandidate } from "../candidates.ts";
import type { Settings } from "../options.ts";
import { proposeReceived, proposeWholePeriod, readVocabulary } from "./measures.ts";
import { proposeWindows } from "./windows.ts";

/** Whether background knowledge allows a formula. */
type Allows = (formula: string) => boolean;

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

/** The candidates, which use no outcome, so that every fold can share them. */
export interface Space extends Pool {
  /** Added to every cost, it makes the prior weights sum to one. */
  readonly baseCost: number;
  readonly allows: Allows;
}

const MOST_CANDIDATES = 5000;
const FEWEST_CANDIDATES = 200;
/** Candidates times students: 200 MB. */
const MOST_CELLS = 25_000_000;
/** The user's own formulas share this much weight, about as much as the ten simplest of ours. */
const GIVEN_WEIGHT = 10;

function proposeGiven(log: Log, { startFrom }: Settings, outcomeColumns: readonly string[]): Proposal[] {
  const given = parseVariables("startFrom", startFrom);
  return given.map(({ name, formula }) =>
    inVariable(name, () => {
      const checked = checkFormula(formula, log);
      if (checked.type === "text" || checked.type === "time")
        refuseFormula("A starting point must be a number or a condition.", "wrong-type");
      const leak = nodesOf(checked).find(
        (node) =>
          "source" in node && node.source === "roster" && outcomeColumns.includes(columnsRead(node)[0]),
      );
      if (leak)
        refuseFormula(`It reads ${quote(columnsRead(leak)[0])}, which is the outcome. Leave that out.`);
      const [{ settled }] = evaluateFormulas(log, [checked]);
      return {
        formula: printFormula(settled),
        words: [name],
        cost: Math.min(0, Math.log(given.length / GIVEN_WEIGHT)) - 0.1,
        isGiven: true,
      };
    }),
  );
}

/** Whether a searchable column addresses events to students, and not only to forums or staff. */
function hasRecipients(
  { events, roster }: Log,
  { student = "student", recipient = "recipient", columns }: Settings,
): boolean {
  const name = events.find(recipient);
  if (name === undefined || (columns && !columns.some((column) => events.find(column) === name)))
    return false;
  const rowOfId = indexRoster(roster, student);
  const { codes, levels } = idsIn(events, recipientKey(student, name));
  return countLevels(codes, levels.length).some((count, code) => count > 0 && rowOfId.has(levels[code]));
}

export function buildSpace(
  log: Log,
  settings: Settings,
  allows: Allows,
  outcomeColumns: readonly string[],
): Space {
  const vocabulary = readVocabulary(log, settings, outcomeColumns);
  const transforms = settings.combine.includes("transform");
  const generated: (Proposal & { raw?(): Float64Array })[] = [
    ...proposeWholePeriod(vocabulary, log.timed, settings.combine),
    ...(hasRecipients(log, settings)
      ? proposeReceived(vocabulary, keyColumns(settings.student ?? "student").slice(-1)[0], transforms)
      : []),
    ...(log.timed ? proposeWindows(log, vocabulary, transforms) : []),
  ];
  generated.sort(
    (a, b) => a.cost - b.cost || a.formula.length - b.formula.length || compareText(a.formula, b.formula),
  );
  const students = log.roster.rows;
  const limit = clamp(Math.floor(MOST_CELLS / students), FEWEST_CANDIDATES, MOST_CANDIDATES);
  const allowed = generated.filter(({ formula }) => allows(formula));
  if (allowed.length > limit)
    addNote(
      log.notes,
      "work-limit",
      `Of ${formatCount(allowed.length)} formulas, the ${formatCount(limit)} simplest were tried. Use columns or functions to search fewer things more fully.`,
    );
  const proposals: typeof generated = [
    ...proposeGiven(log, settings, outcomeColumns),
    ...allowed.slice(0, limit),
  ];
  const evaluated = valuesOf(
    log,
    proposals.filter(({ raw }) => !raw),
  ).reverse();
  const matrix = new Float64Array(proposals.length * students);
  const candidates: Candidate[] = [];
  for (const [done, proposal] of proposals.entries()) {
    reportProgress(settings, "formulas", done, proposals.length);
    const values = proposal.raw ? undefined : evaluated.pop();
    const row = matrix.subarray(candidates.length * students, (candidates.length + 1) * students);
    const candidate = toCandidate(proposal, proposal.raw ?? (() => values ?? row), row);
    if (candidate) candidates.push(candidate);
  }
  const weight = candidates.reduce((total, { cost }) => total + Math.exp(-cost), 0);
  return {
    candidates,
    matrix: matrix.subarray(0, candidates.length * students),
    baseCost: Math.log(weight),
    allows,
  };
}
