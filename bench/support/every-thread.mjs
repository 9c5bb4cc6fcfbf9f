// Runs the sweep's work in a thread, so that a call that takes too long or too much memory can be stopped.
// Times are of the processor where that is less than the clock's, so that a busy machine moves them little.
import { deserialize, serialize } from "node:v8";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import { CausalError, renderReport } from "@ilp/causal";
import { CALLS } from "./every-call.mjs";
import { buildInput, formsOf, inForm } from "./every-input.mjs";

const MOST_MEGABYTES = 2000;
const REPEAT_SECONDS = 0.02;
/** Below this, the processor's time is mostly the compiler's, in other threads. */
const LEAST_PROCESSOR_SECONDS = 0.005;
/** Places in the memory that both threads share, which outlives a stopped call. */
const [LAST_REPORT, SILENCE] = [0, 1];

function processorSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

function startClock() {
  const [wall, processor] = [performance.now(), processorSeconds()];
  return () => {
    const seconds = (performance.now() - wall) / 1000;
    return seconds < LEAST_PROCESSOR_SECONDS ? seconds : Math.min(seconds, processorSeconds() - processor);
  };
}

function endSilence(shared) {
  const now = processorSeconds();
  shared[SILENCE] = Math.max(shared[SILENCE], now - shared[LAST_REPORT]);
  shared[LAST_REPORT] = now;
  return shared[SILENCE];
}

/** `ask` gives a task's answer, or `stopped` with the reason. After a stop, the next task gets a new thread. */
export function startThread() {
  const shared = new Float64Array(new SharedArrayBuffer(16));
  // Node's main thread has a stack of about 1 MB, and its workers by default of 4.
  const resourceLimits = { stackSizeMb: 1, maxOldGenerationSizeMb: MOST_MEGABYTES };
  let worker;
  async function end() {
    await worker?.terminate();
    worker = undefined;
  }
  async function ask(task, details, limit) {
    worker ??= new Worker(new URL(import.meta.url), { workerData: shared, resourceLimits });
    const [elapsed, memory] = [startClock(), process.memoryUsage.rss()];
    let watch;
    const answer = await new Promise((resolve) => {
      worker.once("message", resolve).once("error", ({ message }) => resolve({ stopped: message }));
      watch = setInterval(() => {
        if (elapsed() > limit) resolve({ stopped: `after ${limit} s` });
        if (process.memoryUsage.rss() - memory > MOST_MEGABYTES * 2 ** 20)
          resolve({ stopped: `at ${MOST_MEGABYTES} MB` });
      }, 100);
      worker.postMessage({ task, details });
    });
    clearInterval(watch);
    worker.removeAllListeners("error");
    if (!answer.stopped) return answer;
    const silence = endSilence(shared);
    await end();
    return { ...answer, silence };
  }
  return { ask, end };
}

function timeCalls(call, leastCalls = 1) {
  const seconds = [];
  let result;
  for (let spent = 0; seconds.length < leastCalls || (spent < REPEAT_SECONDS && seconds.length < 50); ) {
    const elapsed = startClock();
    result = call();
    seconds.push(elapsed());
    spent += seconds.at(-1);
    // A second call says little more about a slow one.
    if (spent > 0.5) break;
  }
  return { first: seconds[0], best: Math.min(...seconds), result };
}

/** Adds options to a call: into its last argument, or after it. */
const withOptions =
  (run, place, options) =>
  (...given) =>
    place === "after" ? run(...given, options) : run(...given.slice(0, -1), { ...given.at(-1), ...options });

/** A function that takes an option refuses a wrong value of it by name, before any work. */
function takes(option, place, { run, call }, input) {
  try {
    call(withOptions(run, place, { [option]: 0 }), input);
  } catch ({ code, message }) {
    return code === "invalid-option" && message.startsWith(`${option} must be`);
  }
  return false;
}

function serveTasks(shared) {
  let input;
  let result;
  const tasks = {
    build: ({ input: name, size }) => ({ bytes: serialize(buildInput(name, size)) }),
    time({ call: at, bytes, progress, isFirst }) {
      const { run, call } = CALLS[at];
      let lastLook = 0;
      const onProgress = () => {
        if (performance.now() - lastLook < 10) return;
        lastLook = performance.now();
        endSilence(shared);
      };
      const watched = progress ? withOptions(run, progress, { onProgress }) : run;
      input = deserialize(bytes);
      shared.set([processorSeconds(), 0]);
      const { result: own, ...times } = timeCalls(() => call(watched, input), isFirst ? 3 : 1);
      result = own;
      return { ...times, silence: Math.min(times.first, endSilence(shared)) };
    },
    probe({ call }) {
      const takesBoth = (place) =>
        ["onProgress", "signal"].every((option) => takes(option, place, CALLS[call], input));
      return { progress: input && ["into", "after"].find(takesBoth) };
    },
    report() {
      if (typeof result?.kind !== "string") return {};
      const elapsed = startClock();
      try {
        return { megabytes: renderReport(result).length / 1e6, best: elapsed() };
      } catch (error) {
        if (error instanceof CausalError) return {};
        throw error;
      }
    },
    forms({ call: at, bytes }) {
      const { run, call } = CALLS[at];
      const tables = deserialize(bytes);
      const time = (given) => timeCalls(() => call(run, given), 2).best;
      const others = formsOf(tables).slice(1);
      return { forms: Object.fromEntries(others.map((form) => [form, time(inForm(tables, form))])) };
    },
  };
  parentPort.on("message", ({ task, details }) => {
    const elapsed = startClock();
    try {
      parentPort.postMessage(tasks[task](details));
    } catch (error) {
      const kind = error instanceof CausalError ? "refusal" : "failure";
      parentPort.postMessage({ [kind]: error.message, first: elapsed() });
    }
  });
}

if (!isMainThread) serveTasks(workerData);
