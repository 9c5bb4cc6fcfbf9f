// What the page asks of its worker. Files are read once, and kept for as long as the page goes on naming them.
import { analyze, display, type Progress, renderReport, type Study } from "@ilp/causal";
import type { InputFile } from "../../support/files.ts";
import { assembleCourse } from "./course.ts";
import { createDemo } from "./demo.ts";
import { atField, reword } from "./explain.ts";
import type { Tables } from "./layout.ts";
import { findQuotedField, prepareCall } from "./options.ts";
import { type Question, SLOTS, type Slot, type Writing } from "./question.ts";
import { readSheet, type Sheet } from "./read.ts";
import { prepareWhatIf } from "./what-if.ts";

export interface Upload {
  /** New for each file, and for each way to read it. */
  readonly id: number;
  readonly file: File;
  readonly writing: Writing;
}

export type Uploads = Partial<Record<Slot, Upload>>;
export type Jobs = ReturnType<typeof createJobs>;

interface Input {
  readonly uploads: Uploads;
  readonly question: Question;
}

export function createJobs(open: (file: File) => InputFile, onProgress?: (progress: Progress) => void) {
  const sheets = new Map<number, Sheet>();

  async function read(slot: Slot, { id, file, writing }: Upload): Promise<Sheet> {
    const sheet = sheets.get(id) ?? (await readSheet(slot, open(file), writing));
    sheets.set(id, sheet);
    return sheet;
  }

  async function assemble({ uploads, question }: Input) {
    const tables: Partial<Record<Slot, Sheet["table"]>> = {};
    for (const id of sheets.keys()) if (SLOTS.every((slot) => uploads[slot]?.id !== id)) sheets.delete(id);
    for (const slot of SLOTS) if (uploads[slot]) tables[slot] = (await read(slot, uploads[slot])).table;
    return assembleCourse(tables as Tables, question);
  }

  return {
    demo: async (_: null) => createDemo(),

    async read({ slot, upload }: { slot: Slot; upload: Upload }) {
      const { table, format, remarks } = await read(slot, upload);
      return { rows: table.rows, format, remarks };
    },

    survey: async (input: Input) => (await assemble(input)).survey,

    async analyze(input: Input) {
      const course = await assemble(input);
      const call = prepareCall(course, input.question);
      const found = atField(
        (message) => findQuotedField(message, course, input.question),
        () => analyze(call.students, { ...call.options, onProgress }),
      );
      const notes = found.notes.map((note) => ({ ...note, message: reword(note.message).message }));
      const study: Study = { ...found, notes };
      // The study never saw the students of other courses, so its report cannot say which course it is of.
      const options = {
        individuals: input.question.individuals === true,
        preface: call.preface.join(" ") || undefined,
      };
      return {
        study,
        page: renderReport(study, options),
        article: display(study, options).html,
        whatIf: prepareWhatIf(call, study),
      };
    },
  };
}
