// A fit as text, laid out like lavaan's summary(fit, fit.measures = TRUE, standardized = TRUE, rsquare = TRUE).
import type {
  SemEstimate,
  SemFit,
  SemGroup,
  SemOperator,
  SemParameter,
  SemTest,
} from "../methods/sem/types.ts";

type Cells = readonly string[];

const ERROR_SOURCES: Readonly<Record<SemFit["standardErrors"], string>> = {
  expected: "Expected information",
  observed: "Observed information",
  robust: "Robust (sandwich)",
  clustered: "Clustered",
  bootstrap: "Bootstrap",
};
const CORRECTIONS = {
  satorraBentler: "Satorra-Bentler",
  yuanBentler: "Yuan-Bentler",
  scaledShifted: "scaled and shifted",
};
const SHOWN_MODIFICATIONS = 10;

function fixed(value: number | null): string {
  if (value === null) return "";
  return Math.abs(value) < 0.0005 ? "0.000" : value.toFixed(3);
}

/** Three decimals, unless they would hide a value in small units or spell out one in huge units. */
function inUnits(value: number, se = 0): string {
  const size = Math.max(Math.abs(value), se);
  return size >= 1e7 || (size > 0 && size < 0.005) ? value.toExponential(2) : fixed(value);
}

/** The first column to the left, the others to the right. */
function align(rows: readonly Cells[]): string[] {
  const widths: number[] = [];
  for (const row of rows)
    for (const [k, cell] of row.entries()) widths[k] = Math.max(widths[k] ?? 0, cell.length);
  const pad = (cell: string, k: number) =>
    k === 0 ? cell.padEnd(Math.max(18, widths[0])) : cell.padStart(widths[k] + 2);
  return rows.map((row) => row.map(pad).join("").trimEnd());
}

function overview(fit: SemFit): Cells[] {
  const rows: Cells[] = [
    ["  Estimator", fit.estimator.toUpperCase()],
    ["  Standard errors", ERROR_SOURCES[fit.standardErrors]],
    ["  Number of model parameters", `${fit.fit.freeParameters}`],
    ["  Number of observations", `${fit.rows}`],
  ];
  for (const { label, rows: count } of fit.groups)
    if (label !== null) rows.push([`    ${label}`, `${count}`]);
  if (fit.missing === "ml") rows.push(["  Missing cells", "Full information"]);
  if (fit.clusters !== null) rows.push(["  Number of clusters", `${fit.clusters}`]);
  if (fit.bootstrap)
    rows.push([
      "  Successful bootstrap draws",
      `${fit.bootstrap.replicates - fit.bootstrap.failed} of ${fit.bootstrap.replicates}`,
    ]);
  return rows;
}

function testRows({ fit, groups }: SemFit): Cells[] {
  const heading = "Model Test User Model:";
  if (!fit.testable) return [[heading], ["  Degrees of freedom", "0"], ["  Fit", "untestable"]];
  const { scaled } = fit;
  const line = (name: string, read: (test: SemTest) => string) => [
    `  ${name}`,
    ...(scaled ? [fit, scaled] : [fit]).map(read),
  ];
  return [
    scaled ? [heading, "Standard", "Scaled"] : [heading],
    line("Test statistic", (test) => fixed(test.chiSquare)),
    ...groups
      .filter(({ label }) => label !== null)
      .map(({ label, chiSquare }) => [`    ${label}`, fixed(chiSquare)]),
    line("Degrees of freedom", (test) => `${test.df}`),
    line("P-value (Chi-square)", (test) => fixed(test.pValue)),
    ...(scaled
      ? [[`  Scaling factor (${CORRECTIONS[scaled.method]})`, "", fixed(scaled.scalingFactor)]]
      : []),
    [],
    ["Model Test Baseline Model:"],
    line("Test statistic", (test) => fixed(test.baselineChiSquare)),
    line("Degrees of freedom", (test) => `${test.baselineDf}`),
    [],
    ["Fit Indices:"],
    line("Comparative Fit Index (CFI)", (test) => fixed(test.cfi)),
    line("Tucker-Lewis Index (TLI)", (test) => fixed(test.tli)),
    line("RMSEA", (test) => fixed(test.rmsea)),
    line("90 Percent confidence interval - lower", (test) => fixed(test.rmseaInterval[0])),
    line("90 Percent confidence interval - upper", (test) => fixed(test.rmseaInterval[1])),
    line("P-value H_0: RMSEA <= 0.050", (test) => fixed(test.rmseaPValue)),
    ["  SRMR", fixed(fit.srmr)],
  ];
}

function likelihoodRows({ fit }: SemFit): Cells[] {
  if (fit.logLikelihood === null) return [];
  return [
    [],
    ["Loglikelihood and Information Criteria:"],
    ["  Loglikelihood user model (H0)", fixed(fit.logLikelihood)],
    ["  Loglikelihood unrestricted model (H1)", fixed(fit.saturatedLogLikelihood)],
    ["  Akaike (AIC)", fixed(fit.aic)],
    ["  Bayesian (BIC)", fixed(fit.bic)],
  ];
}

function headings({ clusters }: SemFit): Cells {
  const letter = clusters === null ? "z" : "t";
  return ["", "Estimate", "Std.Err", `${letter}-value`, `P(>|${letter}|)`, "ci.lower", "ci.upper", "Std.all"];
}

function estimateCells({ estimate, se, z, pValue, interval, standardized }: SemEstimate): Cells {
  const inferred =
    z === null
      ? ["", "", "", "", ""]
      : [inUnits(se), fixed(z), fixed(pValue), ...interval.map((end) => inUnits(end, se))];
  return [inUnits(estimate, se), ...inferred, fixed(standardized)];
}

function titleOf({ op, lhs, rhs }: SemParameter): string {
  const titles: Record<SemOperator, string> = {
    "=~": "Latent Variables",
    "~": "Regressions",
    "~~": lhs === rhs ? "Variances" : "Covariances",
    "~1": "Intercepts",
    "|": "Thresholds",
    "~*~": "Scales y*",
    ":=": "Defined Parameters",
  };
  return titles[op];
}

/** A dot marks a dependent variable, whose variances, covariances and intercept are those of its residual. */
function parameterRows(parameters: readonly SemParameter[], r2: SemGroup["r2"]): Cells[] {
  const rows: Cells[] = [];
  let lastHeading = "";
  for (const parameter of parameters) {
    const { lhs, op, rhs, label, added } = parameter;
    const dot = (name: string) => ((op === "~~" || op === "~1") && Object.hasOwn(r2, name) ? "." : " ");
    const isPair = op === "=~" || op === "~" || (op === "~~" && lhs !== rhs);
    const heading = isPair ? ` ${dot(lhs)}${lhs} ${op}` : "";
    if (isPair && heading !== lastHeading) rows.push([heading]);
    lastHeading = heading;
    const name = isPair ? rhs : op === "|" ? `${lhs}|${rhs}` : lhs;
    const remark = label && op !== ":=" ? ` (${label})` : isPair && added ? " (added)" : "";
    rows.push([`   ${dot(name)}${name}${remark}`, ...estimateCells(parameter)]);
  }
  return rows;
}

const section = (title: string, header: Cells, rows: readonly Cells[]): string[] =>
  rows.length > 0 ? ["", `${title}:`, ...align([header, ...rows])] : [];

function groupLines(fit: SemFit, { label, r2 }: SemGroup, index: number): string[] {
  const isShown = ({ group, exogenous, added, free, estimate, op }: SemParameter) =>
    group === label && !exogenous && !(added && !free && estimate === (op === "~*~" ? 1 : 0) && op !== "~~");
  const own = fit.parameters.filter(isShown);
  const titles = [
    "Latent Variables",
    "Regressions",
    "Covariances",
    "Intercepts",
    "Thresholds",
    "Variances",
    "Scales y*",
  ];
  const effects = (fit.effects ?? [])
    .filter(({ group }) => group === label)
    .flatMap((effect) => [
      [`  ${effect.from} --> ${effect.to}`],
      ...(["direct", "indirect", "total"] as const).map((part) => [
        `    ${part}`,
        ...estimateCells(effect[part]),
      ]),
    ]);
  return [
    ...(label === null ? [] : ["", `Group ${index + 1} [${label}]:`]),
    ...titles.flatMap((title) =>
      section(
        title,
        headings(fit),
        parameterRows(
          own.filter((row) => titleOf(row) === title),
          r2,
        ),
      ),
    ),
    ...section(
      "R-Square",
      ["", "Estimate"],
      Object.entries(r2).map(([name, share]) => [`    ${name}`, fixed(share) || "NA"]),
    ),
    ...section("Effects", headings(fit), effects),
  ];
}

function modificationRows({ modificationIndices }: SemFit): Cells[] {
  return (modificationIndices ?? [])
    .slice(0, SHOWN_MODIFICATIONS)
    .map(({ lhs, op, rhs, group, index, expectedChange }) => {
      const name = `    ${lhs} ${op} ${rhs}`.trimEnd() + (group === null ? "" : ` [${group}]`);
      return [name, fixed(index), inUnits(expectedChange)];
    });
}

/** A structural equation model's fit and estimates as text, in the layout of lavaan's `summary`. */
export function summarizeSem(fit: SemFit): string {
  const ending =
    fit.iterations === 0 ? "solved without iterating" : `converged after ${fit.iterations} iterations`;
  return [
    fit.improper
      ? "IMPROPER SOLUTION: see the notes before using these estimates"
      : `Structural equation model, ${ending}`,
    "",
    ...align(overview(fit)),
    "",
    ...align([...testRows(fit), ...likelihoodRows(fit)]),
    ...fit.groups.flatMap((group, index) => groupLines(fit, group, index)),
    ...section(
      "Defined Parameters",
      headings(fit),
      parameterRows(
        fit.parameters.filter(({ op }) => op === ":="),
        {},
      ),
    ),
    ...section("Largest Modification Indices", ["", "mi", "epc"], modificationRows(fit)),
    ...(fit.notes.length > 0 ? ["", "Notes:", ...fit.notes.map(({ message }) => `  - ${message}`)] : []),
  ].join("\n");
}
