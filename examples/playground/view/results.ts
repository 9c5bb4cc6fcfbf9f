// The report, and the slider of what might have been.
import type { Desk } from "../session.ts";
import { describeCounterfactual, formatValue } from "../study/counterfactual.ts";
import type { WhatIf } from "../study/what-if.ts";
import { byId, h, render } from "./dom.ts";

interface Position {
  readonly student: number;
  readonly lever: number;
  /** Where the slider was moved to. It starts at the student's own value. */
  readonly value?: number;
}

function showWhatIf(whatIf: WhatIf, position: Position): void {
  const { student } = position;
  const lever = whatIf.levers[position.lever];
  if (!lever) {
    render(
      byId("what-if"),
      h("p", {}, "The study supports no effect of an amount of behavior, so there is nothing to move."),
    );
    return;
  }
  const own = lever.values[student];
  const value = position.value ?? own ?? lever.range[0];
  const [min, max] = [Math.min(lever.range[0], own ?? Infinity), Math.max(lever.range[1], own ?? -Infinity)];
  const menu = (key: "student" | "lever", label: string, names: readonly string[]) => {
    const onchange = ({ target }: { target: HTMLSelectElement }) =>
      showWhatIf(whatIf, { ...position, value: undefined, [key]: target.selectedIndex });
    const options = names.map((name, index) => h("option", { value: index }, name));
    const id = `what-if-${key}`;
    return h(
      "div",
      { class: "field" },
      h("label", { for: id }, label),
      h("select", { id, value: String(position[key]), onchange }, options),
    );
  };
  const oninput = ({ target }: { target: HTMLInputElement }) =>
    showWhatIf(whatIf, { ...position, value: target.valueAsNumber });
  const step = lever.isWhole ? 1 : "any";
  render(byId("what-if"), [
    h(
      "div",
      { class: "fields" },
      menu("student", "Student", ["The average student", ...whatIf.students]),
      menu(
        "lever",
        "Behavior",
        whatIf.levers.map(({ label }) => label),
      ),
    ),
    h("label", { for: "slider" }, `${lever.label}, from ${formatValue(min)} to ${formatValue(max)}`),
    h("input", {
      id: "slider",
      type: "range",
      min,
      max,
      step,
      value: String(value),
      disabled: own === null,
      "aria-valuetext": formatValue(value),
      oninput,
    }),
    h(
      "output",
      { id: "counterfactual", for: "slider" },
      describeCounterfactual(whatIf, lever, student, value),
    ),
    lever.isReversed &&
      h(
        "p",
        { class: "problem" },
        "Doubt this one: simply comparing students with more and with less of it points the other way. It shows only with their other behaviors and background held the same.",
      ),
    h(
      "small",
      {},
      "This holds for students who stayed, and takes the study's effect at its word. The larger the step, the less sure it is.",
    ),
  ]);
}

export function showResult(result: Desk["result"]): void {
  const [report, download] = [byId("report"), byId<HTMLAnchorElement>("download")];
  byId("results").hidden = !result;
  // A shadow root keeps the report's styles apart and, unlike a frame, lets it flow over printed pages.
  (report.shadowRoot ?? report.attachShadow({ mode: "open" })).innerHTML = result?.article ?? "";
  URL.revokeObjectURL(download.href);
  render(byId("what-if"), undefined);
  if (!result) return;
  download.href = URL.createObjectURL(new Blob([result.page], { type: "text/html" }));
  showWhatIf(result.whatIf, { student: 0, lever: 0 });
}
