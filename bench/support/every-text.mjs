// Simulated files in other tools' formats, for every-input.mjs.
const LINES = 2000;

function file(scale, header, line) {
  const lines = Array.from({ length: LINES * scale }, (_, at) => line(at));
  return { size: `${lines.length} lines`, text: [...header, ...lines].join("\n") };
}

const studentAt = (at) => Math.floor(at / 50);
const isRight = (at) => Math.sin(at * at) > -0.4;
const timeAt = (at) => new Date(Date.UTC(2024, 2, 13) + 20_000 * at).toISOString();

export const dataShop = (scale) =>
  file(scale, ["Anon Student Id\tTime\tProblem Name\tStep Name\tOutcome\tKC (Default)"], (at) => {
    const [time, outcome] = [timeAt(at).slice(0, 19).replace("T", " "), isRight(at) ? "CORRECT" : "HINT"];
    return `s${studentAt(at)}\t${time}\tP${Math.floor((at % 50) / 5)}\tstep${at % 5}\t${outcome}\tk${at % 5}`;
  });

export const skillModel = (scale) =>
  file(
    scale,
    ["Step ID\tProblem Hierarchy\tProblem Name\tStep Name\tKC (Default)"],
    (at) => `id${at}\tUnit 1\tP${Math.floor(at / 5)}\tstep${at % 5}\tk${at % 40}`,
  );

export const dataShopValues = (scale) =>
  file(
    scale,
    [
      "AIC\tBIC\tLog Likelihood\tNumber of Parameters\tNumber of Observations\n10\t12\t-3\t2\t9\n",
      "KC Name\tIntercept (logit)\tSlope\narea\t0.5\t0.1\n",
      "Anon Student Id\tIntercept",
    ],
    (at) => `s${at}\t${Math.sin(at).toFixed(4)}`,
  );

export const assistments = (scale) =>
  file(
    scale,
    ["order_id,user_id,problem_id,original,correct,skill_id,skill_name"],
    (at) => `${at + 1},${studentAt(at)},${at % 50},1,${Number(isRight(at))},${at % 5},k${at % 5}`,
  );

export const moodle = (scale) =>
  file(
    scale,
    ["Time,User full name,Affected user,Event context,Component,Event name,Description,Origin,IP address"],
    (at) => {
      const [year, month, day, hour, minute] = timeAt(at).split(/\D/);
      const [time, id] = [`${day}/${month}/${year.slice(2)}, ${hour}:${minute}`, studentAt(at)];
      return `"${time}",Student ${id},-,Forum: News,Forum,Post created,The user with id '${id}' has created the post.,web,`;
    },
  );

export const moodleGrades = (scale) =>
  file(
    scale,
    ["First name,Last name,Email address,Quiz: One (Real),Course total (Real)"],
    (at) => `Student,Number ${at},s${at}@example.org,${at % 11}.00,${at % 101}.00`,
  );

export const xapi = (scale) =>
  file(scale, [], (at) =>
    JSON.stringify({
      actor: { account: { homePage: "https://school.example", name: `s${studentAt(at)}` } },
      verb: { id: "http://adlnet.gov/expapi/verbs/answered" },
      object: { id: `https://school.example/q${at % 50}` },
      result: { success: isRight(at) },
      timestamp: timeAt(at),
    }),
  );
