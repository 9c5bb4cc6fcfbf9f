// Files in other tools' formats, for every-input.mjs.
import { readText, series } from "./every-draw.mjs";

/** `line` gets the place of a line and the size. */
const file = (header, line, { files, ...dimensions } = {}) => ({
  dimensions: { lines: 10_000, ...dimensions },
  files,
  build: (size) => ({
    text: size.file
      ? readText(size.file)
      : [...header, ...series(size.lines, (at) => line(at, size))].join("\n"),
  }),
});

const studentAt = (at) => Math.floor(at / 50);
const isRight = (at) => Math.sin(at * at) > -0.4;
const timeAt = (at) => new Date(Date.UTC(2024, 2, 13) + 20_000 * at).toISOString();

export const dataShop = file(
  ["Anon Student Id\tTime\tProblem Name\tStep Name\tOutcome\tKC (Default)"],
  (at, { skills }) => {
    const [time, outcome] = [timeAt(at).slice(0, 19).replace("T", " "), isRight(at) ? "CORRECT" : "HINT"];
    return `s${studentAt(at)}\t${time}\tP${Math.floor((at % 50) / 5)}\tstep${at % 5}\t${outcome}\tk${at % skills}`;
  },
  { skills: 500, files: ["tutoring/algebra-2006-steps.txt"] },
);

export const skillModel = file(
  ["Step ID\tProblem Hierarchy\tProblem Name\tStep Name\tKC (Default)"],
  (at, { skills }) => `id${at}\tUnit 1\tP${Math.floor(at / 5)}\tstep${at % 5}\tk${at % skills}`,
  { skills: 500 },
);

export const dataShopValues = file(
  [
    "AIC\tBIC\tLog Likelihood\tNumber of Parameters\tNumber of Observations\n10\t12\t-3\t2\t9\n",
    "KC Name\tIntercept (logit)\tSlope\narea\t0.5\t0.1\n",
    "Anon Student Id\tIntercept",
  ],
  (at) => `s${at}\t${Math.sin(at).toFixed(4)}`,
);

export const assistments = file(
  ["order_id,user_id,problem_id,original,correct,skill_id,skill_name"],
  (at, { skills }) =>
    `${at + 1},${studentAt(at)},${at % 50},1,${Number(isRight(at))},${at % skills},k${at % skills}`,
  { skills: 500, files: ["tutoring/assistments-2009-two-skills.csv"] },
);

export const moodle = file(
  ["Time,User full name,Affected user,Event context,Component,Event name,Description,Origin,IP address"],
  (at) => {
    const [year, month, day, hour, minute] = timeAt(at).split(/\D/);
    const [time, id] = [`${day}/${month}/${year.slice(2)}, ${hour}:${minute}`, studentAt(at)];
    return `"${time}",Student ${id},-,Forum: News,Forum,Post created,The user with id '${id}' has created the post.,web,`;
  },
);

export const moodleGrades = file(
  ["First name,Last name,Email address,Quiz: One (Real),Course total (Real)"],
  (at) => `Student,Number ${at},s${at}@example.org,${at % 11}.00,${at % 101}.00`,
);

export const xapi = file([], (at) =>
  JSON.stringify({
    actor: { account: { homePage: "https://school.example", name: `s${studentAt(at)}` } },
    verb: { id: "http://adlnet.gov/expapi/verbs/answered" },
    object: { id: `https://school.example/q${at % 50}` },
    result: { success: isRight(at) },
    timestamp: timeAt(at),
  }),
);
