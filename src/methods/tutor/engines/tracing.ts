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
  updateTracing,
} from "../../tracing/live.ts";
import type { LogisticTracing } from "../../tracing/model.ts";
import { readTracingAnswer, readTracingStep, readTracingTime } from "../../tracing/row.ts";
import type { TracingMemory } from "../types.ts";
import {
  defaultThreshold,
  judgeChance,
  PROOF,
  recordChances,
  recordOfSkill,
  type SkillChances,
  someSkillRecords,
} from "./chance.ts";
import { type Engine, NO_SKILL, refuseBktOptions, type View } from "./engine.ts";

const aMemory = /* @__PURE__ */ once(() =>
  objectWith({ history: aTracingLearner(), skills: someSkillRecords() }),
);

export const startTracingMemory = (ability?: number): TracingMemory => ({
  history: startTracing(ability),
  skills: [],
});

function chanceAfterProof(model: LogisticTracing, skill: string): number {
  let history = startTracing();
  for (let answer = 0; answer < PROOF; answer++)
    history = updateTracing(model, history, { skills: [skill], item: null, time: null }, true);
  return freshChance(model, history, skill);
}

/** Keeps each skill's `chanceAfterProof` by its place in the model, which all new skills share. */
export function tabulateProofs(model: LogisticTracing): SkillChances["proven"] {
  const { byName } = openTracing(model);
  const chances: number[] = [];
  return (skill) => {
    const place = byName.skill(skill);
    chances[place] ??= chanceAfterProof(model, skill);
    return chances[place];
  };
}

export function addTracingAnswer(
  model: LogisticTracing,
  memory: TracingMemory,
  { step, isRight }: { step: Step<string>; isRight: boolean },
  proven: SkillChances["proven"],
): TracingMemory {
  const history = updateTracing(model, memory.history, step, isRight);
  const own = (skill: string) => freshChance(model, history, skill);
  return { history, skills: recordChances(memory.skills, step.skills, isRight, { own, proven }) };
}

function viewTracing(
  model: LogisticTracing,
  { history, skills }: TracingMemory,
  proven: SkillChances["proven"],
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
    judge(skill, { time, mastery = defaultThreshold(proven(skill)), review }) {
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
  const proven = tabulateProofs(model);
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
      return answer && addTracingAnswer(model, memory, answer, proven);
    },
    view(memory) {
      checkSavedPart("state.memory", memory, aMemory());
      return viewTracing(model, memory, proven);
    },
  };
}
