// Additive factors, the search over skill models, and the Rasch model, in words.

import { formatNumber, formatPercent } from "../../core/number-format.ts";
import { counted } from "../../core/wording.ts";
import {
  type Audience,
  type Column,
  type Content,
  type Description,
  facts,
  formatScore,
  list,
  longTable,
  type Page,
  paragraph,
  section,
  studentSection,
  table,
  tableSection,
} from "../../view/document.ts";
import { mayShow, withheldWords } from "../../view/privacy.ts";
import { criteriaOf, describeScores, listVerdicts } from "../../view/sections.ts";
import type { SkillComparison } from "./compare.ts";
import type { AfmValidation } from "./cross-validate.ts";
import type { Lfa } from "./lfa/lfa.ts";
import { describeProposals } from "./proposals/words.ts";
import type { Rasch } from "./rasch.ts";
import type { Afm, StudentAbility } from "./types.ts";

export type AfmResult = Afm | Lfa | SkillComparison | AfmValidation | Rasch;

function describeAbilities(students: readonly StudentAbility[], audience: Audience): Content {
  return studentSection(audience, students, [
    ["Student", ({ student }) => student],
    ["Ability", ({ ability }) => ability],
    ["Standard error", ({ se }) => se],
    ["Answers", ({ answers }) => answers],
  ]);
}

const countStudents = (model: Afm | Rasch) => model.removedStudents ?? model.students.length;

/** A table of skills or items, without those that too few students met. */
function tableOfParts<T extends { readonly answers: number; readonly students?: number }>(
  parts: readonly T[],
  audience: Audience,
  columns: readonly Column<T>[],
): Content {
  const shown = parts.filter(({ answers, students = answers }) => mayShow(students, audience));
  return [longTable(shown, columns), paragraph(withheldWords(shown.length, parts.length, "Rows"))];
}

function describeSkills(model: Afm, page: Page<"curves">): Content {
  return [
    listVerdicts(model.skills),
    page.figure("curves"),
    tableOfParts(model.skills, page, [
      ["Skill", ({ skill }) => skill],
      ["Intercept", ({ intercept }) => intercept],
      ["Slope", ({ slope }) => slope],
      ["Its error", ({ slopeSe }) => slopeSe],
      ["Mean practice", ({ meanOpportunities }) => meanOpportunities],
      ["Right at first", ({ initialProbability }) => formatPercent(initialProbability)],
      ["On average", ({ meanProbability }) => formatPercent(meanProbability)],
      ["At last", ({ finalProbability }) => formatPercent(finalProbability)],
      ["Practice to add", ({ practiceChange }) => practiceChange],
    ]),
  ];
}

export function describeAfm(model: Afm, page: Page<"curves">): Description {
  return {
    title: "Additive factors model",
    content: [
      paragraph(
        `It was fitted to ${counted(model.rows, "answer")} by ${counted(countStudents(model), "student")} on ${counted(model.skills.length, "skill")}.`,
        "A skill's intercept is its ease at first, and its slope the gain per opportunity, both in logits.",
      ),
      describeSkills(model, page),
      mayShow(countStudents(model), page) &&
        section(
          "Fit",
          facts({ ...criteriaOf(model), "Mean absolute deviation": model.mad, RMSE: model.rmse }),
        ),
      describeAbilities(model.students, page),
    ],
  };
}

function describeExhaustive(
  { criterion, start, best, ranked, modelsScored }: Lfa,
  page: Page<"search">,
): Content {
  const name = criterion.toUpperCase();
  const gain = `lowers ${name} by ${formatNumber(start[criterion] - best.model[criterion])}, from ${formatScore(start[criterion])} to ${formatScore(best.model[criterion])}`;
  return [
    paragraph(
      best.operations.length > 0
        ? `Of ${counted(modelsScored, "model")}, the best ${gain}. Its changes:`
        : `Of ${counted(modelsScored, "model")}, none beats the starting one on ${name}.`,
    ),
    list(
      best.operations.map(({ description }) => description),
      "findings",
    ),
    page.figure("search"),
    tableSection("The leading models", ranked.slice(0, 10), [
      ["Changes", ({ operations }) => operations.length],
      ["The last", ({ operations }) => operations.at(-1)?.into],
      ["Skills", ({ skills }) => skills.length],
      ["AIC", ({ aic }) => formatScore(aic)],
      ["BIC", ({ bic }) => formatScore(bic)],
    ]),
  ];
}

export function describeLfa(search: Lfa, page: Page<"search" | "curves" | "proposal">): Description {
  const { proposals, best, crossValidation } = search;
  return {
    title: "Search for a better skill model",
    content: mayShow(countStudents(best.model), page)
      ? [
          proposals ? describeProposals(proposals, page) : describeExhaustive(search, page),
          tableSection("Cross-validated RMSE", crossValidation, [
            ["Held out", ({ by }) => by],
            ["Start", (scores) => scores.start.rmse.toFixed(4)],
            ["Best", (scores) => scores.best.rmse.toFixed(4)],
          ]),
          section("Skills of the best model", describeSkills(best.model, page)),
        ]
      : paragraph(withheldWords(0, 1, "Scores")),
  };
}

export function describeSkillComparison(
  { models, criterion, rows }: SkillComparison,
  audience: Audience,
): Description {
  return {
    title: "Comparison of skill models",
    content: [
      paragraph(
        `On ${counted(rows, "answer")}, the best by ${criterion.toUpperCase()} is ${models[0].name}. Lower is better in every score.`,
      ),
      mayShow(countStudents(models[0].model), audience) &&
        table(models, [
          ["Model", ({ name }) => name],
          ["Skills", ({ model }) => model.skills.length],
          ["AIC", ({ model }) => formatScore(model.aic)],
          ["BIC", ({ model }) => formatScore(model.bic)],
          ...models[0].crossValidation.map(
            ({ by }, index) =>
              [
                `RMSE by ${by}`,
                (entry: (typeof models)[number]) => entry.crossValidation[index].rmse.toFixed(4),
              ] as const,
          ),
        ]),
    ],
  };
}

export function describeAfmValidation(validation: AfmValidation, page: Page<"calibration">): Description {
  const folds = `${counted(validation.folds, "fold")}${validation.by === "given" ? "" : `, split by ${validation.by}`}`;
  const introduction = `The scores pool the held-out answers of ${folds}.`;
  const title = "Cross-validation of the additive factors model";
  if (mayShow(validation.students ?? Infinity, page))
    return describeScores(title, validation, page, introduction);
  return { title, content: paragraph(withheldWords(0, 1, "Scores")) };
}

export function describeRasch(model: Rasch, audience: Audience): Description {
  const hardestFirst = model.items.toSorted((a, b) => b.difficulty - a.difficulty);
  return {
    title: "Rasch model",
    content: [
      facts({
        Answers: model.rows,
        Students: countStudents(model),
        Items: model.items.length,
        ...(mayShow(countStudents(model), audience) && criteriaOf(model)),
      }),
      section(
        "Items, hardest first",
        tableOfParts(hardestFirst, audience, [
          ["Item", ({ item }) => item],
          ["Difficulty", ({ difficulty }) => difficulty],
          ["Standard error", ({ se }) => se],
          ["Answers", ({ answers }) => answers],
        ]),
      ),
      describeAbilities(model.students, audience),
    ],
  };
}
