// A saved study model as a file, and the columns that it needs of another term's files.
import { type AnalyzeOptions, type StudyModel, summary } from "@ilp/causal";
import { UsageError } from "./usage.ts";

export function readModel(name: string, bytes: Uint8Array): StudyModel {
  try {
    const model = JSON.parse(new TextDecoder().decode(bytes));
    // Describing it shows damage, before its parts are used to read the other files.
    if (model?.kind === "studyModel" && summary(model)) return model;
  } catch (error) {
    throw new UsageError(`${name} is not a whole model that --model saved: ${(error as Error).message}`);
  }
  throw new UsageError(`${name} is not a model that --model saved.`);
}

/** The model as the question that a reader of files takes, and the roster's columns that it knows as labels. */
export function describeModel(model: StudyModel, needsOutcome: boolean) {
  const { log, features, student, eligible, leaving, outcome, earlier } = model;
  const variables = { ...earlier?.log?.variables, ...log?.variables, ...log?.outcomes };
  const codings = features
    .filter(({ coding, role }) => role !== "course" && !Object.hasOwn(variables, coding.name))
    .map(({ coding }) => coding);
  const question: Partial<AnalyzeOptions> = {
    ...log?.options,
    variables,
    background: codings.map(({ name }) => name),
    student: student ?? undefined,
    eligible: eligible ?? undefined,
    left: leaving?.column ?? undefined,
    outcome: needsOutcome ? outcome : undefined,
  };
  return { question, categories: codings.filter(({ type }) => type === "category").map(({ name }) => name) };
}
