// Logistic tracing in a tutor.

import { checkSavedPart, objectWith, once } from "../../../core/schema.ts";
import { emptyHistory, type Step } from "../../tracing/history.ts";
import {
  aTracingLearner,
  dueTime,
  freshChance,
  openTracing,
  predictTracing,
  recordTracing,
  startTracing,
  updateTracing,
} from "../../tracing/live.ts";
import type { LogisticTracing } from "../../tracing/model.ts";
import { readTracingAnswer, readTracingStep, readTracingTime } from "../../tracing/row.ts";
import type { SkillRecord, TracingMemory } from "../types.ts";
import {
  defaultThreshold,
  judgeChance,
  keepChances,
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

const startTracingMemory = (ability?: number): TracingMemory => ({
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

interface TracingAnswer {
  readonly step: Step<string>;
  readonly isRight: boolean;
}

function addTracingAnswer(
  model: LogisticTracing,
  memory: TracingMemory,
  { step, isRight }: TracingAnswer,
  proven: SkillChances["proven"],
): TracingMemory {
  const history = updateTracing(model, memory.history, step, isRight);
  const own = (skill: string) => freshChance(model, history, skill);
  return { history, skills: recordChances(memory.skills, step.skills, isRight, { own, proven }) };
}

/** What `addTracingAnswer` makes of a new student's answers, without a copy of the history for each. */
export function rebuildTracingMemory(
  model: LogisticTracing,
  answers: readonly TracingAnswer[],
  proven: SkillChances["proven"],
): TracingMemory {
  const history = emptyHistory<string>();
  const records = new Map<string, SkillRecord>();
  const chances = { own: (skill: string) => freshChance(model, history, skill), proven };
  for (const { step, isRight } of answers) {
    recordTracing(model, history, step, isRight);
    keepChances(records, step.skills, isRight, chances);
  }
  return { history, skills: [...records.values()] };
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
    judge(skill, { time, mastery = defaultThreshold(proven(skill)), inARow, review }) {
      const since = history.skillTimes[history.skills.indexOf(skill)] ?? null;
      const pCorrect = freshChance(model, history, skill, time ?? since);
      return judgeChance(recordOfSkill(skills, skill), pCorrect, { mastery, inARow }, () => {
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
