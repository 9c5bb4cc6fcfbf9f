// Workers do not inherit tsx. With compiled JavaScript, give Piscina the file of tasks itself.
import { tsImport } from "tsx/esm/api";

export const { bootstrap, fitSkills } = await tsImport("./tasks.ts", import.meta.url);
export default bootstrap;
