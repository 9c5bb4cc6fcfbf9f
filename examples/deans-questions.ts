// A dean's four questions, on several terms of several modules.
// Usage: deans-questions.ts [students.csv events.csv], for files with the columns that `simulate` makes.
import { readFileSync } from "node:fs";
import {
  analyze,
  compareGroups,
  constructSpells,
  evaluateDropout,
  filterRows,
  fitDropout,
  fitMixed,
  parseCsv,
  predictDropout,
  summary,
  survivalCurves,
} from "@ilp/causal";
import { normal, uniform } from "./support/random.ts";

const DUE = [25, 53, 88, 123, 158, 193];

/** Students hand in six assignments. Being on time raises the chance of passing, and low marks that of leaving. */
function simulate() {
  const [students, events]: object[][] = [[], []];
  for (const module of ["AAA", "DDD", "EEE"]) {
    for (const term of ["2013J", "2014B", "2014J"]) {
      const leniency = 4 * normal();
      for (let count = 0; count < 250; count++) {
        const key = { module, term, student: `u${students.length}` };
        const [gender, disability, credits] = [
          uniform() < 0.5 ? "F" : "M",
          Number(uniform() < 0.12),
          uniform() < 0.7 ? 60 : 120,
        ];
        const [ability, punctuality] = [normal(), 0.3 + 0.7 * uniform()];
        let unregistered: number | null = uniform() < 0.05 ? -Math.ceil(40 * uniform()) : null;
        let [mark, onTime, today] = [70, 0, 0];
        for (const due of DUE) {
          const wait =
            (-1500 * Math.log(uniform())) /
            Math.exp(0.4 * disability + (credits - 60) / 120 + (70 - mark) / 20);
          if (today + wait < due) unregistered ??= Math.floor(today + wait);
          if (unregistered !== null) break;
          if (uniform() < 0.12) {
            // A missed assignment bodes as ill as a poor mark.
            [mark, today] = [45, due];
            continue;
          }
          const type = uniform() < punctuality ? "onTime" : "late";
          mark = Math.min(100, Math.round(70 + leniency + 9 * ability + 8 * normal()));
          today = due + (type === "late" ? 3 : -1);
          onTime += Number(type === "onTime");
          events.push({ ...key, time: today, type, resource: `tma${due}`, value: mark, due });
        }
        const passed = 0.7 * ability + 0.35 * onTime + normal() > 0.6;
        const result = unregistered !== null ? "Withdrawn" : passed ? "Pass" : "Fail";
        students.push({ ...key, gender, credits, disability, unregistered, result });
      }
    }
  }
  return [students, events];
}

const files = process.argv.slice(2);
const [students, events] =
  files.length > 0 ? files.map((path) => parseCsv(readFileSync(path, "utf8"))) : simulate();
const passed = 'oneOf(result, "Pass", "Distinction")';
const course = {
  student: ["module", "term", "student"],
  timeUnit: "days",
  left: "unregistered",
  cutoff: 238,
} as const;

// 1. How much of a mark is the course, and how much the student?
const marks = fitMixed(events, "value ~ 1 + (1 | module:term) + (1 | student)", {
  student: "student",
  missing: "drop",
});
console.log(summary(marks));

// 2. When do students leave, and who is at risk? Learn from the earlier terms, and check on the last.
const spells = constructSpells(events, { ...course, roster: students });
console.log(summary(survivalCurves(spells, { ...spells.roles, by: "module" })));

const [earlier, latest] = ['term != "2014J"', 'term == "2014J"'];
const model = fitDropout(filterRows(events, earlier), "~ credits + disability + submitted + mark", {
  ...course,
  roster: filterRows(students, earlier),
  soFar: { submitted: "count()", mark: "coalesce(mean(value), 70)" },
  strata: "module",
  labels: { disability: "a disability", submitted: "assignments handed in", mark: "mean mark so far" },
});
const [roster, log] = [students, events].map((table) => filterRows(table, latest));
console.log(summary(model));
console.log(summary(evaluateDropout(model, log, { roster, cutoff: course.cutoff })));
const onDay70 = predictDropout(model, log, { roster, cutoff: 70 });
console.log(
  `On day 70, ${filterRows(onDay70, "chance > 0.05").rows} of ${onDay70.rows} students had over a 5% chance of leaving.\n`,
);

// 3. How large are the gaps between groups?
console.log(
  summary(
    compareGroups(students, {
      outcome: passed,
      groups: ["gender", "disability"],
      adjustFor: ["module", "credits"],
    }),
  ),
);

// 4. Does a finding hold across our courses, and for whom?
const study = analyze(students, {
  ...course,
  events,
  cutoff: 140,
  outcome: passed,
  background: ["gender", "credits", "disability"],
  variables: { punctualAssignments: 'count(type == "onTime")' },
  by: ["gender"],
});
console.log(summary(study));
// The same answers as numbers.
console.log(
  study.acrossCourses.map(({ variable, pooled }) => ({
    variable,
    mean: pooled.estimate,
    inNewCourse: pooled.prediction,
  })),
  study.subgroups.map(({ variable, by, pValue }) => ({ variable, by, pValue })),
);
