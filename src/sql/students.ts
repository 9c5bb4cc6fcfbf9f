import { isAggregate } from "../formula/inspect.ts";
import { printFormula } from "../formula/print.ts";
import type { Checked, CheckedCall, CheckedColumn } from "../formula/tree.ts";
import { compileAggregate } from "./aggregates.ts";
import { castDouble, finite, unless } from "./cells.ts";
import type { SqlColumn } from "./check.ts";
import {
  columnOf,
  ID,
  NUMBER,
  NUMBERED_ROSTER,
  periodOf,
  readCell,
  type SqlLog,
  STUDENT,
  weekOf,
  wholeWeeks,
} from "./log.ts";
import { compile, compileAs, type Scope } from "./operators.ts";
import { Scan, type ScanKind, scanName } from "./scan.ts";
import { defineTable, PREFIX, Stage } from "./stage.ts";

const WEEKS = `${PREFIX}weeks`;

function eventColumnsOf(node: Checked): CheckedColumn[] {
  if (node.node === "call") return node.args.flatMap(eventColumnsOf);
  return node.node === "column" && node.source === "events" ? [node] : [];
}

function requireSpread(stage: Stage, node: CheckedCall, value: string, result: string): string {
  const [least, greatest] = ["min", "max"].map((extreme) => stage.window(`${extreme}(${value}) OVER ()`));
  const message = `${printFormula(node)} needs values that vary. Leave it out.`;
  return unless(stage.dialect, `${least} IS NULL OR ${least} = ${greatest}`, message, result);
}

function standardize(stage: Stage, node: CheckedCall, value: string, settings: readonly string[]): string {
  if (settings.length > 0) return finite(stage, `(${value} - ${settings[0]}) / ${settings[1]}`);
  const [center, spread] = ["avg", "stddev_samp"].map((moment) =>
    stage.window(`${moment}(${value}) OVER ()`),
  );
  return requireSpread(stage, node, value, `(${value} - ${center}) / NULLIF(${spread}, 0)`);
}

/**
 * A value lies above the p-quantile when over p (n - 1) values lie below it. The greatest is always in the top bin,
 * and ranking the bins closes up the empty ones.
 */
function bin(stage: Stage, node: CheckedCall, value: string, bins: string): string {
  const { dialect } = stage;
  const rank = stage.window(`rank() OVER (ORDER BY ${value} ASC NULLS LAST)`);
  const count = stage.window(`count(${value}) OVER ()`);
  const greatest = stage.window(`max(${value}) OVER ()`);
  const below = `greatest(1, ceil((${rank} - 1) * ${bins} / NULLIF(${count} - 1, 0)))`;
  const spaced = stage.bind(
    `CASE WHEN ${value} = ${greatest} THEN ${bins} WHEN ${value} < ${greatest} THEN ${below} END`,
  );
  const closed = castDouble(dialect, stage.window(`dense_rank() OVER (ORDER BY ${spaced} ASC NULLS LAST)`));
  return requireSpread(stage, node, value, `CASE WHEN ${value} IS NOT NULL THEN ${closed} END`);
}

/** The rows of the result, one per student or per student and week, joined to the scans that their formulas need. */
export class Students {
  readonly stage: Stage;
  readonly id: string;
  readonly week: string | undefined;
  private readonly log: SqlLog;
  private readonly scans = new Map<string, Scan>();

  constructor(log: SqlLog) {
    this.log = log;
    this.stage = new Stage(log.dialect, "students");
    this.id = this.stage.read(ID);
    this.week = log.byWeek ? this.stage.read(castDouble(log.dialect, `${WEEKS}.${PREFIX}week`)) : undefined;
  }

  /** A formula's value, in the type that users get. */
  compile(formula: Checked, isOutcome: boolean): string {
    const sql = compile(this.scope(formula, { isOutcome, isReceived: false }), formula);
    return formula.type === "time" ? this.log.dialect.toTimestamp(sql) : sql;
  }

  render(): string[] {
    const { log } = this;
    const isStudent = (table: string) => `${table}.${PREFIX}number = ${NUMBER}`;
    const scans = [...this.scans.values()];
    const joins = scans.map(({ name }) => {
      const isWeek = log.byWeek ? ` AND ${name}.${PREFIX}week = ${WEEKS}.${PREFIX}week` : "";
      return `\n  LEFT JOIN ${name} ON ${isStudent(name)}${isWeek}`;
    });
    const scanned = scans.map((scan) => scan.render());
    const weeks = log.byWeek ? ` JOIN ${WEEKS} ON ${isStudent(WEEKS)}` : "";
    return [
      ...(log.byWeek ? this.renderWeeks() : []),
      ...scanned.flat(),
      ...this.stage.render(
        NUMBERED_ROSTER + weeks + joins.join(""),
        Math.max(0, ...scanned.map((tables) => tables.length)),
      ),
    ];
  }

  private renderWeeks(): string[] {
    const { log } = this;
    const spans = new Stage(log.dialect, "spans");
    const number = spans.read(NUMBER);
    const series = log.dialect.series(wholeWeeks(spans, periodOf(log, spans, false)));
    return [
      ...spans.render(NUMBERED_ROSTER),
      defineTable(
        WEEKS,
        `SELECT ${number} AS ${PREFIX}number, ${series} AS ${PREFIX}week FROM ${spans.name}`,
      ),
    ];
  }

  private scope(formula: Checked, kind: ScanKind): Scope {
    const { log, stage } = this;
    const scope: Scope = {
      stage,
      zone: log.zone,
      compileSpecial: (node) => {
        if (node.node === "column") return this.column(node);
        if (isAggregate(node)) return this.aggregate(node, formula, kind);
        if (node.name === "received")
          return compile(this.scope(formula, { ...kind, isReceived: true }), node.args[0]);
        const [operand, ...settings] = node.args.map((arg) => compileAs(scope, arg, "number"));
        const value = stage.bind(operand);
        return node.name === "bin"
          ? bin(stage, node, value, settings[0])
          : standardize(stage, node, value, settings);
      },
    };
    return scope;
  }

  private column({ name, type, isUntyped }: SqlColumn): string {
    const { log } = this;
    if (this.week !== undefined && name === "week") return this.week;
    return readCell(log, this.stage, columnOf(log, STUDENT, name), name, isUntyped ? undefined : type);
  }

  private aggregate(node: CheckedCall, formula: Checked, kind: ScanKind): string {
    const { log, stage, week } = this;
    const scan = this.scans.get(scanName(kind)) ?? new Scan(log, kind);
    this.scans.set(scanName(kind), scan);
    const whole = periodOf(log, stage, kind.isOutcome);
    const ties = [...new Set(eventColumnsOf(formula).map((column) => scan.column(column)))];
    return compileAggregate(node, {
      scan,
      students: stage,
      ties,
      period: week === undefined ? whole : weekOf(stage, whole, week),
    });
  }
}
