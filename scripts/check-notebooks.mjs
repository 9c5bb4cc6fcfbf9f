// Executes each notebook in Deno's kernel, against the built package. It needs `jupyter nbconvert` on the PATH.
// The executed copies go to output/notebooks.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { attempt, inTemporaryFolder, run } from "./support.mjs";

const NOTEBOOKS = "examples/notebooks";
const EXECUTED = "output/notebooks";

/** Registers the kernel in `folder`, which leaves the developer's own Jupyter settings alone. */
function writeKernel(folder) {
  const argv = [resolve("node_modules/.bin/deno"), "jupyter", "--kernel", "--conn", "{connection_file}"];
  mkdirSync(join(folder, "kernels/deno"), { recursive: true });
  writeFileSync(
    join(folder, "kernels/deno/kernel.json"),
    JSON.stringify({ argv, display_name: "Deno", language: "typescript" }),
  );
}

function execute(notebook, env) {
  const options = ["--to=notebook", "--execute", "--log-level=WARN", `--output-dir=${EXECUTED}`];
  const patience = "--ExecutePreprocessor.startup_timeout=600";
  run("jupyter", ["nbconvert", ...options, patience, join(NOTEBOOKS, notebook)], { env });
  const { cells } = JSON.parse(readFileSync(join(EXECUTED, notebook), "utf8"));
  const outputs = cells.flatMap((cell) => cell.outputs ?? []);
  const failure = outputs.find((output) => output.output_type === "error");
  if (failure) throw new Error(`${failure.ename}: ${failure.evalue}`);
  const types = outputs.flatMap((output) => Object.keys(output.data ?? {}));
  for (const type of ["image/svg+xml", "text/html"])
    if (!types.includes(type)) throw new Error(`No cell displayed ${type}.`);
}

inTemporaryFolder((folder) => {
  writeKernel(folder);
  const env = { ...process.env, JUPYTER_PATH: folder, DENO_NO_UPDATE_CHECK: "1" };
  for (const notebook of readdirSync(NOTEBOOKS).filter((file) => file.endsWith(".ipynb")))
    attempt(notebook, () => execute(notebook, env));
});
