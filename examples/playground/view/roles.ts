// The list in which each column and behavior gets its role.
import {
  type ColumnChoice,
  choiceOf,
  choose,
  fieldOf,
  type Question,
  ROLES,
  type Role,
  split,
} from "../study/question.ts";
import {
  bandsOf,
  inTimeOrder,
  isNumericOutcome,
  listVariables,
  looksLikeResult,
  mayBeAdvised,
  mayBeCompared,
  setAdvice,
  setRoles,
  type Variable,
} from "../study/roles.ts";
import type { ColumnFacts } from "../study/tables.ts";
import { count, type Option } from "./controls.ts";
import { byId, h } from "./dom.ts";
import { type Form, formatDate } from "./question.ts";

const MEANINGS = [
  [
    ROLES.background,
    "What students brought with them. It is allowed for, and never advised. Bands have an order; a code is a number that only names a group.",
  ],
  [ROLES.behavior, "What they did. Its effect is estimated, and it may be advised."],
  [ROLES.marks, "Came before or during the behavior, and is allowed for."],
  [
    ROLES.dated,
    "Work marked during the course. With a log and three or more, each student is compared with their own other work, which is the strongest evidence.",
  ],
  [ROLES.laterMarks, "Came after the behavior, and may carry its effect."],
  [ROLES.cluster, "Students are compared within it."],
];

const ADVICE: Option[] = [
  ["", "Never"],
  ["up", "More of it"],
  ["down", "Less of it"],
  ["any", "Either way"],
];

/** The rows that are ticked for one role, and what came of the last such change. They are no part of the question. */
const selections = new WeakMap<Question, { names: Set<string>; last: string; outcome: string }>();

function selectionOf(question: Question) {
  const selection = selections.get(question) ?? { names: new Set<string>(), last: "", outcome: "" };
  selections.set(question, selection);
  return selection;
}

function describe({ kind, range, values, distinct, missing }: ColumnFacts): string {
  const labels = values?.map(([value]) => value) ?? [];
  const content = range
    ? range.map(kind === "dates" ? formatDate : count).join(" to ")
    : labels.length > 0 && labels.length <= 4
      ? labels.join(", ")
      : `${count(distinct)} different values`;
  return missing > 0 ? `${content}; ${count(missing)} blank` : content;
}

function showBands({ controls, question }: Form, facts: ColumnFacts) {
  const bands = bandsOf(facts, question);
  const items = bands.map((band, index) => {
    const id = fieldOf("raise", `${facts.name} ${band}`);
    // The first goes round to the end, so that a button never vanishes from under the focus.
    const move = () => {
      choose(question, facts.name, {
        bands: bands.toSpliced(index, 1).toSpliced(index > 0 ? index - 1 : bands.length, 0, band),
      });
      queueMicrotask(() => byId(id).focus());
    };
    return h(
      "li",
      { key: band },
      controls.button(index > 0 ? "↑" : "↓", move, {
        id,
        "aria-label": `Move ${band} ${index > 0 ? "up" : "to the end"}`,
      }),
      " ",
      band,
    );
  });
  return h("div", { class: "bands" }, h("small", {}, "Put the lowest first"), h("ol", {}, items));
}

/** What a role needs to know besides. */
function showDetail(form: Form, variable: Variable, variables: readonly Variable[]) {
  const { controls, survey, question } = form;
  const { name, role, facts } = variable;
  const choice = choiceOf(question, name);
  const field = (kind: string, label: string) => ({ id: fieldOf(kind, name), label });
  const set = (key: keyof ColumnChoice) => (value: unknown) => choose(question, name, { [key]: value });
  if (mayBeAdvised(variable))
    return controls.menu(field("advise", "Advise"), ADVICE, choice.advise, set("advise"));
  if (mayBeCompared(variable))
    return controls.flag(field("compare", "Compare effects by it"), choice.compares, set("compares"));
  if (role === "ordered" && facts) return showBands(form, facts);
  if (role === "dated") {
    if (survey.timedMarks.includes(name)) return h("small", {}, "Dated by the gradebook");
    const isDays = survey.layout.timeUnit === "days";
    return controls.text(field("date", isDays ? "Day due" : "Date due"), choice.date, set("date"), {
      type: isDays ? "number" : "date",
    });
  }
  const marks = role === "marks" || role === "laterMarks" ? inTimeOrder(variables, role, question) : [];
  const placeholder = String(marks.findIndex((mark) => mark.name === name) + 1);
  return (
    marks.length > 1 &&
    controls.text(field("place", "Place in time"), choice.place, set("place"), {
      type: "number",
      placeholder,
    })
  );
}

function showRow(form: Form, variable: Variable, variables: readonly Variable[]) {
  const { controls, question } = form;
  const { name, role, roles, facts, behavior } = variable;
  const selection = selectionOf(question);
  const names = variables.map((other) => other.name);
  // With Shift, every row since the one that was last ticked.
  const onclick = ({ shiftKey, target }: MouseEvent) => {
    const [from, to] = [
      names.indexOf(shiftKey && names.includes(selection.last) ? selection.last : name),
      names.indexOf(name),
    ].sort((a, b) => a - b);
    for (const other of names.slice(from, to + 1))
      selection.names[(target as HTMLInputElement).checked ? "add" : "delete"](other);
    selection.last = name;
  };
  const box = h("input", {
    type: "checkbox",
    id: fieldOf("select", name),
    checked: selection.names.has(name),
    onclick,
    onchange: controls.refresh,
  });
  const options = roles.map((role) => [role, ROLES[role]] as const);
  return h(
    "div",
    { class: "variable", key: name, role: "group", "aria-label": name },
    h(
      "div",
      { class: "name" },
      h("label", {}, box, name),
      h("small", {}, facts ? describe(facts) : behavior?.description),
    ),
    controls.menu({ id: fieldOf("role", name), label: "Role" }, options, role, (role) =>
      choose(question, name, { role }),
    ),
    role !== "unused" &&
      role !== "dated" &&
      controls.text(
        { id: fieldOf("label", name), label: "Call it" },
        choiceOf(question, name).label,
        (label) => choose(question, name, { label }),
      ),
    showDetail(form, variable, variables),
    !["unused", "laterMarks", "dated"].includes(role) &&
      looksLikeResult(variable) &&
      h(
        "p",
        { class: "notice" },
        "This looks like a result. If it came after the behavior, this role makes the effects wrong.",
      ),
  );
}

function showBulk({ controls, question }: Form, variables: readonly Variable[]) {
  const selection = selectionOf(question);
  const ticked = variables.filter(({ name }) => selection.names.has(name));
  const roles = Object.entries(ROLES).filter(
    ([role]) => role !== "assumed" && variables.some(({ roles }) => roles.includes(role as Role)),
  );
  const settings = new Map([
    ...roles.slice(1),
    roles[0],
    ["up", "Advise more of it"],
    ["down", "Advise less of it"],
  ]);
  const tick = (rows: readonly Variable[], outcome = "") =>
    Object.assign(selection, { names: new Set(rows.map(({ name }) => name)), outcome });
  const apply = (setting: string) => {
    const isAdvice = setting === "up" || setting === "down";
    const unfit = isAdvice
      ? setAdvice(question, ticked, setting)
      : setRoles(question, ticked, setting as Role);
    const done = `${ticked.length - unfit.length} set to “${settings.get(setting)}”.`;
    const skipped = unfit.length > 0 ? ` That does not suit ${unfit.join(", ")}.` : "";
    tick([], ticked.length > 0 ? done + skipped : "Tick some rows below first.");
  };
  const tickUnused = () => {
    const unused = variables.filter(({ role, facts }) => role === "unused" && facts);
    const results = unused.filter(looksLikeResult).map(({ name }) => name);
    const outcome =
      results.length > 0 ? `Not ticked, since they look like results: ${results.join(", ")}.` : "";
    tick(
      unused.filter(({ name }) => !results.includes(name)),
      outcome,
    );
  };
  return h(
    "div",
    { class: "bulk" },
    controls.adder(
      { id: "bulk", label: `For all ticked rows (${ticked.length})` },
      [...settings],
      "Set",
      apply,
    ),
    h(
      "div",
      {},
      controls.button("Tick all unused", tickUnused, { id: "tick-unused" }),
      " ",
      controls.button("Untick all", () => tick([]), { id: "untick" }),
    ),
    h("small", { role: "status" }, selection.outcome),
  );
}

function showNewCount({ controls, survey, question }: Form) {
  const kinds =
    survey.log?.kinds.filter(({ formula }) => survey.behaviors.every((other) => other.formula !== formula)) ??
    [];
  const add = (formula: string) => {
    const { column, value } = kinds.find((kind) => kind.formula === formula) ?? kinds[0];
    const isTaken = [...survey.behaviors, ...survey.columns].some(({ name }) => name === `${value} events`);
    const name = `${isTaken ? `${column} ` : ""}${value} events`.replace(/[=()\s]+/g, " ").trim();
    question.formulas = [...split(question.formulas, "\n"), `${name} = ${formula}`].join("\n");
  };
  const options = kinds.map(({ column, value, formula }) => [formula, `${column}: ${value}`] as const);
  return controls.adder({ id: "add-count", label: "Also count a kind of event" }, options, "Add", add);
}

export function showRoles(form: Form) {
  const { controls, survey, question } = form;
  const variables = listVariables(survey, question);
  const rows = (title: string, some: readonly Variable[]) =>
    some.length > 0 && [
      h("h3", { key: title }, title),
      some.map((variable) => showRow(form, variable, variables)),
    ];
  const outcome = question.outcome ?? "";
  const goal = {
    id: "goal",
    hint: "The outcome that students should reach. Advice needs it, and a behavior with “Advise” set",
  } as const;
  return [
    controls.group(
      { id: "roles" },
      h(
        "details",
        {},
        h("summary", {}, "What the roles mean"),
        h(
          "dl",
          {},
          MEANINGS.map(([role, meaning]) => [h("dt", {}, role), h("dd", {}, meaning)]),
        ),
      ),
      showBulk(form, variables),
      rows(
        survey.gradebook ? "In the roster and the gradebook" : "In the roster",
        variables.filter(({ facts }) => facts),
      ),
      rows(
        "Measured from the log",
        variables.filter(({ behavior }) => behavior),
      ),
    ),
    showNewCount(form),
    isNumericOutcome(survey, question) &&
      controls.number(goal, choiceOf(question, outcome).goal, (goal) => choose(question, outcome, { goal })),
  ];
}
