// The order of a study's steps, from the cohort's columns to its graph and effects.

import { attempt, CausalError } from "../../core/error.ts";
import type { Columns } from "../../numeric/least-squares.ts";
import { findStructure, readKnowledge } from "../discover.ts";
import { countActivity } from "../measure/activity.ts";
import { type Cohort, completeColumns } from "../measure/cohort.ts";
import type { Prepared } from "../measure/measure.ts";
import { FAMILY_LEVEL } from "../policy.ts";
import { estimateEffects, type FoundEffect, withDoubt } from "./effects.ts";
import { createRegressions, type Regressions } from "./regressions.ts";
import { collectResampledEffects } from "./resampled.ts";
import { compareCourses, estimateSubgroups } from "./subgroups.ts";
import { findJointAssociations } from "./together.ts";
import { compareWithinStudents } from "./within-student.ts";

/** Finds the behaviors that go with the outcome only together, and gives their effects that doubt. */
function groupUnsupported(
  cohort: Cohort,
  columns: Columns,
  regressions: Regressions,
  estimated: readonly FoundEffect[],
) {
  const open = estimated
    .filter(({ effect, within }) => !effect.supported && !(within && effect.doubt))
    .map(({ variable }) => variable);
  const together = findJointAssociations(cohort, columns, regressions, [...new Set(open)]);
  const grouped = together.flatMap(({ variables }) => variables);
  const found = estimated.map((entry) => {
    const { variable, doubt, pValue } = entry.effect;
    const isOpen = doubt === null || (doubt === "fewStudents" && pValue >= FAMILY_LEVEL);
    return withDoubt(entry, isOpen && grouped.includes(variable) ? "together" : doubt);
  });
  return { found, together };
}

function findAll(cohort: Cohort, prepared: Prepared) {
  const { measured, leaving, spec } = prepared;
  const { tiers, resolved: knowledge } = readKnowledge(spec.knowledge, measured, cohort);
  const { imputations, centered } = completeColumns(cohort, spec);
  const resampled = collectResampledEffects(cohort, knowledge);
  const structure = findStructure(cohort, centered, knowledge, spec, resampled.add);
  const activity = countActivity(measured, cohort.rosterRows, spec);
  const kinds = activity.map(({ kind }) => kind);
  const regressions = createRegressions(cohort, imputations, activity, spec);
  const background = cohort.variables.flatMap(({ role, columns }) =>
    role === "background" ? columns.map((column) => imputations[0][column]) : [],
  );
  const within = compareWithinStudents(
    { cohort, measured, kinds, between: regressions.comparison, background },
    spec,
  );
  const wasThere = leaving?.wasThere
    ? Float64Array.from(cohort.rosterRows, (row) => leaving.wasThere?.[row] ?? 1)
    : null;
  const estimated = estimateEffects({
    cohort,
    knowledge,
    structure,
    regressions,
    resampled,
    within,
    wasThere,
    better: spec.better,
    progress: spec,
  });
  const { found, together } = groupUnsupported(cohort, imputations[0], regressions, estimated);
  const position = ({ effect }: FoundEffect) =>
    measured.variables.findIndex(({ name }) => name === effect.variable);
  found.sort((a, b) => position(a) - position(b));
  const supported = found.filter(({ effect }) => effect.supported);
  const subgroups = estimateSubgroups(cohort, regressions, supported, prepared);
  const acrossCourses = compareCourses(cohort, regressions, supported, prepared);
  return {
    tiers,
    structure,
    regressions,
    found,
    together,
    subgroups,
    acrossCourses,
    within,
    imputed: imputations[0],
  };
}

export function findEffects(cohort: Cohort, prepared: Prepared): ReturnType<typeof findAll> {
  const { rows, individuals } = cohort;
  if (individuals.count === rows) return findAll(cohort, prepared);
  const found = attempt(() => findAll(cohort, prepared));
  if (!(found instanceof CausalError)) return found;
  if (found.code !== "too-few-rows") throw found;
  // The engine speaks of clusters, which here are sets of copies that the user never named.
  throw new CausalError(
    "too-few-rows",
    `The logs of the ${rows} students are copies of only ${individuals.count}, which are too few for this outcome and so many variables. Give fewer variables.`,
  );
}
