// The files, how each is written, and how they fit together.
import type { Session } from "../session.ts";
import type { Survey } from "../study/course.ts";
import {
  FIELDS,
  fieldOf,
  type Layout,
  type Question,
  SLOTS,
  type Slot,
  type Writing,
} from "../study/question.ts";
import { type Controls, count, type Option } from "./controls.ts";
import { h } from "./dom.ts";

const PURPOSES: Readonly<Record<Slot, string>> = {
  roster: "A row per student, with their results. A Moodle or Canvas gradebook serves.",
  log: "Optional. A row per event, such as Moodle's Logs report.",
  gradebook: "Optional. More marks: a row per mark, or a column per piece of work.",
};

const CLOCKS = {
  days: "Days of the course",
  seconds: "Seconds since 1970",
  milliseconds: "Milliseconds since 1970",
  serial: "A spreadsheet's date numbers",
};

const ENCODINGS: Option[] = [
  ["", "UTF-8"],
  ["windows-1252", "Western (Windows-1252)"],
  ["windows-1250", "Central European (Windows-1250)"],
  ["windows-1251", "Cyrillic (Windows-1251)"],
  ["windows-1253", "Greek (Windows-1253)"],
  ["windows-1254", "Turkish (Windows-1254)"],
  ["windows-1255", "Hebrew (Windows-1255)"],
  ["windows-1256", "Arabic (Windows-1256)"],
  ["utf-16le", "Unicode text (UTF-16)"],
  ["utf-16be", "UTF-16, big-endian"],
  ["macintosh", "Mac Roman"],
  ["shift_jis", "Japanese (Shift JIS)"],
  ["gb18030", "Chinese, simplified (GB18030)"],
  ["big5", "Chinese, traditional (Big5)"],
  ["euc-kr", "Korean (EUC-KR)"],
];

function showWriting(session: Session, controls: Controls, slot: Slot, name: string, writing: Writing) {
  type Key = Exclude<keyof Writing, "trustsNumbers">;
  const field = (key: keyof Writing, hint?: string) => ({ id: fieldOf(key, slot), label: FIELDS[key], hint });
  const reread = (key: keyof Writing) => (value: string | boolean) =>
    session.rereadFile(slot, { [key]: value });
  const menu = (key: Key, options: Option[]) => controls.menu(field(key), options, writing[key], reread(key));
  const text = (key: Key, hint: string) => controls.entry(field(key, hint), writing[key], reread(key));
  const asShown = ["", "As the file shows"] as const;
  return h(
    "details",
    {},
    h("summary", {}, `How the ${slot} is written`),
    /\.xls[xm]?$/i.test(name) ? text("sheet", "If the workbook has several") : menu("encoding", ENCODINGS),
    menu("decimal", [asShown, [".", "Point: 1,234.5"], [",", "Comma: 1.234,5"]]),
    menu("dateOrder", [
      asShown,
      ["dmy", "Day, month, year"],
      ["mdy", "Month, day, year"],
      ["ymd", "Year, month, day"],
    ]),
    text("missingValues", "Such as absent, EX or -99, with commas between"),
    controls.flag(
      field("trustsNumbers", "Those that look like a total, or a code such as 999"),
      writing.trustsNumbers,
      reread("trustsNumbers"),
    ),
    menu("percent", [asShown, ["points", "85% is 85"], ["fraction", "85% is 0.85"]]),
    text("dateLocale", "Of the names of months, such as pl or hr"),
    text("headerLine", "Counted from 1"),
    text("skipRows", 'Their numbers, or "none"'),
    slot === "log" &&
      menu("identifyBy", [
        ["", "Full name"],
        ["id", "User id"],
      ]),
  );
}

function showFile(session: Session, controls: Controls, slot: Slot) {
  const { files, refused } = session.state.desk;
  const [used, last] = [files[slot], refused[slot] ?? files[slot]];
  const status =
    used && `${used.file.name}: ${count(used.rows)} rows${used.format ? ` of a ${used.format}` : ""}`;
  const field = { id: slot, hint: status ? h("strong", {}, status) : PURPOSES[slot] };
  const load = (file?: File) => file && session.loadFile(slot, file);
  const onchange = ({ target }: { target: HTMLInputElement }) => {
    load(target.files?.[0]);
    // Lets the same file be picked again after it is edited.
    target.value = "";
  };
  const ondrop = ({ dataTransfer }: DragEvent) => void load(dataTransfer?.files[0]);
  const reason = refused[slot]?.reason;
  const isSettled = last && !session.isDemo() && !session.state.work.startsWith("Reading");
  const remove = () => {
    document.getElementById(slot)?.focus();
    session.removeFile(slot);
  };
  return h(
    "div",
    { class: "drop", id: `${slot}-drop`, ondrop },
    h("label", { for: slot }, FIELDS[slot]),
    controls.remarks(field),
    h("input", { ...controls.described(field), type: "file", accept: ".csv,.tsv,.txt,.xlsx", onchange }),
    reason && reason !== session.state.problem?.message && h("p", { class: "notice" }, `Not read. ${reason}`),
    used?.remarks.map((remark) => h("small", { class: "notice", key: "remark" }, remark)),
    isSettled &&
      controls.button(refused[slot] ? `Discard ${last.file.name}` : `Remove the ${slot}`, remove, {
        id: `remove-${slot}`,
      }),
    last && !session.isDemo() && showWriting(session, controls, slot, last.file.name, last.writing),
  );
}

function summarizeLayout({ layout, log, gradebook }: Survey): string {
  const { student, courses, logStudent, time, timeUnit, gradebookStudent, assessment, mark, markTime } =
    layout;
  const quoted = (names: readonly string[]) => names.map((name) => `“${name}”`).join(" and ");
  const clock = timeUnit && timeUnit !== "dates" ? `, in ${CLOCKS[timeUnit].toLowerCase()}` : "";
  return [
    student ? `Students are known by ${quoted([student])}` : "No column names the students",
    courses.length > 0 && ` within ${quoted(courses)}`,
    logStudent && logStudent !== student && `, which is ${quoted([logStudent])} in the log`,
    ". ",
    log && (time ? `Events are timed by ${quoted([time])}${clock}. ` : "The log has no times. "),
    layout.markColumn && `The log's ${quoted([layout.markColumn])} holds marks. `,
    gradebookStudent &&
      `The gradebook has a row per ${gradebook?.isLong ? "mark" : "student"}, by ${quoted([gradebookStudent])}`,
    assessment && mark && `, with ${quoted([assessment, mark, markTime].filter(Boolean))}`,
    gradebookStudent && ".",
    gradebook?.strangers && ` It has ${count(gradebook.strangers)} ids that are of no student studied.`,
  ]
    .filter(Boolean)
    .join("");
}

function showLayout(controls: Controls, survey: Survey, question: Question) {
  const { layout, log, gradebook } = survey;
  const menu = (id: Exclude<keyof Layout, "courses">, options: readonly Option[], hint?: string) =>
    controls.menu({ id, hint }, [["", "None"], ...options], layout[id], (value) =>
      Object.assign(question.layout, { [id]: value }),
    );
  return h(
    "details",
    { id: "layout" },
    h("summary", {}, summarizeLayout(survey), " ", h("span", { class: "link" }, "Change")),
    h(
      "div",
      { class: "fields" },
      menu("student", survey.rosterColumns),
      log && [
        menu("logStudent", log.columns),
        menu("time", log.columns),
        layout.time && layout.timeUnit !== "dates" && menu("timeUnit", Object.entries(CLOCKS)),
      ],
      gradebook && [
        menu("gradebookStudent", gradebook.columns),
        menu("gradebookMatch", survey.rosterColumns),
      ],
      gradebook?.isLong &&
        (["assessment", "mark", "markTime"] as const).map((id) => menu(id, gradebook.columns)),
    ),
    survey.courseColumns.length > 0 &&
      controls.ticks(
        { id: "courses", hint: "Only where the files hold several, and a student may be in more than one" },
        survey.courseColumns,
        layout.courses,
        (courses) => Object.assign(question.layout, { courses }),
      ),
  );
}

export function showFiles(session: Session, controls: Controls) {
  const { survey, question } = session.state.desk;
  const back = session.hasOwnWork() ? "Back to my own files" : "Close the simulated course";
  return h(
    "section",
    { id: "files" },
    h("h2", {}, "1. Files"),
    h(
      "div",
      { class: "fields" },
      SLOTS.map((slot) => showFile(session, controls, slot)),
    ),
    h(
      "button",
      { type: "button", id: "simulate", onclick: session.isDemo() ? session.showOwn : session.showDemo },
      session.isDemo() ? back : "Try a simulated course",
    ),
    survey && showLayout(controls, survey, question),
  );
}
