// What the sweep prints: the gaps, worst first, then refusals, and with `all` every time.
import { POWERS } from "./every-call.mjs";

/** Caches and sorting make ten times the work take somewhat over ten times as long. */
const SLACK = 2;
const SLOW_SECONDS = 1;
/** Growth below this time is noise. */
const LEAST_SECONDS = 0.1;
const MOST_TIMES_TABLE = 3;
const MOST_REPORT_MEGABYTES = 1;

const short = (number) => (number === undefined ? "" : `${Number(number.toPrecision(2))}`);
const growthOf = ({ time, base, isGrown }) => (isGrown && base.time?.best ? time?.best / base.time.best : 0);
const neededGrowth = ({ name, dimension }) => 10 ** (POWERS[name]?.[dimension] ?? 1);

function caseOf({ input, dimension, size, isGrown }) {
  return `${input}: ${isGrown ? `${dimension} ${short(size[dimension])}` : dimension}`;
}

function describeProgress({ progress, time, base }) {
  if (!progress) return base?.time?.stopped || (!base && time.stopped) ? "" : "no onProgress or signal";
  return base ? `longest silence ${short(time.silence)} s` : "";
}

/** Any error but a `CausalError`, and at the base size that too. */
export function failureOf({ unbuilt, time, report, base }) {
  return [unbuilt, time, report].map((own) => own?.failure ?? (!base && own?.refusal)).find(Boolean);
}

/** Each gap of one case, with the seconds that rank it. */
function gapsOf(row, limit) {
  const { time, report, unbuilt, forms = {} } = row;
  const gaps = [];
  const add = (weight, words) => gaps.push({ weight, words });
  const fault = failureOf(row);
  if (fault) add(Infinity, `failed: ${fault}`);
  if (unbuilt?.stopped) add(0, `not run: its input was stopped ${unbuilt.stopped}`);
  if (!time) return gaps;
  if (time.stopped) add(100 * limit, `stopped ${time.stopped}`);
  if (time.refusal && time.first > SLOW_SECONDS) add(time.first, `refused only after ${short(time.first)} s`);
  const excess = growthOf(row) / neededGrowth(row);
  if (excess > SLACK && time.best > LEAST_SECONDS)
    add(time.best * excess, `grew ${short(growthOf(row))}x, where the job grows ${neededGrowth(row)}x`);
  if (time.stopped || time.best > SLOW_SECONDS) add(time.best ?? 0, describeProgress(row));
  for (const [form, seconds] of Object.entries(forms)) {
    if (seconds > LEAST_SECONDS && seconds > MOST_TIMES_TABLE * time.best)
      add(seconds, `${short(seconds)} s as ${form}`);
  }
  if (report?.stopped) add(100 * limit, `its report was stopped ${report.stopped}`);
  if (report?.best > SLOW_SECONDS || report?.megabytes > MOST_REPORT_MEGABYTES)
    add(report.best, `its report takes ${short(report.best)} s and ${short(report.megabytes)} MB`);
  return gaps;
}

function printTable(title, header, rows) {
  if (rows.length === 0) return;
  console.log(`\n## ${title}\n`);
  for (const cells of [header, header.map(() => "---"), ...rows]) console.log(`| ${cells.join(" | ")} |`);
}

/** The rows of the table of gaps, worst first. */
export function listGaps(measured, limit) {
  return measured
    .map((row) => ({ row, own: gapsOf(row, limit) }))
    .filter(({ own }) => own.length > 0)
    .map(({ row, own }) => ({
      weight: Math.max(...own.map(({ weight }) => weight)),
      cells: [
        ...[row.label, caseOf(row), short(row.base?.time?.best), short(row.time?.best)],
        own.flatMap(({ words }) => words || []).join("; "),
      ],
    }))
    .sort((a, b) => b.weight - a.weight || 0)
    .map(({ cells }) => cells);
}

export function printFindings(measured, { limit, all }) {
  printTable("Gaps, worst first", ["Call", "Case", "Base, s", "Here, s", "Gap"], listGaps(measured, limit));
  printTable(
    "Refused",
    ["Call", "Case", "Message"],
    measured.flatMap((row) => {
      const refusal = row.time?.refusal ?? row.unbuilt?.refusal;
      return refusal ? [[row.label, caseOf(row), refusal.slice(0, 160)]] : [];
    }),
  );
  if (!all) return;
  printTable(
    "Every time, in seconds",
    ["Call", "Case", "First call", "Best", "Growth", "As columns", "As rows", "Report", "onProgress"],
    measured.map((row) => [
      ...[row.label, caseOf(row), row.base ? "" : short(row.time?.first), short(row.time?.best)],
      growthOf(row) ? `${short(growthOf(row))}x` : "",
      ...[row.forms?.columns, row.forms?.rows, row.report?.best].map(short),
      row.progress && !row.base ? "yes" : "",
    ]),
  );
}
