import { analyze, parseCsv, renderReport, simulateCourse, toCsv } from "@ilp/causal";

function courseAsText(students) {
  const course = simulateCourse({ seed: 1, students });
  return { ...course, studentsText: toCsv(course.students), eventsText: toCsv(course.events) };
}

function fromTextToReport({ studentsText, eventsText, options }) {
  const study = analyze(parseCsv(studentsText), { ...options, events: parseCsv(eventsText) });
  return { study, page: renderReport(study) };
}

function check({ study }, { events }) {
  const claims = study.effects.filter(({ supported }) => supported).map(({ variable }) => variable);
  const ok = claims.includes("activeDays") && claims.includes("wordsPerPost") && !claims.includes("views");
  return { ok, text: `${events.rows} events; claims ${claims.join(", ")}` };
}

export const workloads = [
  {
    name: "CSV text to report, 815 students",
    prepare: () => courseAsText(815),
    run: fromTextToReport,
    check,
    limitSeconds: 1,
  },
  {
    name: "The same, 8,150 students",
    prepare: () => courseAsText(8150),
    run: fromTextToReport,
    check,
    limitSeconds: 10,
  },
];
