import { readdirSync } from "node:fs";

const FOLDER = new URL("../calls/", import.meta.url);

/** The files of bench/calls, so that a new method brings its own and edits no list. */
export const METHODS = await Promise.all(readdirSync(FOLDER).map((file) => import(new URL(file, FOLDER))));
