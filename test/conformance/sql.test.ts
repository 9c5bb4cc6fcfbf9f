import { openDuckDb } from "../sql/duckdb.ts";
import { useEngine } from "../sql/support.ts";
import { referenceSuite } from "./sql-cases.ts";

referenceSuite(useEngine(openDuckDb));
