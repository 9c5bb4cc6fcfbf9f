// The data behind lavaan-values.json. Run as a script, it prints them for lavaan-values.R.
import { fileURLToPath } from "node:url";
import { simulateSurvey, withGaps } from "./support.ts";

export const complete = simulateSurvey();
export const gapped = withGaps(complete, ["a1", "a2", "a4", "b1", "x"], 0.12);

if (process.argv[1] === fileURLToPath(import.meta.url)) console.log(JSON.stringify({ complete, gapped }));
