// Usage: npm run playground [-- --port 8080]
import { parseArgs } from "node:util";
import { buildPlayground, serveFiles } from "./server.mjs";

const { values } = parseArgs({ options: { port: { type: "string", default: "0" } } });
const { url } = await serveFiles(buildPlayground(), { port: Number(values.port) });
console.log(`The playground is at ${url}. Stop it with Ctrl+C.`);
