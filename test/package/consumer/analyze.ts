// A user's program, which scripts/check-package.mjs compiles and runs against an installed copy of the package.
import { analyze, renderReport, type Study, simulateCourse } from "@ilp/causal";
import { analyze as analyzeFromSubpath } from "@ilp/causal/study";

const { students, options } = simulateCourse({ seed: 1 });
const study: Study = analyze(students, options);
const causes = study.effects.filter((effect) => effect.supported).map((effect) => effect.variable);

if (causes.join() !== "activeDays,wordsPerPost") throw new Error(`Found the causes ${causes}.`);
if (!renderReport(study).includes("<svg")) throw new Error("The report has no figure.");
if (analyze !== analyzeFromSubpath) throw new Error("The root and a subpath hold different functions.");

// @ts-expect-error If the declarations had decayed to `any`, this line would compile.
export const misspelled = study.efects;
