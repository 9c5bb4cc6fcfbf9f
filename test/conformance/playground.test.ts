import { expect, it, vi } from "vitest";
import { openPlayground } from "../playground/teacher.ts";
import { describeShared, readShared } from "../support/shared.ts";

vi.mock("@ilp/causal", () => import("../../src/index.ts"));

async function open(course: string) {
  const page = openPlayground();
  await page.load({
    roster: readShared(`data/lms/${course}-students.csv`),
    log: readShared(`data/lms/${course}-events.csv`),
  });
  return page;
}

describeShared("the playground on real files", 3, () => {
  it("finds in the files of nine courses the study of one", async () => {
    const pages = [await open("oulad-ddd"), await open("oulad-terms")];
    await pages[1].filter("module", { values: ["DDD"] });
    await pages[1].filter("term", { values: ["2013J"] });
    const studies = [];
    for (const page of pages) {
      await page.answer({ outcome: "result", left: "unregistered", cutoff: "100" });
      page.choose("result", { passing: ["Pass", "Distinction"] });
      page.setRoles(["gender", "education"], "background");
      const { rows, rosterRows, effects } = await page.study();
      studies.push([rows, rosterRows, effects.map(({ estimate }) => estimate.toPrecision(8))]);
    }
    expect(studies[0][1]).toBe(1938);
    expect(studies[1]).toEqual(studies[0]);
  });

  it("needs only the outcome of a Moodle course", async () => {
    const page = await open("moodle-programming");
    await page.answer({ outcome: "exam" });
    page.choose("exam", { better: "higher" });
    expect((await page.study()).rows).toBe(113);
  });

  it("takes a Canvas gradebook as the roster", async () => {
    const page = openPlayground();
    await page.load({ roster: readShared("faults/files/canvas-gradebook.csv") });
    expect(page.state.desk.files.roster).toMatchObject({ rows: 20, format: "Canvas gradebook" });
  });
});
