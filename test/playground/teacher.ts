// The playground without its page: the same session and jobs, with no worker between them.
import { createSession } from "../../examples/playground/session.ts";
import { explain } from "../../examples/playground/study/explain.ts";
import { createJobs } from "../../examples/playground/study/jobs.ts";
import { choose } from "../../examples/playground/study/question.ts";
import { listVariables, setRoles } from "../../examples/playground/study/roles.ts";

export function openPlayground() {
  const bytes = new Map<File, Uint8Array<ArrayBuffer>>();
  const jobs = createJobs((file) => ({ name: file.name, chunks: () => [bytes.get(file)] }));
  let isCanceled = false;
  const runner = {
    async run(job, input) {
      const file = input?.upload?.file;
      if (file) bytes.set(file, new Uint8Array(await file.arrayBuffer()));
      if (isCanceled) {
        isCanceled = false;
        throw { message: "Canceled." };
      }
      return jobs[job](input).catch((error) => Promise.reject(explain(error)));
    },
    cancel() {
      isCanceled = true;
    },
  };
  const session = createSession(runner, () => {});
  const { state } = session;
  const variables = () => listVariables(state.desk.survey, state.desk.question);
  return {
    session,
    state,
    variables,
    survey: () => state.desk.survey,
    async load(files: Record<string, string | Buffer>, ending = "csv") {
      for (const [slot, content] of Object.entries(files))
        await session.loadFile(slot, new File([content], `${slot}.${ending}`));
    },
    answer(answers: object) {
      Object.assign(state.desk.question, answers);
      return session.refresh();
    },
    filter(name: string, filter: object) {
      state.desk.question.filters.set(name, filter);
      return session.refresh();
    },
    choose: (name: string, choice: object) => choose(state.desk.question, name, choice),
    setRoles: (names: readonly string[], role: string) =>
      setRoles(
        state.desk.question,
        variables().filter(({ name }) => names.includes(name)),
        role,
      ),
    /** The problem that stops the study, if any. */
    async problem() {
      await session.analyze();
      return state.problem;
    },
    async study() {
      await session.analyze();
      if (state.problem) throw new Error(state.problem.message);
      return state.desk.result.study;
    },
  };
}
