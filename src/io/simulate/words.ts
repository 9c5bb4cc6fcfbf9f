// Simulated data beside its truth, in words.

import { formatCount } from "../../core/number-format.ts";
import { createTable } from "../../data/table/table.ts";
import { RATE_COLUMNS } from "../../methods/bkt/words.ts";
import {
  type Audience,
  type Description,
  longTable,
  type Page,
  paragraph,
  section,
  table,
} from "../../view/document.ts";
import { describeEdges, outline } from "../../view/sections.ts";
import type { SimulatedAfm } from "./afm.ts";
import type { SimulatedCourse } from "./course.ts";
import type { SimulatedItems } from "./items.ts";
import type { RandomData } from "./random-data.ts";
import type { SimulatedScenario } from "./scenarios.ts";
import type { SimulatedTutor } from "./tutor.ts";

export type SimulationResult =
  SimulatedCourse | SimulatedScenario | SimulatedTutor | SimulatedAfm | SimulatedItems | RandomData;

export function describeCourse(
  { students, events, truth }: SimulatedCourse,
  page: Page<"graph">,
): Description {
  return {
    title: "Simulated course",
    content: [
      section("Students", outline(students, page)),
      section("Events", outline(events, page)),
      section(
        "The truth",
        describeEdges(truth.graph, page),
        table(Object.entries(truth.effects), [
          ["Behavior", ([name]) => name],
          ["Effect per unit", ([, effect]) => effect],
        ]),
      ),
    ],
  };
}

export function describeScenario(course: SimulatedScenario, audience: Audience): Description {
  const { causes, leftOn } = course.truth;
  const kinds = table(Object.keys(course.options.variables), [
    ["Kind of event", (kind) => kind],
    ["Raises the exam", (kind) => causes.includes(kind)],
  ]);
  return {
    title: `Simulated course: ${course.scenario}`,
    content: [
      section("Students", outline(course.students, audience)),
      section("Events", outline(course.events, audience)),
      section("Assessments", outline(course.assessments, audience)),
      section(
        "The truth",
        kinds,
        paragraph(`Students who left: ${formatCount(Object.keys(leftOn).length)}.`),
      ),
    ],
  };
}

export function describeTutor({ log, skills }: SimulatedTutor, audience: Audience): Description {
  return {
    title: "Simulated tutor",
    content: [outline(log, audience), section("The truth", table(skills, RATE_COLUMNS))],
  };
}

export function describeRandomData({ data, slopes }: RandomData, audience: Audience): Description {
  const truth = table(slopes, [
    ["Edge", ({ from, to }) => `${from} --> ${to}`],
    ["Slope", ({ slope }) => slope],
  ]);
  return {
    title: "Simulated data",
    content: [outline(createTable(data), audience), section("The truth", truth)],
  };
}

export function describePractice({ log, truth }: SimulatedAfm, audience: Audience): Description {
  const skills = table(truth.skills, [
    ["Skill", ({ skill }) => skill],
    ["Intercept", ({ intercept }) => intercept],
    ["Slope", ({ slope }) => slope],
    ["Slip", ({ slip }) => slip],
  ]);
  return { title: "Simulated practice", content: [outline(log, audience), section("The truth", skills)] };
}

export function describeItems({ log, truth }: SimulatedItems, audience: Audience): Description {
  const items = longTable(truth, [
    ["Item", ({ item }) => item],
    ["Objective", ({ objective }) => objective],
    ["Difficulty", ({ difficulty }) => difficulty],
    ["Misplaced in the map", ({ misplaced }) => misplaced],
  ]);
  return { title: "Simulated items", content: [outline(log, audience), section("The truth", items)] };
}
