// Drives the playground in Chromium. It needs the build: npm run check:playground
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import {
  analyze,
  column,
  constructVariables,
  renderReport,
  simulateCourse,
  toCsv,
  toRows,
} from "@ilp/causal";
import { buildPlayground, serveFiles } from "../../examples/playground/server.mjs";
import { launchChromium, openPage } from "./browser.mjs";
import { makeWorkbook } from "./workbook.mjs";

const server = await serveFiles(buildPlayground());
const browser = await launchChromium();
after(async () => {
  await browser.close();
  server.close();
});

const course = simulateCourse({ seed: 1 });
const csvFile = (name, text) => ({ name, mimeType: "text/csv", buffer: Buffer.from(text) });

/** Every scenario also checks that the page asks only for its own files, and logs no error or policy violation. */
function scenario(title, steps, options) {
  test(title, async () => {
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
    await page.close();
    assert.deepEqual(faults, []);
  });
}

async function loadSimulatedCourse(page) {
  await page.click("#simulate");
  await page.waitForSelector("#question");
}

/** Returns the message, which is empty on success. */
async function runAnalysis(page) {
  await page.click("#analyze");
  await page.waitForSelector("#results:not([hidden]), #message:not(:empty)");
  return page.textContent("#message");
}

scenario("the simulated course gives Node's report, and the slider follows the effect", async (page) => {
  await loadSimulatedCourse(page);
  assert.equal(await runAnalysis(page), "");
  const study = analyze(course.students, course.options);
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
  const withoutFigures = (html) => html.replace(/<svg.*?<\/svg>/gs, "");
  assert.equal(
    withoutFigures(readFileSync(await download.path(), "utf8")),
    withoutFigures(renderReport(study)),
  );
  await page.frameLocator("#report").locator("svg").first().waitFor();

  assert.deepEqual(await page.locator("#behavior option").allTextContents(), ["activeDays", "wordsPerPost"]);
  const { events, variables, start, cutoff } = course.options;
  const table = constructVariables(events, { roster: course.students, variables, start, cutoff });
  const [days, exam] = ["activeDays", "exam"].map((name) => column(table, name)[4]);
  await page.selectOption("#student", { index: 4 });
  await page.fill("#slider", String(days + 5));
  const { estimate } = study.effects.find(({ variable }) => variable === "activeDays");
  const expected = Number((exam + 5 * estimate).toPrecision(3));
  assert.match(await page.textContent("#counterfactual"), new RegExp(`exam would have been ${expected} `));
});

scenario("a picked roster and a dropped log are analyzed with the standard behaviors", async (page) => {
  const name = "<i>gpa</i>";
  await page.setInputFiles("#roster", csvFile("roster.csv", toCsv(course.students).replace("gpa", name)));
  await page.waitForSelector("#question");
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "log.csv"));
    return transfer;
  }, toCsv(course.events));
  await page.dispatchEvent("#log-drop", "drop", { dataTransfer });
  await page.waitForSelector("#log-fields");
  await page.fill("[name=outcome]", "exam");
  await page.getByTitle(name).selectOption("background");
  assert.equal(await runAnalysis(page), "");
  assert.ok((await page.locator("#behavior option").allTextContents()).includes("activeDays"));
  assert.ok((await page.frameLocator("#report").locator("body").textContent()).includes(name));
  assert.equal(await page.locator("i").count(), 0);
});

scenario(
  "a large workbook is read, as is a roster in Windows-1252 with a bad column that is not used",
  async (page) => {
    const { students, events } = simulateCourse({ students: 150 });
    const rows = toRows(students).map(({ student, gpa, exam }) => `${student},${gpa},2024-02-31,${exam}`);
    const roster = csvFile(
      "roster.csv",
      Buffer.from(["student,Mérite,born,exam", ...rows].join("\n"), "latin1"),
    );
    await page.setInputFiles("#roster", roster);
    assert.match(await page.textContent("#message:not(:empty)"), /not utf-8/);
    await page.fill("#encoding", "windows-1252");
    await page.setInputFiles("#roster", roster);
    await page.waitForSelector("#question");
    const log = toRows(events).map(({ student, time, type }) => [student, new Date(time), type]);
    const buffer = makeWorkbook({ Log: [["student", "time", "type"], ...log] });
    await page.setInputFiles("#log", { name: "log.xlsx", mimeType: "application/zip", buffer });
    await page.waitForSelector("#remove-log:not([hidden]), #message:not(:empty)");
    assert.equal(await page.textContent("#log-status"), `log.xlsx: ${events.rows.toLocaleString("en")} rows`);
    await page.fill("[name=outcome]", "exam");
    await page.getByTitle("Mérite").selectOption("background");
    assert.equal(await runAnalysis(page), "");
  },
);

scenario("a roster alone serves, with a pass/fail formula as the outcome", async (page) => {
  const { events, variables } = course.options;
  const roster = constructVariables(events, { roster: course.students, variables });
  await page.setInputFiles("#roster", csvFile("roster.csv", toCsv(roster)));
  await page.fill("[name=outcome]", `exam >= ${course.options.goal}`);
  await page.getByTitle("gpa").selectOption("background");
  await page.getByTitle("activeDays").selectOption("behavior");
  assert.equal(await runAnalysis(page), "");
  await page.locator("#slider").press("End");
  assert.match(await page.textContent("#counterfactual"), /chance of passing .* by \+\d/);
});

scenario("mistakes in files, formulas and tiers are explained", async (page) => {
  await page.setInputFiles("#roster", csvFile("broken.csv", 'a,b\n1,"2\n'));
  assert.match(await page.textContent("#message:not(:empty)"), /quote/i);
  await loadSimulatedCourse(page);
  await page.fill("[name=tiers]", "gpa, age, program\nactiveDayz\nexam");
  assert.match(await runAnalysis(page), /activeDayz.*activeDays/);
  await page.fill("[name=variables]", 'count(type == "post")');
  assert.match(await runAnalysis(page), /name = formula/);
  await page.fill("[name=variables]", 'posts = count(typ == "post")');
  assert.match(await runAnalysis(page), /"typ".*"type"/);
});

scenario("cancel ends a run that shows progress, and the next run works", async (page) => {
  await loadSimulatedCourse(page);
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
  assert.equal(await runAnalysis(page), "Canceled.");
  assert.equal(await page.isVisible("#working, #results >> visible=true"), false);
  assert.equal(await runAnalysis(page), "");
});

scenario(
  "nothing spills over a phone's width",
  async (page) => {
    await loadSimulatedCourse(page);
    assert.equal(await runAnalysis(page), "");
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  },
  { viewport: { width: 360, height: 740 } },
);
