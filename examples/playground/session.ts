// The state of the page, and all that can happen to it. It knows no DOM.
import type { Survey } from "./study/course.ts";
import type { Jobs, Upload } from "./study/jobs.ts";
import { emptyQuestion, type Problem, type Question, type Slot, type Writing } from "./study/question.ts";

type Output<Job extends keyof Jobs> = Awaited<ReturnType<Jobs[Job]>>;

export interface Runner {
  /** One job at a time. It rejects with a `Problem`. */
  run<Job extends keyof Jobs>(job: Job, input: Parameters<Jobs[Job]>[0]): Promise<Output<Job>>;
  cancel(): void;
}

/** Files, answers and the last report. The simulated course has its own, so nothing of it reaches the user's. */
export interface Desk {
  readonly files: Partial<Record<Slot, Upload & Output<"read">>>;
  /** Files that were refused. Each is tried again when the user says how it is written. */
  readonly refused: Partial<Record<Slot, Omit<Upload, "id"> & { readonly reason?: string }>>;
  readonly question: Question;
  survey?: Survey;
  result?: Output<"analyze"> & { readonly inputs: string };
}

export type Session = ReturnType<typeof createSession>;

const createDesk = (question = emptyQuestion()): Desk => ({ files: {}, refused: {}, question });

const spell = (value: unknown) =>
  JSON.stringify(value, (_, part) => (part instanceof Map ? [...part] : part));
const inputsOf = ({ files, question }: Desk) => spell([Object.values(files).map(({ id }) => id), question]);

/** What a survey depends on. The other answers change nothing that the worker has to look at. */
function surveyInputsOf({ files, question }: Desk): string {
  const { layout, filters, start, cutoff, zone, dropsBlanks, formulas, skipsStandard } = question;
  const ids = Object.values(files).map(({ id }) => id);
  return spell([ids, layout, filters, start, cutoff, zone, dropsBlanks, formulas, skipsStandard]);
}

/** @param show - Called after every change of the state. */
export function createSession(runner: Runner, show: () => void) {
  const own = createDesk();
  let demo: Desk | undefined;
  let lastId = 0;
  let queue = Promise.resolve();
  const surveyed = new WeakMap<Desk, string>();
  const state = {
    desk: own,
    /** What is being done, and how many steps are under way or waiting. */
    work: "",
    waiting: 0,
    problem: undefined as Problem | undefined,
  };

  /** Steps run in turn. One that fails or is canceled leaves everything as it was. */
  function enqueue(work: string, step: () => Promise<void>): Promise<void> {
    state.waiting++;
    queue = queue.then(async () => {
      state.work = work;
      show();
      try {
        await step();
      } catch (error) {
        const { message, field } = error as Problem;
        state.problem = { message, field };
      }
      state.work = "";
      state.waiting--;
      show();
    });
    show();
    return queue;
  }

  async function survey(desk: Desk): Promise<void> {
    const inputs = surveyInputsOf(desk);
    if (surveyed.get(desk) === inputs) return;
    desk.survey =
      desk.files.roster && (await runner.run("survey", { uploads: desk.files, question: desk.question }));
    surveyed.set(desk, inputs);
  }

  async function read(desk: Desk, slot: Slot, file: File, writing: Writing): Promise<void> {
    const upload = { id: ++lastId, file, writing };
    desk.refused[slot] = upload;
    try {
      desk.files[slot] = { ...upload, ...(await runner.run("read", { slot, upload })) };
      delete desk.refused[slot];
    } catch (error) {
      desk.refused[slot] = { ...upload, reason: (error as Problem).message };
      throw error;
    }
  }

  function load(desk: Desk, slot: Slot, file: File, writing: Writing): Promise<void> {
    state.problem = undefined;
    return enqueue(`Reading ${file.name}`, async () => {
      await read(desk, slot, file, writing);
      await survey(desk);
    });
  }

  /** The form's answer to a change: a new survey, if it needs one. */
  function refresh(): Promise<void> {
    const { desk } = state;
    state.problem = undefined;
    if (surveyed.get(desk) !== surveyInputsOf(desk)) return enqueue("", () => survey(desk));
    show();
    return queue;
  }

  return {
    state,
    refresh,
    cancel: runner.cancel,
    /** While a text is being typed. Its survey waits until it is complete. */
    clearProblem() {
      state.problem = undefined;
      show();
    },
    isDemo: () => state.desk === demo,
    hasOwnWork: () => Object.keys(own.files).length > 0,
    /** Whether files or answers have changed since the report was made. */
    isStale: () => state.desk.result?.inputs !== inputsOf(state.desk),

    /** A file of the user's own always goes to their own desk. A corrected copy is read as the last one was. */
    loadFile(slot: Slot, file: File) {
      state.desk = own;
      const earlier = [own.refused[slot], own.files[slot]].find((upload) => upload?.file.name === file.name);
      return load(own, slot, file, earlier?.writing ?? {});
    },

    rereadFile(slot: Slot, change: Writing) {
      const { desk } = state;
      const upload = desk.refused[slot] ?? desk.files[slot];
      if (!upload) return queue;
      desk.refused[slot] = { file: upload.file, writing: { ...upload.writing, ...change } };
      return load(desk, slot, upload.file, desk.refused[slot].writing);
    },

    /** Drops the refused file if there is one, and else the one in use. */
    removeFile(slot: Slot) {
      const { files, refused } = state.desk;
      delete (refused[slot] ? refused : files)[slot];
      return refresh();
    },

    showDemo() {
      state.problem = undefined;
      return enqueue("Simulating a course", async () => {
        const { roster, log, question } = await runner.run("demo", null);
        const desk = createDesk(question);
        await read(desk, "roster", roster, {});
        await read(desk, "log", log, {});
        await survey(desk);
        state.desk = demo = desk;
      });
    },

    showOwn() {
      state.desk = own;
      return refresh();
    },

    analyze() {
      const { desk } = state;
      state.problem = undefined;
      return enqueue("Analyzing", async () => {
        await survey(desk);
        const inputs = inputsOf(desk);
        desk.result = {
          ...(await runner.run("analyze", { uploads: desk.files, question: desk.question })),
          inputs,
        };
      });
    },
  };
}
