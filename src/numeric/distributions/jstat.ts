/// <reference path="./jstat-types.d.ts" />
// Student's t and Fisher's F. The only file that imports jstat.
import jStat from "jstat";
import { normalQuantile, twoSidedNormalTail } from "./tails.ts";

/** Past this, jstat's incomplete beta loses more digits than the normal limit does. */
const NORMAL_DF = 1e8;

/** P(|T| > |t|). */
export function twoSidedTTail(t: number, df: number): number {
  return df > NORMAL_DF ? twoSidedNormalTail(t) : jStat.ibeta(df / (df + t * t), df / 2, 0.5);
}

/** The t with P(T <= t) = p. */
export function tQuantile(p: number, df: number): number {
  return df > NORMAL_DF ? normalQuantile(p) : jStat.studentt.inv(p, df);
}

/** P(F > f). */
export function fTail(f: number, numeratorDf: number, denominatorDf: number): number {
  if (f <= 0) return 1;
  return jStat.ibeta(denominatorDf / (denominatorDf + numeratorDf * f), denominatorDf / 2, numeratorDf / 2);
}
