// The simulated course, as files and answers such as a user would give.
import { simulateCourse, toCsv } from "@ilp/causal";
import { choose, emptyQuestion } from "./question.ts";

export function createDemo() {
  const { students, events, options } = simulateCourse({ seed: 1 });
  const { outcome, background, variables, start, cutoff, goal, actions } = options;
  const formulas = Object.entries(variables).map(([name, formula]) => `${name} = ${formula}`);
  const question = {
    ...emptyQuestion(),
    outcome,
    start,
    cutoff: cutoff.slice(0, 10),
    formulas: formulas.join("\n"),
  };
  choose(question, outcome, { better: "higher", goal: String(goal) });
  for (const name of background) choose(question, name, { role: "background" });
  for (const name of Object.keys(variables))
    choose(question, name, { role: "behavior", advise: actions[name]?.direction });
  return {
    roster: new File([toCsv(students)], "simulated-students.csv"),
    log: new File([toCsv(events)], "simulated-forum.csv"),
    question: { ...question, skipsStandard: true },
  };
}
