const START = 1704672000;

const variables = {
  events: "count()",
  focusEvents: 'count(type == "post")',
  setEvents: 'count(oneOf(type, "reply", "message"))',
  focusShare: 'share(type == "post")',
  valueSum: "sum(value)",
  focusValueMean: 'mean(value, type == "post")',
  valueMax: "max(value)",
  valueSd: "sd(value)",
  activeDays: "distinct(date())",
  distinctResources: "distinct(resource)",
  firstEventDay: "min(day())",
  daysSinceLast: "min(daysLeft())",
  gapMean: "mean(gapMinutes()) / 60",
  gapSd: "sd(gapMinutes()) / 60",
  gapMedian: "median(gapMinutes()) / 60",
  gapMax: "max(gapMinutes()) / 60",
  sessions: "sessions(30)",
  sessionMinutes: "sum(gapMinutes(), gapMinutes() <= 30)",
  windowShare: "share(0 <= day() < 14)",
  weeklyTrend: "weeklyTrend()",
};

/** The options of the benchmark of variables, over eleven weeks of a log whose times are in seconds. */
export const TWENTY_VARIABLES = { variables, timeUnit: "seconds", start: START, cutoff: START + 77 * 86400 };
