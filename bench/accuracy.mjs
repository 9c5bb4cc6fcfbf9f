// Prints the accuracy tables of docs/causes/search.md, and of the learner models on real logs, which need ../shared.
// Usage: npx tsx bench/accuracy.mjs [search | learners [LOG or MODEL...]]
import { existsSync } from "node:fs";
import { printLearnerAccuracy } from "./support/learner-accuracy.mjs";
import { sharedPath } from "./support/shared.mjs";

const [part, ...logs] = process.argv.slice(2);
if (![undefined, "search", "learners"].includes(part))
  throw new Error('The parts are "search" and "learners".');
if (part !== "learners") await import("./support/search-accuracy.mjs");
if (part === "learners" || (!part && existsSync(sharedPath("data")))) printLearnerAccuracy(logs);
