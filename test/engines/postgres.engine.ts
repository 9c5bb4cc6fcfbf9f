import { referenceSuite } from "../conformance/sql-cases.ts";
import { formulaSuite } from "../sql/formula-suite.ts";
import { reductionSuite } from "../sql/reduction-suite.ts";
import { useEngine } from "../sql/support.ts";
import { openPostgres } from "./postgres.ts";

const engine = useEngine(openPostgres);
formulaSuite(engine);
reductionSuite(engine);
referenceSuite(engine);
