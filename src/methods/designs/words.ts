// What the reports of all designs share. Their sentences are in the results, which keeps `summary` small.

import { type Description, list } from "../../view/document.ts";
import type { TrialPower } from "./power/power.ts";

export type DesignResult = TrialPower;

export const describePlan = ({ conclusion }: Pick<TrialPower, "conclusion">): Description => ({
  title: "The size of a trial",
  content: list(conclusion, "findings"),
});
