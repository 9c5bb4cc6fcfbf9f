import { byId, setOptions } from "./dom.ts";
import { runJob } from "./jobs.ts";
import { form, readQuestion, showQuestion, showRoles } from "./question.ts";
import { showWhatIf } from "./what-if.ts";
import type { Upload } from "./worker.ts";

type Slot = "roster" | "log";
type LoadedFile = Upload & { names: readonly string[]; rows: number };

const files: Partial<Record<Slot, LoadedFile>> = {};

/** Runs what the user asked for, in place of any earlier results, and shows what went wrong. */
async function act(action: () => Promise<void>): Promise<void> {
  byId("results").hidden = true;
  byId("message").textContent = "";
  try {
    await action();
  } catch (error) {
    byId("message").textContent = (error as Error).message;
    byId("message").scrollIntoView({ block: "nearest" });
  }
}

function setFile(slot: Slot, title: string, file?: LoadedFile): void {
  files[slot] = file;
  byId(`${slot}-status`).textContent = file ? `${title}: ${file.rows.toLocaleString("en")} rows` : title;
  setOptions(byId(`${slot}-columns`), file?.names ?? []);
  if (slot === "roster" && file) showRoles(file.names);
  form.hidden = !files.roster;
  byId<HTMLFieldSetElement>("log-fields").disabled = !files.log;
  byId("remove-log").hidden = !files.log;
}

async function loadFile(slot: Slot, file: File): Promise<void> {
  const upload = { file, encoding: byId<HTMLInputElement>("encoding").value.trim() || undefined };
  setFile(slot, file.name, { ...upload, ...(await runJob("inspect", upload)) });
}

async function loadSimulatedCourse(): Promise<void> {
  const { roster, log, question } = await runJob("simulate");
  setFile("roster", "Simulated students", roster);
  setFile("log", "Simulated forum", log);
  showQuestion(question);
}

async function analyzeCourse(): Promise<void> {
  const input = { roster: files.roster as Upload, log: files.log, question: readQuestion() };
  const { report, whatIf } = await runJob("analyze", input);
  const download = byId<HTMLAnchorElement>("download");
  URL.revokeObjectURL(download.href);
  download.href = URL.createObjectURL(new Blob([report], { type: "text/html" }));
  byId<HTMLIFrameElement>("report").srcdoc = report;
  showWhatIf(whatIf);
  byId("results").hidden = false;
  byId("results").scrollIntoView();
}

for (const slot of ["roster", "log"] as const) {
  const picker = byId<HTMLInputElement>(slot);
  const load = (file?: File) => file && act(() => loadFile(slot, file));
  picker.onchange = () => {
    load(picker.files?.[0]);
    // Lets the same file be picked again after it is edited.
    picker.value = "";
  };
  byId(`${slot}-drop`).ondragover = (event) => event.preventDefault();
  byId(`${slot}-drop`).ondrop = (event) => {
    event.preventDefault();
    load(event.dataTransfer?.files[0]);
  };
}
byId("simulate").onclick = () => act(loadSimulatedCourse);
byId("remove-log").onclick = () => act(async () => setFile("log", "No file"));
form.onsubmit = (event) => {
  event.preventDefault();
  act(analyzeCourse);
};
