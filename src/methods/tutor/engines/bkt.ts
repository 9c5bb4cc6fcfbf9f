// Standard and contextual BKT in a tutor.

import { once } from "../../../core/schema.ts";
import { cellOfRow } from "../../../data/responses/row.ts";
import { isOutOfReach, USUAL_MASTERY } from "../../../model/mastery.ts";
import { sigmoid } from "../../../numeric/distributions/logit.ts";
import { placeSkill, startBkt, updateBkt } from "../../bkt/live.ts";
import { checkModel, skillNames } from "../../bkt/model.ts";
import { judgeOutlook, lookAhead, type Outlook, startSitting } from "../../bkt/outlook.ts";
import { poolSkills } from "../../bkt/rates.ts";
import { readLevel, readModelTime, readQuestion, readSkillNames } from "../../bkt/row.ts";
import { type BktState, openState } from "../../bkt/state.ts";
import { takeStep } from "../../bkt/trace.ts";
import type { AnyBktModel, BktSkill } from "../../bkt/types.ts";
import { type Engine, type Forecast, NO_SKILL, type View } from "./engine.ts";

type Question = Parameters<typeof lookAhead>[3];

const orNull = (time: number) => (Number.isNaN(time) ? null : time);

/** The share of the uncertainty about the skill that the answer would remove: their squared correlation. */
function informationOf({ known, pCorrect, rates }: Outlook): number {
  return (known * (1 - known) * (1 - rates.guess - rates.slip) ** 2) / (pCorrect * (1 - pCorrect)) || 0;
}

/** The expected rise in the square of P(known), which grows both by learning and by evidence. */
function progressOf(outlook: Outlook): number {
  const { known, rates } = outlook;
  const variance = (1 - rates.learn) ** 2 * known * (1 - known) * informationOf(outlook);
  return (known + (1 - known) * rates.learn) ** 2 + variance - known ** 2;
}

function knownAfterRun(model: AnyBktModel, outlook: Outlook, answers: number): number {
  let { logOdds, rates } = startSitting(model, outlook);
  for (let answer = 0; answer < answers; answer++) logOdds = takeStep(logOdds, true, rates).logOdds;
  return sigmoid(logOdds);
}

function viewBkt(model: AnyBktModel, state: BktState, fitted: ReadonlyMap<string, BktSkill>): View {
  const pooled = once(() => poolSkills(model, ""));
  const ratesOf = (skill: string) => fitted.get(skill) ?? { ...pooled(), skill };
  // Each skill is shown only its own track, so that a candidate costs the same however many have been practiced.
  const alone = new Map(state.skills.map((track) => [track.skill, { ...state, skills: [track] }]));
  const unpracticed = { ...state, skills: [] };
  const look = (skill: string, question: Question, group?: string) =>
    lookAhead(model, alone.get(skill) ?? unpracticed, ratesOf(skill), question, group);
  function forecastStep(skills: readonly string[], question: Question, group?: string): Forecast {
    const looked = skills.length > 0 ? skills : NO_SKILL;
    let pCorrect = 0;
    let information = 0;
    let progress = 0;
    for (const skill of looked) {
      const outlook = look(skill, question, group);
      pCorrect += outlook.pCorrect / looked.length;
      information += informationOf(outlook) / looked.length;
      progress += progressOf(outlook) / looked.length;
    }
    return { skills, time: orNull(question.time), pCorrect, information, progress };
  }
  // By the cell of skills. Unless rates differ by item, all of a skill's questions have one forecast.
  const latest = new Map<unknown, { item?: string; resource?: string; group?: string; forecast: Forecast }>();
  return {
    // A track that is not marked as pooled, and that the model lacks, is of a skill that has been retired.
    skills: state.skills.filter((track) => track.pooled || fitted.has(track.skill)).map(({ skill }) => skill),
    forecast(row, now) {
      const { item, resource, time: own } = readQuestion(model, row);
      const time = orNull(own) ?? now;
      const group = readLevel(row, "group", model.columns.priorBy);
      const cell = cellOfRow(row, "skill", model.columns.skill);
      const last = latest.get(cell);
      if (
        last &&
        last.item === item &&
        last.resource === resource &&
        last.group === group &&
        last.forecast.time === time
      )
        return last.forecast;
      const forecast = forecastStep(
        readSkillNames(model, row),
        { item, resource, time: time ?? Number.NaN },
        group,
      );
      latest.set(cell, { item, resource, group, forecast });
      return forecast;
    },
    judge(skill, { time, mastery = USUAL_MASTERY, inARow, review }) {
      const outlook = look(skill, { time: time ?? Number.NaN });
      return {
        standing: { ...judgeOutlook(model, outlook, { mastery, inARow, review }), threshold: mastery },
        record: outlook.track,
        isOutOfReach: isOutOfReach(outlook.track, mastery, (answers) =>
          knownAfterRun(model, outlook, answers),
        ),
        gain: (1 - outlook.known) * outlook.rates.learn,
      };
    },
  };
}

export function openBktEngine(model: AnyBktModel): Engine<BktState> {
  checkModel(model);
  const fitted = new Map<string, BktSkill>(model.skills.map((skill) => [skill.skill, skill]));
  return {
    family: "bkt",
    skills: skillNames(model.skills),
    itemColumn: model.columns.item,
    forgets: model.decay !== undefined,
    readTime: (cell) => orNull(readModelTime(model, cell)),
    start({ group, placement, known = {} }) {
      // A student's fitted shift has a standard normal prior, so one standard deviation is one logit.
      const state = {
        ...startBkt(model, { group }),
        ...(placement?.ability && { placement: placement.ability }),
      };
      return Object.entries(known).reduce<BktState>(
        (placed, [skill, chance]) => placeSkill(model, placed, skill, chance),
        state,
      );
    },
    update(state, row) {
      const next = updateBkt(model, state, row as Record<string, unknown>);
      return next === state ? null : next;
    },
    view: (state) => viewBkt(model, openState(model, state, true), fitted),
  };
}
