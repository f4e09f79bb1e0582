// Uses a report's page as a person would, and prints what was seen at each step as JSON.
// usage: page.cjs FILE
const { execSync } = require("node:child_process");
const { pathToFileURL } = require("node:url");
const { chromium } = require("@playwright/test");

async function main() {
  const executablePath = execSync("command -v chromium || command -v chromium-browser").toString().trim();
  const browser = await chromium.launch({ executablePath });
  const url = pathToFileURL(process.argv[2]).href;
  const seen = { others: [], errors: [] };
  const text = (page) => page.locator("body").innerText();

  const plain = await browser.newPage({ javaScriptEnabled: false });
  await plain.goto(url);
  seen.withoutScripts = await text(plain);
  seen.searchWithoutScripts = await plain.getByRole("searchbox").isVisible();

  const page = await browser.newPage({ viewport: { width: 360, height: 740 } });
  page.on("request", (request) => request.url() === url || seen.others.push(request.url()));
  page.on("pageerror", (error) => seen.errors.push(error.message));
  page.on("console", (message) => seen.errors.push(message.text()));
  await page.goto(url);
  seen.width = await page.evaluate("document.documentElement.scrollWidth");
  seen.title = await page.title();
  seen.atFirst = await text(page);

  await page.keyboard.press("Tab");
  await page.keyboard.type("CASE 29");
  seen.searched = await text(page);
  await page.getByRole("searchbox").fill("");
  seen.cleared = await text(page);
  await page.getByRole("checkbox", { name: "failed" }).press("Space");
  seen.filtered = await text(page);

  await browser.close();
  console.log(JSON.stringify(seen));
}

main();
