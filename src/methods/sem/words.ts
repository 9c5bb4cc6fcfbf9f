// Structural equation models in words. A fit's text is laid out like lavaan's
// summary(fit, fit.measures = TRUE, standardized = TRUE, rsquare = TRUE).

import { formatNumber } from "../../core/number-format.ts";
import {
  type Content,
  type Description,
  facts,
  formatP,
  list,
  longTable,
  type Page,
  paragraph,
  section,
  table,
} from "../../view/document.ts";
import { isRareShare, mayShow, WITHHELD } from "../../view/privacy.ts";
import { describeBootstrapPart, fitsDiagram } from "../../view/sections.ts";
import type {
  SemBootstrapPart,
  SemComparison,
  SemEstimate,
  SemFit,
  SemGroup,
  SemModificationIndex,
  SemOperator,
  SemParameter,
  SemTest,
} from "./types.ts";

export type SemResult = SemFit | SemComparison | SemBootstrapPart;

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

/** The tables of a group in lavaan's order, each with its operator. */
const TABLES: readonly (readonly [title: string, op: SemOperator])[] = [
  ["Latent Variables", "=~"],
  ["Regressions", "~"],
  ["Covariances", "~~"],
  ["Intercepts", "~1"],
  ["Thresholds", "|"],
  ["Variances", "~~"],
  ["Scales y*", "~*~"],
];

/** A dot marks a dependent variable, whose variances, covariances and intercept are those of its residual. */
function parameterRows(parameters: readonly SemParameter[], r2: SemGroup["r2"]): Cells[] {
  const byHeading = new Map<string, Cells[]>();
  for (const parameter of parameters) {
    const { lhs, op, rhs, label, added } = parameter;
    const dot = (name: string) => ((op === "~~" || op === "~1") && Object.hasOwn(r2, name) ? "." : " ");
    const isPair = op === "=~" || op === "~" || (op === "~~" && lhs !== rhs);
    const heading = isPair ? ` ${dot(lhs)}${lhs} ${op}` : "";
    const rows = byHeading.get(heading) ?? (isPair ? [[heading]] : []);
    byHeading.set(heading, rows);
    const name = isPair ? rhs : op === "|" ? `${lhs}|${rhs}` : lhs;
    const remark = label && op !== ":=" ? ` (${label})` : isPair && added ? " (added)" : "";
    rows.push([`   ${dot(name)}${name}${remark}`, ...estimateCells(parameter)]);
  }
  return [...byHeading.values()].flat();
}

const titledRows = (title: string, header: Cells, rows: readonly Cells[]): string[] =>
  rows.length > 0 ? ["", `${title}:`, ...align([header, ...rows])] : [];

function groupLines(fit: SemFit, { label, r2 }: SemGroup, index: number): string[] {
  const isShown = ({ group, exogenous, added, free, estimate, op }: SemParameter) =>
    group === label && !exogenous && !(added && !free && estimate === (op === "~*~" ? 1 : 0) && op !== "~~");
  const own = fit.parameters.filter(isShown);
  const tables = TABLES.flatMap(([title, operator]) => {
    const belongs = ({ lhs, op, rhs }: SemParameter) =>
      op === operator && (op !== "~~" || (lhs === rhs) === (title === "Variances"));
    return titledRows(title, headings(fit), parameterRows(own.filter(belongs), r2));
  });
  const shares = Object.entries(r2).map(([name, share]) => [`    ${name}`, fixed(share) || "NA"]);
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
    ...tables,
    ...titledRows("R-Square", ["", "Estimate"], shares),
    ...titledRows("Effects", headings(fit), effects),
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

/** A group's 0/1 variables that only a few students have or lack, and whether a baseline is one such. */
function findRare({ observed, codings }: SemFit, { rows, means, implied, residuals }: SemGroup) {
  const families = codings.flatMap((coding) =>
    coding.type === "category"
      ? [coding.levels.slice(1).map((level) => observed.indexOf(`${coding.name}=${level}`))]
      : [],
  );
  // Only zeros and ones have the variance mean x (1 - mean).
  const flags = [...means.keys()].filter(
    (j) =>
      !families.flat().includes(j) &&
      Math.abs(implied.covariance[j]?.[j] + residuals.covariance[j]?.[j] - means[j] * (1 - means[j])) < 1e-9,
  );
  const isRare = (share: number) => share <= 0.5 && isRareShare(share, rows);
  const all = [...families, ...flags.map((j) => [j])];
  const baseless = all.filter((family) => isRare(family.reduce((rest, j) => rest - means[j], 1))).flat();
  const rare = all.flat().filter((j) => isRare(means[j]) || baseless.includes(j));
  return { names: rare.map((j) => observed[j]), hasRareBaseline: baseless.length > 0 };
}

/** The fit without the groups and the estimates that rest on a few students. */
export function withoutRare(fit: SemFit): SemFit {
  const groups = fit.groups.filter(({ rows }) => mayShow(rows));
  const rare = new Map(groups.map((group) => [group.label, findRare(fit, group)]));
  const isShown = (group: string | null, op: string, ...names: string[]) => {
    const own = rare.get(group);
    return (
      op === ":=" ||
      (own && !(op === "~1" && own.hasRareBaseline) && !names.some((name) => own.names.includes(name)))
    );
  };
  const keep = <T extends SemModificationIndex | SemParameter>(rows: readonly T[]) =>
    rows.filter(({ group, op, lhs, rhs }) => isShown(group, op, lhs, rhs));
  const parameters = keep(fit.parameters);
  if (parameters.length === fit.parameters.length) return fit;
  return {
    ...fit,
    groups,
    parameters,
    modificationIndices: fit.modificationIndices && keep(fit.modificationIndices),
    effects: fit.effects?.filter(({ group, from, to }) => isShown(group, "~", from, to)) ?? null,
    notes: [...fit.notes, { code: "few-students", message: WITHHELD }],
  };
}

/** A structural equation model's fit and estimates as text, in the layout of lavaan's `summary`. */
export const summarizeSem = (fit: SemFit): string => layOutSem(withoutRare(fit));

function layOutSem(fit: SemFit): string {
  const defined = fit.parameters.filter(({ op }) => op === ":=");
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
    ...titledRows("Defined Parameters", headings(fit), parameterRows(defined, {})),
    ...titledRows("Largest Modification Indices", ["", "mi", "epc"], modificationRows(fit)),
    ...(fit.notes.length > 0 ? ["", "Notes:", ...fit.notes.map(({ message }) => `  - ${message}`)] : []),
  ].join("\n");
}

/** The customary limits: Hu and Bentler (1999) for a close fit, Browne and Cudeck (1993) for a fair RMSEA. */
export function describeFit({ fit: plain }: SemFit): Content {
  const { testable, chiSquare, df, pValue, cfi, rmsea } = plain.scaled ?? plain;
  if (!testable)
    return paragraph(
      "The model has no degrees of freedom, so it would match any data and its fit cannot be tested.",
    );
  const isMisfit = (pValue ?? 1) < 0.05;
  const verdict =
    cfi >= 0.95 && rmsea <= 0.06
      ? "The model reproduces the patterns in the data closely."
      : cfi >= 0.9 && rmsea <= 0.08
        ? "The model reproduces the patterns in the data fairly well, but not closely."
        : isMisfit
          ? "The model reproduces the patterns in the data poorly: links are probably missing, so read it with care."
          : "The fit is unclear: the indices are poor, but chance could explain that.";
  const rows = [
    [
      "Chi-square",
      `${formatNumber(chiSquare)} on ${df} df, p ${formatP(pValue).replace(/^\d/, "= $&")}`,
      isMisfit ? "More misfit than chance explains" : "No more misfit than chance explains",
    ],
    ["CFI", cfi.toFixed(3), "0.95 or more is close; 0.90 is fair"],
    ["RMSEA", rmsea.toFixed(3), "0.06 or less is close; 0.08 is fair"],
  ];
  return [
    paragraph(verdict, "A good fit does not prove the arrows: other models can fit as well."),
    table(
      rows,
      ["Measure", "Value", "Reading"].map((heading, column) => [heading, (row) => row[column]]),
    ),
  ];
}

/** Variances, means, covariances among observed predictors and paths fixed at zero are not drawn. */
export function drawnParameters({ parameters, groups }: SemFit, group = groups[0]?.label): SemParameter[] {
  return parameters.filter(
    ({ op, lhs, rhs, exogenous, free, estimate, group: own }) =>
      own === group &&
      ["=~", "~", "~~"].includes(op) &&
      lhs !== rhs &&
      !exogenous &&
      (free || estimate !== 0),
  );
}

export function describeSem(fit: SemFit, page: Page<"paths">): Description {
  const isDrawable = fitsDiagram(fit.observed.length + fit.latent.length, drawnParameters(fit).length);
  const forAll = withoutRare(fit);
  const shown = page.individuals ? fit : forAll;
  return {
    title: "Structural equation model",
    summary: () => summarizeSem(fit),
    content: [
      list(
        [fit.improper && "The solution is improper: see the notes before using these estimates."],
        "cautions",
      ),
      isDrawable && forAll.groups.map(({ label }) => page.figure("paths", { group: label ?? undefined })),
      section("Fit", describeFit(fit)),
      section(
        "Paths",
        longTable(
          shown.groups.flatMap(({ label }) => drawnParameters(shown, label)),
          [
            ["Path", ({ lhs, op, rhs }) => `${lhs} ${op} ${rhs}`],
            ["Group", ({ group }) => group],
            ["Estimate", ({ estimate }) => estimate],
            ["95% interval", ({ z, interval }) => (z === null ? null : interval)],
            ["Standardized", ({ standardized }) => standardized],
          ],
        ),
      ),
      section(
        "Estimates",
        { type: "verbatim", items: layOutSem({ ...shown, notes: [] }).split("\n") },
        paragraph(shown !== fit && WITHHELD),
      ),
    ],
  };
}

export function describeSemComparison(comparison: SemComparison): Description {
  const { chiSquare, df, pValue, scalingFactor, cfiChange, rmseaChange } = comparison;
  return {
    title: "Comparison of two nested models",
    content: [
      paragraph(
        `The restricted model fits ${pValue < 0.05 ? "" : "no "}worse than chance explains, at the 5% level.`,
      ),
      facts({
        "Difference in chi-square": chiSquare,
        "Degrees of freedom": df,
        p: formatP(pValue),
        "Scaling factor": scalingFactor,
        "Change in CFI": cfiChange,
        "Change in RMSEA": rmseaChange,
      }),
    ],
  };
}

export const describeSemPart = ({ first, draws }: SemBootstrapPart): Description =>
  describeBootstrapPart(first, draws);
