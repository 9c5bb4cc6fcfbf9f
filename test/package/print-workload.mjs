// Prints the workload's results for the entry file that the first argument names, from the repository's root.
import process from "node:process";
import { runWorkload } from "./workload.mjs";

console.log(runWorkload(await import(`../../${process.argv[2]}`)));
