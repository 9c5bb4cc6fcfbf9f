// Files read from other tools, in words.

import { listWords } from "../../core/wording.ts";
import type { Table } from "../../data/table/types.ts";
import {
  type Audience,
  type Description,
  facts,
  formatScore,
  longTable,
  paragraph,
  section,
  wholeTable,
} from "../../view/document.ts";
import { outline } from "../../view/sections.ts";
import type { AssistmentsLog } from "./assistments.ts";
import type { CanvasGradebook } from "./canvas.ts";
import type { DataShopLog } from "./datashop/parse.ts";
import type { DataShopValues, SkillModelFile } from "./datashop/skill-model.ts";
import type { MoodleLog } from "./moodle.ts";
import type { XapiLog } from "./xapi.ts";

export type FormatResult =
  CanvasGradebook | XapiLog | MoodleLog | AssistmentsLog | DataShopLog | DataShopValues | SkillModelFile;

function describeImport(
  title: string,
  data: Table,
  audience: Audience,
  lists: Readonly<Record<string, readonly string[]>> = {},
): Description {
  const named = Object.entries(lists).map(
    ([name, items]) => items.length > 0 && `${name}: ${listWords(items, 20)}.`,
  );
  return { title, content: [paragraph(...named), outline(data, audience)] };
}

export const describeCanvas = ({ students }: CanvasGradebook, audience: Audience): Description =>
  describeImport("Canvas gradebook", students, audience);

export const describeMoodle = ({ log }: MoodleLog, audience: Audience): Description =>
  describeImport("Moodle log", log, audience);

export const describeAssistments = ({ log }: AssistmentsLog, audience: Audience): Description =>
  describeImport("ASSISTments log", log, audience);

export function describeDataShop(
  { log, skillModels, factors }: DataShopLog,
  audience: Audience,
): Description {
  return describeImport("DataShop log", log, audience, { "Skill models": skillModels, Factors: factors });
}

export const describeSkillModel = ({ map, skillModels }: SkillModelFile, audience: Audience): Description =>
  describeImport("DataShop skill model", map, audience, { "Skill models": skillModels });

export function describeXapi({ log, events }: XapiLog, audience: Audience): Description {
  return {
    title: "xAPI statements",
    content: [section("Answers", outline(log, audience)), section("Events", outline(events, audience))],
  };
}

export function describeDataShopValues(values: DataShopValues, { individuals }: Audience): Description {
  const { aic, bic, penalizedLogLikelihood, parameters, rows, skills, students } = values;
  return {
    title: "DataShop's model values",
    content: [
      facts({
        Answers: rows,
        Parameters: parameters,
        "Penalized log-likelihood": formatScore(penalizedLogLikelihood),
        AIC: formatScore(aic),
        BIC: formatScore(bic),
      }),
      longTable(skills, [
        ["Skill", ({ skill }) => skill],
        ["Intercept", ({ intercept }) => intercept],
        ["Slope", ({ slope }) => slope],
      ]),
      individuals &&
        wholeTable(students, [
          ["Student", ({ student }) => student],
          ["Ability", ({ ability }) => ability],
        ]),
    ],
  };
}
