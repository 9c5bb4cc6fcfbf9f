import { createRandom } from "../../src/core/random.ts";

/**
 * Formulas over `randomCourse`, from a grammar in which `<name>` is expanded at random. The first list of each rule is
 * used where the depth runs out. Rounded results are never compared or counted, since engines may sum in any order.
 */
const GRAMMAR = {
  text: [
    ["type", "note", "track"],
    ["previous(<text>)", "next(<text>)", 'coalesce(<text>, "a")', "(<test> ? <text> : null)"],
  ],
  exact: [
    [
      "value",
      "tries",
      "gpa",
      "2",
      "0",
      "right",
      "day()",
      "daysLeft()",
      "date()",
      "hour()",
      "weekday()",
      "gapMinutes()",
      "(due - time)",
    ],
    [
      "(<exact> + <exact>)",
      "(<exact> - <exact>)",
      "(<exact> * <exact>)",
      "(<exact> / <exact>)",
      "(-<exact>)",
      "abs(<exact>)",
      "floor(<exact>)",
      "sqrt(<exact>)",
      "previous(<exact>)",
      "next(<exact>)",
      "wordCount(<text>)",
      "cut(<exact>, 0, 1.5)",
      "coalesce(<exact>, <exact>)",
      "(<test> ? <exact> : <exact>)",
      "<test>",
    ],
  ],
  number: [
    ["<exact>"],
    ["<exact>", "log(<exact>)", "log1p(<exact>)", "(value ^ tries)", "(abs(<exact>) ^ 0.5)"],
  ],
  test: [
    [
      "right",
      "(not late)",
      '(type == "a")',
      "(value > 0)",
      "(0 <= day() < 14)",
      '(date() < "2024-03-31")',
      '(due > "2024-03-31 02:30")',
      "true",
    ],
    [
      "(<exact> <= <exact>)",
      "(<exact> > <exact>)",
      "(<exact> == <exact>)",
      "(<exact> != <exact>)",
      "(<text> == <text>)",
      '(<text> != "a")',
      "(<test> and <test>)",
      "(<test> or <test>)",
      "(not <test>)",
      "isMissing(<exact>)",
      "isMissing(<text>)",
      'oneOf(<text>, "a", "B")',
      "oneOf(<exact>, 0, 2)",
      'contains(<text>, "c")',
      "previous(<test>)",
    ],
  ],
  filter: [["", ", <test>", ", <test>"], []],
  count: [
    [
      "count()",
      "count(<test>)",
      "distinct(<exact><filter>)",
      "distinct(<text><filter>)",
      "sessions(30<filter>)",
      "sessions(0<filter>)",
      "streak()",
      "streak(<test>)",
    ],
    [],
  ],
  measure: [
    [
      "<count>",
      "share(<test><filter>)",
      "sum(<number><filter>)",
      "mean(<number><filter>)",
      "sd(<number><filter>)",
      "min(<number><filter>)",
      "max(<number><filter>)",
      "median(<number><filter>)",
      "quantile(<number>, 0.9<filter>)",
      "first(<number><filter>)",
      "last(<number><filter>)",
      "entropy(<text><filter>)",
      "entropy(<exact><filter>)",
      "weeklyTrend()",
      "weeklyTrend(<test>)",
    ],
    [],
  ],
  formula: [
    [
      "<measure>",
      "<measure>",
      "<measure>",
      "<measure> / <count>",
      "<measure> - gpa",
      "log(<count>)",
      "coalesce(<measure>, -1)",
      "<count> > 2 ? <measure> : gpa",
      "first(<text><filter>)",
      "last(<test><filter>)",
      'max(due, due > "2024-03-12" and <test>)',
      "received(<measure>)",
    ],
    [],
  ],
};

export function randomFormulas(seed, count) {
  const random = createRandom(seed, "formulas");
  const expand = (rule, depth) => {
    const [leaves, branches] = GRAMMAR[rule];
    const choices = depth > 0 && branches.length > 0 && random.uniform() < 0.6 ? branches : leaves;
    return choices[random.below(choices.length)].replace(/<(\w+)>/g, (_, inner) =>
      expand(inner, depth - Number(choices === branches)),
    );
  };
  return Array.from({ length: count }, () => expand("formula", 2));
}
