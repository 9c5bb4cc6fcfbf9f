/**
 * A roster and a log of submissions in the shape of the Open University's: course days, a result in four labels, and a
 * day of leaving. Handing work in on time raises the chance of passing. With several terms, students recur.
 */
export function simulateSubmissions({ students = 500, terms = [] } = {}) {
  let state = 20;
  const uniform = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const pick = (values) => values[Math.floor(uniform() * values.length)];
  const key = terms.length > 0 ? "term,student" : "student";
  const roster = [`${key},gender,education,deprivation,previousAttempts,credits,unregistered,result,exam`];
  const log = [`${key},time,type,resource,value,due`];
  for (const term of terms.length > 0 ? terms : [undefined]) {
    for (let number = 1; number <= students; number++) {
      const id = [term, `u${1000 + number}`].filter(Boolean);
      const [band, habit, left] = [
        pick([0, 1, 2, 3]),
        uniform(),
        uniform() < 0.2 ? Math.floor(230 * uniform()) - 20 : "",
      ];
      let onTime = 0;
      for (const [index, due] of [25, 53, 88, 123, 165, 207].entries()) {
        if ((left !== "" && due > left) || uniform() < 0.04) continue;
        const isLate = uniform() > habit;
        onTime += Number(!isLate);
        const time = due + Math.ceil(6 * uniform()) * (isLate ? 1 : -1);
        log.push(
          [
            ...id,
            time,
            isLate ? "late" : "onTime",
            `tma${index + 1}`,
            40 + Math.floor(60 * uniform()),
            due,
          ].join(),
        );
      }
      const passed = uniform() < 1 / (1 + Math.exp(2.2 - 0.8 * onTime - 0.3 * band));
      const result = left !== "" ? "Withdrawn" : passed ? pick(["Pass", "Pass", "Distinction"]) : "Fail";
      const exam = left === "" ? Math.floor(30 * uniform()) + (passed ? 50 : 15) : "";
      const background = [
        pick(["F", "M"]),
        pick(["A Level", "Degree", "None"]),
        `${25 * band}-${25 * band + 25}%`,
      ];
      roster.push([...id, ...background, pick([0, 0, 1, 2]), pick([60, 90, 120]), left, result, exam].join());
    }
  }
  return { roster: roster.join("\n"), log: log.join("\n") };
}
