// A method's inputs and calls for every-function.mjs, which finds each file of this folder.
import { createTable, fitCox, fitDropout } from "@ilp/causal";

const STAYS = { time: "days", event: "withdrew" };
const SPELLS = {
  left: "left",
  timeUnit: "days",
  cutoff: 56,
  variables: { posts: "count()" },
  soFar: { total: "count()" },
};
const FORMULA = "~ gpa + posts + total";

export const INPUTS = {
  leavers: {
    dimensions: { students: 1000, levels: 10 },
    build(size) {
      const students = Array.from({ length: size.students }, (_, row) => {
        const days = Math.min(56, 1 + Math.floor(90 * Math.abs(Math.sin(row * row))));
        const left = days < 56 ? days : null;
        return {
          student: `s${row}`,
          gpa: Math.sin(row),
          track: `track ${row % size.levels}`,
          days,
          withdrew: days < 56,
          left,
        };
      });
      const posts = students.flatMap(({ student, days }, row) =>
        Array.from({ length: 1 + (row % 7) }, (_, post) => ({ student, time: (row + 11 * post) % days })),
      );
      const [roster, events] = [students, posts].map((rows) => createTable(rows));
      const cox = fitCox(roster, "~ gpa + track", STAYS);
      const model = fitDropout(events, FORMULA, { ...SPELLS, roster });
      return { roster, events, cox, model };
    },
  },
};

export const BY_INPUT = {
  leavers: {
    survivalCurves: (run, { roster }) => run(roster, { ...STAYS, by: "track" }),
    fitCox: (run, { roster }) => run(roster, "~ gpa + track", STAYS),
    predictCox: (run, { cox, roster }) => run(cox, roster, { to: 28 }),
    constructSpells: (run, { events, roster }) => run(events, { ...SPELLS, roster }),
    fitDropout: (run, { events, roster }) => run(events, FORMULA, { ...SPELLS, roster }),
    predictDropout: (run, { model, events, roster }) => run(model, events, { roster, cutoff: 28 }),
    evaluateDropout: (run, { model, events, roster }) => run(model, events, { roster, cutoff: 56 }),
  },
};
