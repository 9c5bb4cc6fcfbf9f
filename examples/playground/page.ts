import { createRunner } from "./runner.ts";
import { createSession, type Desk } from "./session.ts";
import type { Problem } from "./study/question.ts";
import { byId, h, render } from "./view/dom.ts";
import { showForm } from "./view/form.ts";
import { showResult } from "./view/results.ts";

const runner = createRunner(({ done, total }) => {
  byId<HTMLProgressElement>("progress").value = done / Math.max(total, 1);
});
const session = createSession(runner, show);
const shown: { desk?: Desk; result?: Desk["result"]; problem?: Problem } = {};

/** Takes the user to an element, opening whatever hides it. */
function goTo(element: HTMLElement): void {
  element.closest("details")?.setAttribute("open", "");
  element.focus({ preventScroll: true });
  element.scrollIntoView({
    block: element.offsetHeight < innerHeight / 2 && element.id !== "results-title" ? "center" : "start",
  });
}

function show(): void {
  const { desk, work, waiting, problem } = session.state;
  render(byId("inputs"), showForm(session));
  byId("inputs").dataset.waiting = String(waiting);
  if (!work && document.activeElement === byId("cancel")) (byId("analyze") ?? byId("roster")).focus();
  byId("working").hidden = !work;
  if (byId("stage").textContent !== work) byId("progress").removeAttribute("value");
  render(byId("stage"), work);

  // A problem that has a field stands beside it, and is read out when the field gets the focus.
  const standing = problem ?? desk.survey?.problem;
  const field = standing?.field ? document.getElementById(standing.field) : null;
  render(byId("message"), !field && standing?.message);
  field?.closest("details")?.setAttribute("open", "");
  if (field && problem && problem !== shown.problem) goTo(field);

  if (desk.result !== shown.result) {
    showResult(desk.result);
    if (desk.result && desk === shown.desk) goTo(byId("results-title"));
  }
  byId("stale").hidden = !session.isStale();
  byId("simulated").hidden = !session.isDemo();
  Object.assign(shown, { desk, problem, result: desk.result });
}

byId("cancel").onclick = session.cancel;
byId("print").onclick = () => print();
render(
  byId("zones"),
  ["UTC", ...Intl.supportedValuesOf("timeZone")].map((value) => h("option", { value })),
);
// A file that is dropped beside its box would otherwise replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
// Nothing is stored, so leaving loses every answer.
addEventListener("beforeunload", (event) => session.hasOwnWork() && event.preventDefault());
show();
