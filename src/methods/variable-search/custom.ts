import { recordOf } from "../../core/names.ts";
import { aNumber, checkValue } from "../../core/schema.ts";
import { gather } from "../../numeric/grouping.ts";
import type { Settings, VariableObjective } from "./options.ts";
import type { Candidate } from "./pool.ts";
import type { SearchSample } from "./sample.ts";
import type { Training } from "./scorer.ts";
import { createScorer } from "./scorer.ts";
import { leadersBy } from "./select.ts";
import type { Space } from "./space/space.ts";

/** At each step the objective sees this many of the best linear candidates, and as many of the simplest. */
const OBJECTIVE_SHORTLIST = 50;

/** Forward selection under the user's own objective, while it improves. */
export function selectByObjective(
  space: Space,
  training: Training,
  sample: SearchSample,
  objective: VariableObjective,
  { maxVariables }: Settings,
): Candidate[] {
  if (space.candidates.length === 0) return [];
  const { rows } = training;
  const background = recordOf(sample.background.names, (_, j) => gather(sample.filled[j], rows));
  const score = (set: readonly Candidate[]) => {
    const variables = Object.fromEntries(set.map(({ formula, values }) => [formula, gather(values, rows)]));
    const trial = { variables, background, outcome: gather(sample.outcome, rows) };
    return checkValue("The objective's result", objective(trial), aNumber());
  };
  const scorer = createScorer(space, training, space.baseCost);
  const chosen: Candidate[] = [];
  for (let current = score([]); chosen.length < maxVariables; ) {
    const evidence = scorer.evidence(chosen.map((candidate) => space.candidates.indexOf(candidate)));
    const shortlist = new Set([
      ...space.candidates.slice(0, OBJECTIVE_SHORTLIST),
      ...leadersBy(evidence, space.candidates, OBJECTIVE_SHORTLIST),
    ]);
    let best: Candidate | undefined;
    for (const candidate of [...shortlist]
      .filter((other) => !chosen.includes(other))
      .sort((a, b) => a.cost - b.cost)) {
      const value = score([...chosen, candidate]);
      if (value > current + 1e-12 * Math.abs(current)) [best, current] = [candidate, value];
    }
    if (!best) break;
    chosen.push(best);
  }
  return chosen;
}
