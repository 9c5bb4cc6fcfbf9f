// Logistic tracing in a tutor.

import { checkSavedPart, objectWith, once } from "../../../core/schema.ts";
import type { Step } from "../../tracing/history.ts";
import {
  aTracingLearner,
  dueTime,
  freshChance,
  openTracing,
  predictTracing,
  startTracing,
  type TracingLearner,
  updateTracing,
} from "../../tracing/live.ts";
import type { LogisticTracing } from "../../tracing/model.ts";
import { readTracingAnswer, readTracingStep, readTracingTime } from "../../tracing/row.ts";
import {
  defaultThreshold,
  judgeChance,
  PROOF,
  recordChances,
  recordOfSkill,
  type SkillRecord,
  someSkillRecords,
} from "./chance.ts";
import { type Engine, NO_SKILL, refuseBktOptions, type View } from "./engine.ts";

export interface TracingMemory {
  readonly history: TracingLearner;
  readonly skills: readonly SkillRecord[];
}

const aMemory = /* @__PURE__ */ once(() =>
  objectWith({ history: aTracingLearner(), skills: someSkillRecords() }),
);

export const startTracingMemory = (ability?: number): TracingMemory => ({
  history: startTracing(ability),
  skills: [],
});

export function addTracingAnswer(
  model: LogisticTracing,
  memory: TracingMemory,
  step: Step<string>,
  isRight: boolean,
): TracingMemory {
  const history = updateTracing(model, memory.history, step, isRight);
  return {
    history,
    skills: recordChances(memory.skills, step.skills, isRight, (skill) => freshChance(model, history, skill)),
  };
}

function findThreshold(model: LogisticTracing, skill: string): number {
  let history = startTracing();
  for (let answer = 0; answer < PROOF; answer++)
    history = updateTracing(model, history, { skills: [skill], item: null, time: null }, true);
  return defaultThreshold(freshChance(model, history, skill));
}

function viewTracing(
  model: LogisticTracing,
  { history, skills }: TracingMemory,
  thresholdOf: (skill: string) => number,
): View {
  return {
    skills: history.skills,
    forecast(row, now) {
      const { skills: own, item, time: stated } = readTracingStep(model, row);
      const time = stated ?? now;
      const pCorrect = predictTracing(model, history, {
        skills: own.length > 0 ? own : NO_SKILL,
        item,
        time,
      });
      return { skills: own, time, pCorrect, information: pCorrect * (1 - pCorrect) };
    },
    judge(skill, { time, mastery = thresholdOf(skill), review }) {
      const since = history.skillTimes[history.skills.indexOf(skill)] ?? null;
      const pCorrect = freshChance(model, history, skill, time ?? since);
      return judgeChance(recordOfSkill(skills, skill), pCorrect, mastery, () => {
        const level = review * freshChance(model, history, skill, since);
        return { isRusty: pCorrect < level, dueAt: dueTime(model, history, skill, level) };
      });
    },
  };
}

export function openTracingEngine(model: LogisticTracing): Engine<TracingMemory> {
  const { byName } = openTracing(model);
  // By the skill's place in the model, which all new skills share.
  const thresholds: number[] = [];
  const thresholdOf = (skill: string) => {
    const place = byName.skill(skill);
    thresholds[place] ??= findThreshold(model, skill);
    return thresholds[place];
  };
  return {
    family: "logisticTracing",
    skills: model.skills.map(({ skill }) => skill),
    itemColumn: model.reading.item,
    forgets: Boolean(model.forgetting),
    readTime: (cell) => readTracingTime(model, cell),
    start(options) {
      refuseBktOptions(options);
      return startTracingMemory(options.placement?.ability ?? undefined);
    },
    update(memory, row) {
      checkSavedPart("state.memory", memory, aMemory());
      const answer = readTracingAnswer(model, row);
      return answer && addTracingAnswer(model, memory, answer.step, answer.isRight);
    },
    view(memory) {
      checkSavedPart("state.memory", memory, aMemory());
      return viewTracing(model, memory, thresholdOf);
    },
  };
}
