// Between the form and the options of `analyze`.
import type { AnalyzeOptions, SimulatedCourse, TimeUnit } from "@ilp/causal";
import { byId } from "./dom.ts";

const ROLES = {
  "": "Not used",
  background: "Background",
  marks: "Earlier mark",
  behavior: "Behavior",
  laterMarks: "Later mark",
};

export const form = byId<HTMLFormElement>("question");

const roleMenus = () => [...byId("roles").querySelectorAll("select")];
const split = (text: string | undefined, separator: string) =>
  (text ?? "").split(separator).flatMap((part) => part.trim() || []);

export function showRoles(columns: readonly string[]): void {
  const before = new Map(roleMenus().map((menu) => [menu.title, menu.value]));
  byId("roles").replaceChildren();
  for (const name of columns) {
    const menu = Object.assign(document.createElement("select"), { title: name });
    for (const [role, text] of Object.entries(ROLES)) menu.append(new Option(text, role));
    menu.value = before.get(name) ?? "";
    byId("roles").appendChild(document.createElement("label")).append(name, menu);
  }
}

function readFormulas(text: string | undefined): Record<string, string> | undefined {
  const formulas = new Map<string, string>();
  for (const line of split(text, "\n")) {
    const [, name, formula] = /^([^=()]+?)\s*=(?!=)\s*(.+)$/.exec(line) ?? [];
    if (!name) throw new Error(`Write each behavior as name = formula. This line is not: ${line}`);
    if (formulas.has(name)) throw new Error(`Two behaviors are named "${name}". Rename one.`);
    formulas.set(name, formula);
  }
  return formulas.size > 0 ? Object.fromEntries(formulas) : undefined;
}

function readActions(up: string | undefined, down: string | undefined): AnalyzeOptions["actions"] {
  const [more, less] = [split(up, ","), split(down, ",")];
  const direction = (name: string) => (!less.includes(name) ? "up" : more.includes(name) ? "any" : "down");
  const actions = [...more, ...less].map((name) => [name, { direction: direction(name) }]);
  return actions.length > 0 ? Object.fromEntries(actions) : undefined;
}

export function readQuestion(): AnalyzeOptions {
  const fields = new FormData(form);
  const text = (name: string) => fields.get(name)?.toString().trim() || undefined;
  const number = (name: string) => (text(name) === undefined ? undefined : Number(text(name)));
  const time = (name: string) => (Number.isFinite(number(name)) ? number(name) : text(name));
  const columns = (role: keyof typeof ROLES) =>
    roleMenus().flatMap((menu) => (menu.value === role ? menu.title : []));
  const tiers = split(text("tiers"), "\n").map((line) => split(line, ","));
  return {
    outcome: text("outcome") ?? "",
    student: text("student"),
    missingOutcome: text("missingOutcome") === "drop" ? "drop" : number("missingOutcome"),
    background: columns("background"),
    marks: columns("marks"),
    behavior: columns("behavior"),
    laterMarks: columns("laterMarks"),
    time: text("time"),
    timeUnit: text("timeUnit") as TimeUnit | undefined,
    zone: text("zone"),
    start: time("start"),
    cutoff: time("cutoff"),
    variables: readFormulas(text("variables")),
    knowledge: tiers.length > 0 ? { tiers } : undefined,
    goal: number("goal"),
    actions: readActions(text("up"), text("down")),
  };
}

export function showQuestion(question: Omit<SimulatedCourse["options"], "events">): void {
  const { outcome, background, variables, start, cutoff, goal, actions } = question;
  const formulas = Object.entries(variables).map(([name, formula]) => `${name} = ${formula}`);
  const up = Object.keys(actions).join(", ");
  form.reset();
  for (const [name, value] of Object.entries({
    outcome,
    start,
    cutoff,
    goal,
    up,
    variables: formulas.join("\n"),
  }))
    (form.elements.namedItem(name) as HTMLInputElement).value = String(value);
  for (const menu of roleMenus()) menu.value = background.includes(menu.title) ? "background" : "";
}
