// Simulated data beside its truth.

import { createTable } from "../data/table/table.ts";
import type { SimulatedAfm } from "../io/simulate/afm.ts";
import type { SimulatedCourse } from "../io/simulate/course.ts";
import type { SimulatedItems } from "../io/simulate/items.ts";
import type { RandomData } from "../io/simulate/random-data.ts";
import type { SimulatedTutor } from "../io/simulate/tutor.ts";
import { type Audience, type Description, MOST_ENTRIES, section, table } from "../view/document.ts";
import { RATE_COLUMNS } from "./bkt.ts";
import { outline } from "./data.ts";
import { describeEdges } from "./graphs.ts";

export function describeCourse(
  { students, events, truth }: SimulatedCourse,
  audience: Audience,
): Description {
  return {
    title: "Simulated course",
    content: [
      section("Students", outline(students, audience)),
      section("Events", outline(events, audience)),
      section(
        "The truth",
        describeEdges(truth),
        table(Object.entries(truth.effects), [
          ["Behavior", ([name]) => name],
          ["Effect per unit", ([, effect]) => effect],
        ]),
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
  const items = table(
    truth,
    [
      ["Item", ({ item }) => item],
      ["Objective", ({ objective }) => objective],
      ["Difficulty", ({ difficulty }) => difficulty],
      ["Misplaced in the map", ({ misplaced }) => misplaced],
    ],
    MOST_ENTRIES,
  );
  return { title: "Simulated items", content: [outline(log, audience), section("The truth", items)] };
}
