// Drives the playground in Chromium. It needs the build: npm run check:playground
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { after, test } from "node:test";
import { analyze, parseCsv, renderReport, simulateCourse, toCsv, toRows } from "@ilp/causal";
import { buildPlayground, serveFiles } from "../../examples/playground/server.mjs";
import { launchChromium, openPage } from "./browser.mjs";
import { simulateSubmissions } from "./twin.mjs";
import { makeWorkbook } from "./workbook.mjs";

const server = await serveFiles(buildPlayground());
const browser = await launchChromium();
after(async () => {
  await browser.close();
  server.close();
});

const COURSES = new URL("../../../shared/data/lms/", import.meta.url);

/** Each also checks that the page asks only for its own files, stores nothing, and logs no error or policy violation. */
function scenario(title, steps, { skip, ...options } = {}) {
  test(title, { skip }, async () => {
    const page = await openPage(browser, options);
    const faults = [];
    const own = ["", "style.css", "page.js", "worker.js"].map((name) => `GET ${server.url}${name}`);
    page.context().on("request", (request) => {
      const line = `${request.method()} ${request.url()}`;
      if (!own.includes(line) && !request.url().startsWith(`blob:${server.url}`)) faults.push(line);
    });
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    await page.goto(server.url);
    await steps(page);
    const stored = await page.evaluate(async () => [
      ...Object.keys({ ...localStorage, ...sessionStorage }),
      ...(await indexedDB.databases()),
      ...document.cookie,
    ]);
    await page.close();
    assert.deepEqual([...faults, ...stored], []);
  });
}

const settle = (page) => page.waitForSelector('#inputs[data-waiting="0"]');
const problems = (page) => page.locator("#inputs .problem, #message:not(:empty)").allTextContents();
const focused = (page) => page.evaluate(() => document.activeElement.id);
const rowOf = (page, name) => page.getByRole("group", { name, exact: true });
const withoutFigures = (html) => html.replace(/<svg.*?<\/svg>/gs, "");

async function upload(page, slot, content, name = `${slot}.csv`) {
  await page.setInputFiles(`#${slot}`, { name, mimeType: "text/csv", buffer: Buffer.from(content) });
  await settle(page);
}

/** Returns the problems that the page then shows. */
async function press(page, button) {
  await page.click(button);
  await settle(page);
  return problems(page);
}

async function saveReport(page) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
  return withoutFigures(readFileSync(await download.path(), "utf8"));
}

/** As a teacher would, by the labels of the page, and with no formula. */
async function studyPassing(page, { roster, log }) {
  await upload(page, "roster", roster);
  await upload(page, "log", log);
  assert.match(await page.textContent("#layout summary"), /“student”.*“time”, in days of the course/);
  await page.getByLabel("Who left").selectOption("unregistered");
  await page.getByLabel("Outcome", { exact: true }).selectOption("result");
  assert.equal(await page.locator("#passing :checked").count(), 0);
  assert.deepEqual(await press(page, "#analyze"), ["Tick the results that count as passing."]);
  assert.equal(await focused(page), "passing");
  for (const name of [/^Pass/, /^Distinction/]) await page.getByRole("checkbox", { name }).check();
  await page.getByLabel("Cutoff").fill("100");
  await rowOf(page, "gender").getByRole("checkbox").check();
  await rowOf(page, "credits")
    .getByRole("checkbox")
    .click({ modifiers: ["Shift"] });
  await page.getByRole("button", { name: "Set", exact: true }).click();
  assert.deepEqual(await press(page, "#analyze"), []);
  assert.equal(await focused(page), "results-title");

  const students = parseCsv(roster);
  const outcome = 'oneOf(result, "Distinction", "Pass")';
  const study = analyze(students, {
    outcome,
    labels: { [outcome]: "passing" },
    background: students.names.slice(1, students.names.indexOf("credits") + 1),
    left: "unregistered",
    events: parseCsv(log),
    timeUnit: "days",
    cutoff: 100,
  });
  assert.ok(study.passFail);
  // Notes are reworded for the page, so the figures in the reports are compared.
  const figuresIn = (html) => html.match(/\d+(?:\.\d+)?/g);
  assert.deepEqual(figuresIn(await saveReport(page)), figuresIn(withoutFigures(renderReport(study))));
  assert.match(await page.locator("#report article").textContent(), /passing/);
}

scenario(
  "oulad-ddd goes to a pass/fail report",
  (page) => {
    const [roster, log] = ["students", "events"].map((part) =>
      readFileSync(new URL(`oulad-ddd-${part}.csv`, COURSES), "utf8"),
    );
    return studyPassing(page, { roster, log });
  },
  { skip: !existsSync(COURSES) && "needs ../shared" },
);

scenario(
  "so does its simulated twin, on a phone, and the slider gives only chances",
  async (page) => {
    await studyPassing(page, simulateSubmissions());
    for (const key of ["Home", "End"]) {
      await page.locator("#slider").press(key);
      assert.match(
        await page.textContent("#counterfactual"),
        /passing (?:was|would have been) (?:over |under )?\d\d?%/,
      );
    }
    await page.evaluate(() => {
      for (const details of document.querySelectorAll("details")) details.open = true;
    });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
    const unlabeled = await page.$$eval("input, select, textarea", (all) =>
      all.filter(({ labels }) => labels.length === 0).map(({ id }) => id),
    );
    assert.deepEqual(unlabeled, []);
    await page.emulateMedia({ media: "print" });
    assert.deepEqual(
      [await page.isVisible("#inputs"), await page.isVisible("#report article")],
      [false, true],
    );
  },
  { viewport: { width: 360, height: 740 } },
);

scenario(
  "the simulated course gives Node's report, which outlasts Cancel and a mistake, and stays apart",
  async (page) => {
    await press(page, "#simulate");
    assert.deepEqual(await press(page, "#analyze"), []);
    const course = simulateCourse({ seed: 1 });
    const expected = withoutFigures(renderReport(analyze(course.students, course.options)));
    assert.equal(await saveReport(page), expected);

    // Clicking from inside the page, at the first step, cannot lose a race with the end of the run.
    await page.evaluate(() => {
      const bar = document.getElementById("progress");
      const observer = new MutationObserver(() => {
        if (!bar.hasAttribute("value")) return;
        observer.disconnect();
        document.getElementById("cancel").click();
      });
      observer.observe(bar, { attributes: true });
    });
    assert.deepEqual(await press(page, "#analyze"), ["Canceled."]);
    assert.equal(await page.isVisible("#stale"), false);
    await page.click("#analyst summary");
    await page.fill("#tiers", "gpa, age, program\nactiveDayz\nexam");
    assert.match((await press(page, "#analyze")).join(), /activeDayz.*activeDays/);
    assert.equal(await focused(page), "tiers");
    assert.ok(await page.isVisible("#stale"));
    assert.equal(await saveReport(page), expected);

    await upload(page, "roster", toCsv(course.students));
    await page.selectOption("#outcome", "exam");
    assert.deepEqual([await page.inputValue("#goal"), await page.inputValue("#tiers")], ["", ""]);
    assert.equal(await page.locator("#remove-log, #cutoff, #results >> visible=true").count(), 0);
  },
);

scenario(
  "a roster in Windows-1252, a workbook and a dropped gradebook are read, and a wrong file loses nothing",
  async (page) => {
    const { students, events, assessments } = simulateCourse({ scenario: "plain", students: 60 });
    const name = "<i>Mérite</i>";
    const rows = toRows(students).map(({ student, gpa, exam }) => `${student},${gpa},2024-02-31,${exam}`);
    const roster = Buffer.from([`student,${name},born,exam`, ...rows].join("\n"), "latin1");
    await upload(page, "roster", roster);
    assert.equal(await focused(page), "encoding-roster");
    await page.selectOption("#encoding-roster", "windows-1252");
    await rowOf(page, name).getByLabel("Role").selectOption("background");
    await upload(page, "roster", 'a,b\n1,"2\n', "broken.csv");
    assert.match((await problems(page)).join(), /quote/i);
    assert.equal(await rowOf(page, name).getByLabel("Role").inputValue(), "background");

    const log = toRows(events).map(({ student, time, type }) => [student, new Date(time), type]);
    await upload(page, "log", makeWorkbook({ Log: [["user", "when", "type"], ...log] }), "log.xlsx");
    assert.equal(await page.textContent("#log-hint"), `log.xlsx: ${events.rows.toLocaleString("en")} rows`);
    const dataTransfer = await page.evaluateHandle((text) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], "marks.csv"));
      return transfer;
    }, toCsv(assessments));
    await page.dispatchEvent("#gradebook-drop", "drop", { dataTransfer });
    await settle(page);
    assert.equal(await page.getByText("Dated by the gradebook").count(), 6);

    await page.selectOption("#outcome", "exam");
    await page.getByLabel("Higher, as for a mark").press("Space");
    await page.locator("#outcome-label").pressSequentially("the final");
    assert.deepEqual(await press(page, "#analyze"), []);
    const report = await page.locator("#report article").textContent();
    assert.ok(report.includes(name) && report.includes("the final"));
    assert.equal(await page.locator("i").count(), 0);
  },
);
