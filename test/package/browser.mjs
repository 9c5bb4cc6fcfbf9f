import { execSync } from "node:child_process";
import { chromium } from "playwright-core";

/** Starts the Chromium that the CHROMIUM variable names, or else the one on the PATH. */
export function launchChromium() {
  const executablePath = process.env.CHROMIUM ?? execSync("command -v chromium", { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** A page that waits as long as a loaded machine may need. */
export async function openPage(browser, options) {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(300_000);
  return page;
}
