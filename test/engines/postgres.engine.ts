import { referenceSuite } from "../conformance/sql-cases.ts";
import { formulaSuite } from "../sql/formula-suite.ts";
import { reductionSuite } from "../sql/reduction-suite.ts";
import { spellingSuite } from "../sql/spelling-suite.ts";
import { useEngine } from "../sql/support.ts";
import { openPostgres } from "./postgres.ts";

const engine = useEngine(openPostgres);
formulaSuite(engine);
spellingSuite(engine);
reductionSuite(engine);
referenceSuite(engine);
