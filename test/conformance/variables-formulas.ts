/** The variables of reference/variables/cases.json, as formulas. */
export function referenceFormulas({ start, windowStart, windowEnd, focusType, typeSet }) {
  const dayOf = (time) =>
    typeof time === "number" ? time - start : (Date.parse(time) - Date.parse(start)) / 86_400_000;
  const focus = `type == "${focusType}"`;
  const set = typeSet.map((type) => `"${type}"`).join(", ");
  return {
    events: "count()",
    focusEvents: `count(${focus})`,
    setEvents: `count(oneOf(type, ${set}))`,
    focusShare: `share(${focus})`,
    valueSum: "sum(value)",
    focusValueMean: `mean(value, ${focus})`,
    valueMax: "max(value)",
    valueSd: "sd(value)",
    activeDays: "distinct(date())",
    distinctResources: "distinct(resource)",
    firstEventDay: "min(day())",
    daysSinceLast: "min(daysLeft())",
    gapMean: "mean(gapMinutes()) / 60",
    gapSd: "sd(gapMinutes()) / 60",
    gapMedian: "median(gapMinutes() / 60)",
    gapMax: "max(gapMinutes()) / 60",
    sessions: "sessions(30)",
    sessionMinutes: "sum(gapMinutes(), gapMinutes() <= 30)",
    windowShare: `share(${dayOf(windowStart)} <= day() < ${dayOf(windowEnd)})`,
    weeklyTrend: "weeklyTrend()",
    typeEntropy: "entropy(type)",
    longestStreak: "streak()",
    focusThenSet: `count(${focus} and oneOf(next(type), ${set}))`,
  };
}
