// Checks that each notebook's saved outputs are current, and that it runs and displays in Jupyter, with Deno's kernel.
// It needs `jupyter nbconvert` on the PATH, and no registered kernel.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { checkOutputsOfNotebook, DENO, listNotebooks } from "./notebooks.mjs";
import { attempt, inTemporaryFolder, report, run } from "./support.mjs";

/** Registers the kernel in `folder`, which leaves the developer's own Jupyter settings alone. */
function writeKernel(folder) {
  const argv = [DENO, "jupyter", "--kernel", "--conn", "{connection_file}"];
  mkdirSync(join(folder, "kernels/deno"), { recursive: true });
  writeFileSync(
    join(folder, "kernels/deno/kernel.json"),
    JSON.stringify({ argv, display_name: "Deno", language: "typescript" }),
  );
}

/** Returns the media types that its cells displayed. */
function execute(notebook, env) {
  const options = ["--to=notebook", "--execute", "--log-level=WARN", "--stdout"];
  const patience = "--ExecutePreprocessor.startup_timeout=600";
  const { cells } = JSON.parse(run("jupyter", ["nbconvert", ...options, patience, notebook], { env }));
  const outputs = cells.flatMap((cell) => cell.outputs ?? []);
  const failure = outputs.find((output) => output.output_type === "error");
  if (failure) throw new Error(`${failure.ename}: ${failure.evalue}`);
  return outputs.flatMap((output) => Object.keys(output.data ?? {}));
}

inTemporaryFolder((folder) => {
  writeKernel(folder);
  const env = { ...process.env, JUPYTER_PATH: folder, DENO_NO_UPDATE_CHECK: "1" };
  const displayed = [];
  for (const notebook of listNotebooks()) {
    attempt(`${notebook} shows its current outputs`, () => checkOutputsOfNotebook(notebook));
    attempt(`${notebook} runs in Jupyter`, () => displayed.push(...execute(notebook, env)));
  }
  // Over all the notebooks, since a run may lose any one output.
  for (const type of ["image/svg+xml", "text/html"])
    report(displayed.includes(type), `the kernel displays ${type}`);
});
