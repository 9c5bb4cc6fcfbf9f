// Small made-up files in each tool's layout.
const tabbed = (...lines) => `${lines.map((line) => line.replaceAll("|", "\t")).join("\n")}\n`;

export const TRANSACTIONS = tabbed(
  "Row|Anon Student Id|Time|Duration (sec)|Level (Unit)|Problem Name|Problem View|Step Name|Attempt At Step|Outcome|KC (Fine)|KC (Fine)|KC (Coarse)|CF (Factor size)",
  "1|007|2024-03-01 10:00:00|5|Area|P1|1|base|1|HINT|multiply|units|area|1",
  "2|007|2024-03-01 10:00:10|10|Area|P1|1|base|2|INCORRECT|multiply|units|area|1",
  "3|007|2024-03-01 10:00:20|.|Area|P1|1|height|1|CORRECT|divide||area|2",
  "4|007|2024-03-01 10:00:30|7|Area|P1|1|base|3|CORRECT|multiply|units|area|1",
  "5|007|2024-03-01 10:00:40|1|Area|P1|1|||STUDY||||",
  "6|007|2024-03-02 09:00:00|3|Area|P1|2|base|1|CORRECT|multiply|units|area|1",
  "7|012|2024-03-01 08:00:00|4|Area|P1|1|done|1|INCORRECT||||2",
);

export const KDD_STEPS = tabbed(
  "Row|Anon Student Id|Problem Hierarchy|Problem Name|Step Name|First Transaction Time|Correct First Attempt|Hints|KC(Default)",
  "2|a|Unit 1, Section 2|P1|x=2|3/4/2024 10:05|0|1|add~~subtract",
  '1|a|Unit 1, Section 2|P1|"x" alone|3/4/2024 10:00|1|0|add',
  "3|b|Unit 1, Section 2|P1|x=2|3/4/2024 11:00|1|0",
);

export const SKILL_MODEL = tabbed(
  "Step ID|Problem Hierarchy|Problem Name|Step Name|Avg Hints|KC (Fine)|KC (Fine)|KC (new KC model name)",
  "a1|(Unit) Area|P1|base|0.5|multiply|units|",
  "b2|(Unit) Area|P1|height|0|divide||",
  "c3|(Unit) Area|P1|done|0|||",
);

export const MODEL_VALUES = tabbed(
  "KC Model Values for Fine model",
  "AIC|BIC|Log Likelihood|Number of Parameters|Number of Observations",
  "30|32.5|-10|5|12",
  "",
  "KC Name|Intercept (logit) at Opportunity 1|Intercept (probability) at Opportunity 1|Slope",
  "divide|-0.5|0.38|0.1",
  "",
  "Anon Student Id|Intercept",
  "007|N/A",
);

export const ASSISTMENTS = `order_id,user_id,problem_id,original,correct,ms_first_response,skill_id,skill_name,hint_count
11,7,100,1,1,2500,1.0,Mean,0
12,7,101,0,0,-4,1.0,Mean,2
11,7,100,1,1,2500,2.0,Median,0
13,8,100,1,0.5,1000,3.0,,1
14,8,102,1,1,1000,,,0
`;

export const MOODLE = `\ufeffTime,"User full name","Affected user","Event context",Component,"Event name",Description,Origin,"IP address"
"14/03/24, 09:05",User B,-,"Forum: Help",Forum,"Post created","The user with id '8' has created the post with id '3'.",web,192.0.2.1
"14/03/24, 09:05",User B,-,"Forum: Help",Forum,"Course module viewed","The user with id '8' viewed the 'forum' activity.",web,192.0.2.1
"5/03/24, 23:00",-,User A,"Course: Bio",System,"Grade updated","The user with id '-1' updated the grade.",cli,
"4/03/24, 10:00",User A,-,"Course: Bio",System,"Course viewed","The user with id '7' viewed the course with id '2'.",web,192.0.2.2
`;

export const statement = (id, verb, minute, rest = {}) => ({
  id,
  actor: { account: { homePage: "https://lms.example", name: "007" } },
  verb: { id: `http://adlnet.gov/expapi/verbs/${verb}` },
  object: { id: "urn:q1" },
  context: {
    contextActivities: { parent: [{ id: "urn:fractions" }] },
    extensions: { "urn:skills": ["add", "reduce"] },
  },
  timestamp: `2024-03-01T10:0${minute}:00Z`,
  ...rest,
});

export const STATEMENTS = [
  statement("f", "passed", 6, { result: { success: true } }),
  statement("e", "voided", 5, { object: { objectType: "StatementRef", id: "d" } }),
  statement("d", "answered", 4, { result: { success: true } }),
  statement("c", "answered", 3, { result: { score: { raw: 2, max: 2 } } }),
  statement("b", "answered", 2, { result: { success: false, duration: "PT1M30.5S" } }),
  statement("b", "answered", 2, { result: { success: false } }),
  statement("a", "experienced", 1, { actor: { mbox: "mailto:a@example.org" } }),
];

export const TETRAD_GRAPH = `Graph Nodes:
a;b;(hidden),c

Graph Edges:
1. a --> b dd nl
2. c <-o b [b o-> c]:0.8;[no edge]:0.2;
3. hidden <-> a

Graph Attributes:
Score: 12.5
`;

export const TETRAD_KNOWLEDGE = `/knowledge
addtemporal
// the earliest first
2 c
1*- a b
3 "final exam"

forbiddengroup
c
a b

requiredirect
a c
`;

export const TETRAD_COVARIANCE = "/covariance\n100\na b\n1.0\n -.5 2\n";
export const TETRAD_DATA = '// made up\ntrack  "final exam" group\n1 2.5 x\n2 *   "y z"\n1 4 *\n';
export const DAGITTY = `dag study {
bb="0,0,1,1"
u [latent,pos="0.1,-0.2"]
"time on task" [exposure]; y [outcome]
u -> { "time on task" y }
y <- m <- "time on task" [pos="1,1"]
z <-> y
}`;
