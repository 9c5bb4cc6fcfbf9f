import { CausalError } from "../core/error.ts";
import { lookUp } from "../core/names.ts";
import { isRecord } from "../core/options.ts";
import { quote } from "../core/wording.ts";
import { parseIsoTime } from "../table/time.ts";

/** What is kept of one xAPI statement. */
export interface Statement {
  readonly id: string | undefined;
  /** Undefined for a group with no id of its own. */
  readonly student: string | undefined;
  /** The system that an account name belongs to. */
  readonly homePage: string | undefined;
  readonly time: string;
  readonly instant: number;
  /** The last part of the verb's IRI, such as "answered". */
  readonly type: string;
  readonly item: string | undefined;
  readonly skill: string[];
  readonly correct: number | null;
  readonly score: number | null;
  readonly duration: number | null;
}

function valueAt(value: unknown, ...path: string[]): unknown {
  return path.reduce((part, key) => (isRecord(part) ? lookUp(part, key) : undefined), value);
}

function textOf(value: unknown): string | undefined {
  return (typeof value === "string" && value.trim() !== "") || typeof value === "number"
    ? String(value)
    : undefined;
}

/** Some tools write numbers as text. */
function numberOf(value: unknown): number | undefined {
  const number = Number(textOf(value));
  return Number.isFinite(number) ? number : undefined;
}

function refuse(position: number, problem: string): never {
  throw new CausalError(
    "malformed-data",
    `Statement ${position + 1} ${problem}. Correct it, or leave it out.`,
  );
}

const DURATION =
  /^P(?=.*\d)(?:0Y)?(?:0M)?(?:([\d.]+)W)?(?:([\d.]+)D)?(?:T(?:([\d.]+)H)?(?:([\d.]+)M)?(?:([\d.]+)S)?)?$/;

/** Seconds in an ISO 8601 duration, such as PT1M30.5S. */
function readDuration(value: unknown, position: number): number | null {
  if (value === undefined || value === null) return null;
  const match = DURATION.exec(textOf(value) ?? "");
  const units = [604_800, 86_400, 3600, 60, 1];
  const seconds = match
    ? units.reduce((sum, unit, i) => sum + unit * Number(match[i + 1] ?? 0), 0)
    : Number.NaN;
  return Number.isFinite(seconds)
    ? seconds
    : refuse(position, `has the duration ${quote(value)}, not one such as "PT1M30S"`);
}

/** The scaled score, or else the raw one as a share of its range. */
function readScore(score: unknown): number | null {
  const [scaled, raw, min = 0, max] = ["scaled", "raw", "min", "max"].map((key) =>
    numberOf(valueAt(score, key)),
  );
  return (
    scaled ??
    (raw !== undefined && max !== undefined && max > min ? numberOf((raw - min) / (max - min)) : null) ??
    null
  );
}

/** `source` is a kind of context activity, or else the IRI of an extension. */
function readSkills(statement: unknown, source: string): string[] {
  const found =
    valueAt(statement, "context", "contextActivities", source) ??
    valueAt(statement, "context", "extensions", source) ??
    valueAt(statement, "object", "definition", "extensions", source) ??
    valueAt(statement, "result", "extensions", source);
  return [found].flat().flatMap((entry) => textOf(isRecord(entry) ? entry.id : entry) ?? []);
}

export function readStatement(statement: unknown, position: number, skillSource: string): Statement {
  const text = (...path: string[]) => textOf(valueAt(statement, ...path));
  const verb = text("verb", "id");
  if (verb === undefined || !isRecord(valueAt(statement, "actor")))
    refuse(position, "lacks an actor or a verb with an id");
  const time = text("timestamp") ?? text("stored") ?? refuse(position, "has no timestamp");
  const stated = valueAt(statement, "result", "success");
  const success = ["false", "true"].indexOf(typeof stated === "object" ? "" : String(stated).toLowerCase());
  const score = readScore(valueAt(statement, "result", "score"));
  const type = verb.split(/[/#]/).findLast((part) => part !== "") ?? verb;
  const fromScore = type === "answered" && score !== null ? Number(score >= 1) : null;
  const email = text("actor", "mbox")?.replace(/^mailto:/i, "");
  return {
    id: text("id")?.toLowerCase(),
    student:
      text("actor", "account", "name") ?? email ?? text("actor", "mbox_sha1sum") ?? text("actor", "openid"),
    homePage: text("actor", "account", "homePage")?.replace(/\/$/, ""),
    time,
    instant:
      parseIsoTime(time)?.value ?? refuse(position, `has the timestamp ${quote(time)}, which is no ISO time`),
    type,
    item: text("object", "id"),
    skill: readSkills(statement, skillSource),
    correct: success >= 0 ? success : fromScore,
    score,
    duration: readDuration(valueAt(statement, "result", "duration"), position),
  };
}
