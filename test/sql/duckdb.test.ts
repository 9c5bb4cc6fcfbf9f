import { openDuckDb } from "./duckdb.ts";
import { formulaSuite } from "./formula-suite.ts";
import { reductionSuite } from "./reduction-suite.ts";
import { spellingSuite } from "./spelling-suite.ts";
import { useEngine } from "./support.ts";

const engine = useEngine(openDuckDb);
formulaSuite(engine);
spellingSuite(engine);
reductionSuite(engine);
