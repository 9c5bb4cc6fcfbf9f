// Which questions the files leave open, and which answers each allows. The form and the study both go by these.
import type { Behavior, Survey } from "./course.ts";
import { BY_FORMULA, type ColumnChoice, choiceOf, choose, type Question, type Role } from "./question.ts";
import type { ColumnFacts } from "./tables.ts";

const LEAVING = /withdr|unregist|dropp|drop.?out|\bleft\b|leav|unenrol/i;
/** Such a mark is likely the outcome, or holds it. */
const FINAL_NAME = /final|exam|total|overall/i;

export interface Variable {
  readonly name: string;
  readonly facts?: ColumnFacts;
  readonly behavior?: Behavior;
  readonly role: Role;
  readonly roles: readonly Role[];
}

/** All but the columns that identify a row. */
export const listColumns = ({ columns, layout }: Survey) =>
  columns.filter(({ name }) => name !== layout.student && !layout.courses.includes(name));

export const findColumn = (survey: Survey, name: string | undefined) =>
  listColumns(survey).find((column) => column.name === name);

/** Labels and flags say nothing of which is the good one, so the user ticks it. */
export const isCategorical = ({ kind, distinct, values }: ColumnFacts) =>
  values !== null && (kind === "labels" || (kind === "numbers" && distinct <= 2));

export const mayBeOutcome = (facts: ColumnFacts) =>
  facts.distinct > 0 && (facts.kind === "numbers" || isCategorical(facts));

/** Whether a column says when students left, by being filled in. Otherwise the user ticks the values that mean leaving. */
export const isLeavingTime = (facts: ColumnFacts) =>
  facts.kind === "dates" ||
  (facts.kind === "numbers" && !(facts.values ?? [[""]]).every(([value]) => value === "0" || value === "1"));

export const mayShowLeaving = (facts: ColumnFacts) =>
  facts.distinct > 0 && (isLeavingTime(facts) ? facts.missing > 0 : facts.values !== null);

/** The columns whose name or labels suggest leaving. They are never chosen unasked, but make the question one to answer. */
export const suggestLeaving = (survey: Survey) =>
  listColumns(survey)
    .filter(mayShowLeaving)
    .filter(({ name, values }) => LEAVING.test(name) || values?.some(([value]) => LEAVING.test(value)))
    .map(({ name }) => name);

/** The ticked values that the column has. */
export const tickedIn = (facts: ColumnFacts, ticked: readonly string[] = []) =>
  (facts.values ?? []).map(([value]) => value).filter((value) => ticked.includes(value));

/** Ordered bands, lowest first: as the user has put them, or else by their text. */
export function bandsOf(facts: ColumnFacts, { columns }: Question): string[] {
  const values = (facts.values ?? []).map(([value]) => value);
  const given = columns.get(facts.name)?.bands?.filter((band) => values.includes(band)) ?? [];
  return [...new Set([...given, ...values])];
}

function rolesOf({ kind, values, isWhole }: ColumnFacts, hasTimedLog: boolean): Role[] {
  if (kind === "dates") return ["unused"];
  if (kind === "labels")
    return [
      "unused",
      "background",
      ...(values && values.length > 2 ? (["ordered"] as const) : []),
      "cluster",
      "behavior",
    ];
  return [
    "unused",
    "background",
    ...(isWhole ? (["code", "cluster"] as const) : []),
    "marks",
    "behavior",
    ...(hasTimedLog ? (["dated"] as const) : []),
    "laterMarks",
  ];
}

/** Everything that can be given a role, with the role that it has. */
export function listVariables(survey: Survey, question: Question): Variable[] {
  const withRole = (name: string, roles: readonly Role[], usual: Role) => {
    const role = [choiceOf(question, name).role, usual].find((role) => role && roles.includes(role));
    return { name, roles, role: role ?? "unused" };
  };
  const columns = listColumns(survey)
    .filter(({ name }) => name !== question.outcome && name !== question.left)
    .map((facts) => {
      const isDated = survey.timedMarks.includes(facts.name) && !FINAL_NAME.test(facts.name);
      const roles = rolesOf(facts, Boolean(survey.layout.time));
      return { facts, ...withRole(facts.name, roles, isDated ? "dated" : "unused") };
    });
  const behaviors = survey.behaviors.map((behavior) => {
    const usual = behavior.isOwn && !behavior.formula.startsWith("count(") ? "assumed" : "behavior";
    const roles = new Set<Role>(["unused", usual, "behavior", "marks", "laterMarks"]);
    return { behavior, ...withRole(behavior.name, [...roles], usual) };
  });
  return [...columns, ...behaviors];
}

/** Whether a column seems to come after the course began, and so to be no background. Only a warning rests on this. */
export const looksLikeResult = ({ facts }: Variable) =>
  facts !== undefined &&
  !/prior|prev|entr|pre[_\s-]?test|school/i.test(facts.name) &&
  [FINAL_NAME, LEAVING, /result|outcome|passed/i].some((pattern) => pattern.test(facts.name));

export const isBehavior = ({ role }: Variable) => role === "behavior" || role === "assumed";

/** Labels have no more and less, unless they are yes and no. */
export const mayBeAdvised = (variable: Variable) =>
  isBehavior(variable) &&
  (variable.facts?.kind !== "labels" ||
    (variable.facts.values ?? [[""]]).every(([value]) => /^(?:yes|no|y|n|true|false)$/i.test(value)));

export const mayBeCompared = ({ role, facts }: Variable) =>
  (role === "background" || role === "code") &&
  facts !== undefined &&
  facts.distinct > 1 &&
  facts.distinct <= 6;

/** Marks of one role in time order: by the places that were given, and else as they stand in the file. */
export function inTimeOrder(variables: readonly Variable[], role: Role, question: Question) {
  return variables
    .filter((variable) => variable.role === role)
    .map(({ name }, index) => ({ name, place: Number(choiceOf(question, name).place || index + 1) }))
    .sort((a, b) => a.place - b.place);
}

/** Gives a role to each of some variables that can have it, and returns the names of the others. */
export function setRoles(question: Question, variables: readonly Variable[], role: Role): string[] {
  const unfit = variables.filter(({ roles }) => !roles.includes(role));
  for (const { name } of variables.filter((variable) => !unfit.includes(variable)))
    choose(question, name, { role });
  return unfit.map(({ name }) => name);
}

/** The same for advice. */
export function setAdvice(
  question: Question,
  variables: readonly Variable[],
  advise: ColumnChoice["advise"],
): string[] {
  for (const { name } of variables.filter(mayBeAdvised)) choose(question, name, { advise });
  return variables.filter((variable) => !mayBeAdvised(variable)).map(({ name }) => name);
}

/** Whether the outcome is studied as a number, which may have a goal. */
export function isNumericOutcome(survey: Survey, question: Question): boolean {
  const facts = findColumn(survey, question.outcome);
  const isNumber = question.outcome === BY_FORMULA || (facts !== undefined && !isCategorical(facts));
  return isNumber && !choiceOf(question, question.outcome ?? "").passMark?.trim();
}
