// What a trial's arms may show.

import { type Audience, isRareShare, mayShow } from "../../../view/privacy.ts";
import type { TrialAnalysis, TrialArm } from "./types.ts";

/** Whether the share that an arm lost, or kept, is that of a few students. */
export const hasRareLoss = ({ attrition, assigned }: TrialArm): boolean => isRareShare(attrition, assigned);

/** All or none: with the estimate, one arm's mean gives away another's. A pass rate may count a few students. */
export const mayShowMeans = ({ arms, outcome }: TrialAnalysis, audience?: Audience): boolean =>
  audience?.individuals ||
  arms.every(({ rows, mean }) => mayShow(rows) && !(outcome.passFail && isRareShare(mean, rows)));
