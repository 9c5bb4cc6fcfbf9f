// Who is studied, their outcome, and the days that count.
import { isTicked, type Survey } from "../study/course.ts";
import {
  BY_FORMULA,
  type ColumnChoice,
  choiceOf,
  choose,
  type Filter,
  fieldOf,
  NOBODY,
  type Question,
} from "../study/question.ts";
import {
  findColumn,
  isCategorical,
  isLeavingTime,
  isNumericOutcome,
  listColumns,
  mayBeOutcome,
  mayShowLeaving,
  suggestLeaving,
  tickedIn,
} from "../study/roles.ts";
import type { ColumnFacts } from "../study/tables.ts";
import { type Controls, count, type Option } from "./controls.ts";
import { h } from "./dom.ts";

export interface Form {
  readonly controls: Controls;
  readonly survey: Survey;
  readonly question: Question;
}

export const formatDate = (time: number) => new Date(time).toISOString().slice(0, 10);

const withCounts = ({ values }: ColumnFacts): Option[] =>
  (values ?? []).map(([value, rows]) => [value, `${value} (${count(rows)})`]);

const namesOf = (columns: readonly ColumnFacts[]) => columns.map(({ name }) => name);

function showFilter({ controls, survey, question }: Form, facts: ColumnFacts) {
  const { name, kind } = facts;
  const filter = question.filters.get(name) ?? {};
  const set = (change: Filter) => question.filters.set(name, { ...question.filters.get(name), ...change });
  const field = { id: fieldOf("filter", name), label: `Only students whose ${name} is` };
  const drop = () => {
    question.filters.delete(name);
    document.getElementById("filters")?.focus();
  };
  const remove =
    !survey.layout.courses.includes(name) &&
    controls.button("Remove", drop, { "aria-label": `Remove the condition on ${name}` });
  if (isTicked(facts))
    return controls.ticks(field, withCounts(facts), filter.values, (values) => set({ values }), remove);
  const bound = (key: "least" | "most") =>
    controls.text(
      { id: fieldOf(key, name), label: `At ${key}` },
      filter[key],
      (value) => set({ [key]: value }),
      { type: kind === "dates" ? "date" : "number", step: "any" },
    );
  return controls.group(field, h("div", { class: "fields" }, bound("least"), bound("most")), remove);
}

function showLeaving({ controls, survey, question }: Form) {
  const facts = findColumn(survey, question.left);
  const suggested = suggestLeaving(survey);
  const others = namesOf(listColumns(survey).filter(mayShowLeaving)).filter(
    (name) => !suggested.includes(name),
  );
  const options: Option[] = [
    ...(suggested.length > 0 ? [["", "Choose…"] as const, ...suggested] : []),
    [NOBODY, survey.layout.time ? "No column says: go by who fell silent" : "No column says"],
    ...others,
  ];
  const hint =
    facts && isLeavingTime(facts)
      ? `The ${count(survey.rows - facts.missing)} students with a value in it left at that time.`
      : "A column with the date of leaving, or with a flag or result that shows it. Effects are found among those who stayed.";
  return [
    controls.menu({ id: "left", hint }, options, question.left, (left) => Object.assign(question, { left })),
    facts &&
      !isLeavingTime(facts) &&
      controls.ticks(
        { id: "leavers" },
        withCounts(facts),
        choiceOf(question, facts.name).leavers,
        (leavers) => choose(question, facts.name, { leavers }),
      ),
  ];
}

export function showPopulation(form: Form) {
  const { controls, survey, question } = form;
  const taken = namesOf(survey.filters);
  const free = survey.columns.filter(
    (facts) =>
      survey.rosterColumns.includes(facts.name) &&
      facts.name !== survey.layout.student &&
      !taken.includes(facts.name) &&
      (facts.kind !== "labels" || isTicked(facts)),
  );
  const hint =
    survey.rows < survey.rosterRows
      ? `${count(survey.rows)} of the roster's ${count(survey.rosterRows)} students`
      : `All ${count(survey.rows)} students of the roster`;
  const adding = { id: "add-filter", label: "Narrow it by a column" };
  return h(
    "section",
    { id: "population" },
    h("h2", {}, "2. Students"),
    controls.group(
      { id: "filters", hint },
      survey.filters.map((facts) => showFilter(form, facts)),
      controls.adder(adding, namesOf(free), "Add", (name) => question.filters.set(name, {})),
    ),
    showLeaving(form),
  );
}

export function showOutcome({ controls, survey, question }: Form) {
  const options: Option[] = [
    ["", "Choose…"],
    ...namesOf(listColumns(survey).filter(mayBeOutcome)),
    [BY_FORMULA, "A formula…"],
  ];
  const name = question.outcome ?? "";
  const [facts, choice] = [findColumn(survey, name), choiceOf(question, name)];
  const set = (key: keyof ColumnChoice) => (value: unknown) => choose(question, name, { [key]: value });
  const isChosen = facts !== undefined || name === BY_FORMULA;
  const isNumeric = isNumericOutcome(survey, question);
  const range = facts?.range && !isCategorical(facts) && `From ${facts.range.map(count).join(" to ")}`;
  const passed = facts?.values?.filter(([value]) => tickedIn(facts, choice.passing).includes(value)) ?? [];
  const passes =
    passed.length > 0
      ? `${count(passed.reduce((total, [, rows]) => total + rows, 0))} of ${count(survey.rows)} passed.`
      : "Tick each good result.";
  const doubtful = passed.find(([value]) => /fail|withdr|drop|absent/i.test(value));
  const hint = doubtful ? [passes, h("strong", {}, ` Is “${doubtful[0]}” really a good result?`)] : passes;
  const missing: Option[] = [
    ["", "Leave them out, if they are few"],
    ["drop", "Leave them out"],
    ["fill", isNumeric ? "Give them an outcome" : "Count them as not passing"],
  ];
  return h(
    "section",
    { id: "result" },
    h("h2", {}, "3. Outcome"),
    controls.menu(
      { id: "outcome", hint: range || "The result that you want to explain" },
      options,
      name,
      (outcome) => Object.assign(question, { outcome }),
    ),
    name === BY_FORMULA &&
      controls.text({ id: "formula", hint: "Such as exam - pretest" }, question.formula, (formula) =>
        Object.assign(question, { formula }),
      ),
    facts && isCategorical(facts)
      ? controls.ticks({ id: "passing", hint }, withCounts(facts), choice.passing, set("passing"))
      : isChosen &&
          controls.radios(
            { id: "better" },
            [
              ["higher", "Higher, as for a mark"],
              ["lower", "Lower, as for absences"],
            ],
            choice.better,
            set("better"),
          ),
    isChosen &&
      h(
        "div",
        { class: "fields" },
        !(facts && isCategorical(facts)) &&
          controls.number(
            { id: "passMark", hint: "Optional. With one, the study is of who passed" },
            choice.passMark,
            set("passMark"),
          ),
        controls.text(
          {
            id: "outcome-label",
            label: "Call it",
            hint: isNumeric ? "In the report" : "The report says “the chance of …”",
          },
          choice.label,
          set("label"),
          { placeholder: isNumeric ? facts?.name : "passing" },
        ),
        facts?.missing !== 0 && [
          controls.menu(
            {
              id: "missing",
              hint: `${facts ? `${count(facts.missing)} have none. ` : ""}They are often those who failed`,
            },
            missing,
            choice.missing,
            set("missing"),
          ),
          isNumeric && choice.missing === "fill" && controls.number({ id: "fill" }, choice.fill, set("fill")),
        ],
      ),
  );
}

export function showPeriod({ controls, survey, question }: Form) {
  const { log, layout } = survey;
  if (!log) return undefined;
  const isDays = layout.timeUnit === "days";
  const [first, last] =
    log.span?.map((time) => (isDays ? `day ${Math.floor(time)}` : formatDate(time))) ?? [];
  const set = (key: keyof Question) => (value: unknown) => Object.assign(question, { [key]: value });
  const type = isDays ? { type: "number", step: "any" } : { type: "date" };
  const cutoffHint =
    "The day of the outcome, such as the exam: activity from then on is no cause of it. If empty, when the class's activity ends";
  return [
    layout.timeUnit &&
      h(
        "div",
        { class: "fields", key: "period" },
        controls.text(
          {
            id: "start",
            hint: `The log runs from ${first} to ${last}. If empty, ${isDays ? "day 0" : "its first day"}`,
          },
          question.start,
          set("start"),
          type,
        ),
        controls.text({ id: "cutoff", hint: cutoffHint }, question.cutoff, set("cutoff"), type),
        !isDays &&
          controls.text(
            { id: "zone", hint: "Where the course's days begin and end" },
            question.zone,
            set("zone"),
            { list: "zones", placeholder: "UTC" },
          ),
        log.numbers.length > 0 &&
          controls.menu(
            { id: "markColumn", hint: "With them, each student is compared with their own other work" },
            [["", "None"], ...log.numbers],
            layout.markColumn,
            (markColumn) => Object.assign(question.layout, { markColumn }),
          ),
      ),
    log.hasBlanks && controls.flag({ id: "dropsBlanks" }, question.dropsBlanks, set("dropsBlanks")),
  ];
}
