// One student's counterfactual. In a linear model the student's own noise cancels, so the outcome moves by
// the total effect times the change. Only effects that the study supports are offered.
import type { StudyEffect } from "@ilp/causal";
import { byId, setOptions } from "./dom.ts";

export interface WhatIf {
  readonly outcome: string;
  readonly passFail: boolean;
  readonly outcomeRange: readonly [number, number];
  readonly students: readonly string[];
  readonly outcomes: readonly (number | null)[];
  readonly behaviors: readonly { effect: StudyEffect; values: readonly (number | null)[] }[];
}

const studentMenu = byId<HTMLSelectElement>("student");
const behaviorMenu = byId<HTMLSelectElement>("behavior");
const slider = byId<HTMLInputElement>("slider");

const format = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;
const signed = (value: number) => (value > 0 ? `+${format(value)}` : format(value || 0));

function describeOutcome(whatIf: WhatIf, effect: StudyEffect, change: number, actual: number | null): string {
  const [low, high] = effect.interval.map((slope) => slope * change).sort((a, b) => a - b);
  const describe = (word: (gain: number) => string) =>
    `${word(effect.estimate * change)} (95% interval ${word(low)} to ${word(high)})`;
  if (whatIf.passFail) {
    const points = (gain: number) => signed(100 * Math.max(-1, Math.min(1, gain)));
    return `the chance of passing would change, for the average student, by ${describe(points)} percentage points`;
  }
  if (actual === null) return `${whatIf.outcome} would change by ${describe(signed)}`;
  const [least, most] = whatIf.outcomeRange;
  const reached = (gain: number) => format(Math.max(least, Math.min(most, actual + gain)));
  return `${whatIf.outcome} would have been ${describe(reached)} instead of ${format(actual)}`;
}

function showCounterfactual(whatIf: WhatIf): void {
  const row = studentMenu.selectedIndex;
  const { effect, values } = whatIf.behaviors[behaviorMenu.selectedIndex];
  const [actual, chosen] = [values[row], slider.valueAsNumber];
  byId("counterfactual").textContent =
    actual === null
      ? `This student has no value of ${effect.variable}.`
      : `With ${effect.variable} at ${format(chosen)} instead of ${format(actual)}, ` +
        `${describeOutcome(whatIf, effect, chosen - actual, whatIf.outcomes[row] ?? null)}.`;
}

/** The slider starts at the student's own value, and spans only what was observed. */
function resetSlider(whatIf: WhatIf): void {
  const { effect, values } = whatIf.behaviors[behaviorMenu.selectedIndex];
  const observed = values.filter((value) => value !== null).sort((a, b) => a - b);
  const [least, most] = [observed[0], observed[observed.length - 1]];
  const actual = values[studentMenu.selectedIndex];
  slider.min = String(least);
  slider.max = String(most);
  slider.step = observed.every(Number.isInteger) ? "1" : "any";
  slider.value = String(actual ?? least);
  slider.disabled = actual === null;
  byId("slider-label").textContent = `${effect.variable}, from ${format(least)} to ${format(most)}`;
  showCounterfactual(whatIf);
}

export function showWhatIf(whatIf: WhatIf): void {
  const names = whatIf.behaviors.map(({ effect }) => effect.variable);
  byId("no-effects").hidden = names.length > 0;
  byId("what-if").hidden = names.length === 0;
  if (names.length === 0) return;
  setOptions(studentMenu, whatIf.students);
  setOptions(behaviorMenu, names);
  for (const menu of [studentMenu, behaviorMenu]) menu.onchange = () => resetSlider(whatIf);
  slider.oninput = () => showCounterfactual(whatIf);
  resetSlider(whatIf);
}
