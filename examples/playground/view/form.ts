// All that the user fills in.
import type { Session } from "../session.ts";
import type { Question } from "../study/question.ts";
import { createControls } from "./controls.ts";
import { type Child, h } from "./dom.ts";
import { showFiles } from "./files.ts";
import { type Form, showOutcome, showPeriod, showPopulation } from "./question.ts";
import { showRoles } from "./roles.ts";

function showCauses(form: Form) {
  const { controls, survey, question } = form;
  const set = (key: keyof Question) => (value: unknown) => Object.assign(question, { [key]: value });
  const tiersHint =
    "One tier a line, earliest first, with commas between names. If empty, the roles give the order";
  return h(
    "section",
    { id: "causes" },
    h("h2", {}, "4. Possible causes"),
    showPeriod(form),
    showRoles(form),
    h(
      "details",
      { id: "analyst" },
      h("summary", {}, "For analysts: formulas, and the order of causes"),
      survey.log && [
        controls.lines(
          { id: "formulas", hint: 'One a line, such as: posts = count(type == "post")' },
          question.formulas,
          set("formulas"),
        ),
        controls.flag({ id: "skipsStandard" }, question.skipsStandard, set("skipsStandard")),
      ],
      controls.lines({ id: "tiers", hint: tiersHint }, question.tiers, set("tiers")),
    ),
    controls.flag(
      { id: "individuals", label: "Name students in the report" },
      question.individuals,
      set("individuals"),
    ),
  );
}

export function showForm(session: Session): Child {
  const controls = createControls(session);
  const { survey, question } = session.state.desk;
  const form = survey && { controls, survey, question };
  const isAnalyzing = session.state.work === "Analyzing";
  const onclick = () => void (isAnalyzing || session.analyze());
  return [
    showFiles(session, controls),
    form && [
      showPopulation(form),
      showOutcome(form),
      showCauses(form),
      h(
        "button",
        { type: "button", id: "analyze", class: "primary", "aria-disabled": isAnalyzing && "true", onclick },
        "Analyze",
      ),
    ],
  ];
}
