// For scripts/bench: how long two pages take from the request to a drawn frame, as a row of its table.
// usage: bench-page.cjs LARGE SMALL
const { execSync } = require("node:child_process");
const { pathToFileURL } = require("node:url");
const { chromium } = require("@playwright/test");

const ROUNDS = 3;
const DRAWN = "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))";

async function open(browser, file) {
  const page = await browser.newPage();
  await page.goto(pathToFileURL(file).href);
  const time = await page.evaluate(DRAWN);
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable");
  const { metrics } = await session.send("Performance.getMetrics");
  if (!(await page.getByRole("searchbox").isVisible())) throw new Error(`${file} is not ready`);
  await page.close();
  return { time, processor: 1000 * metrics.find(({ name }) => name === "ProcessTime").value };
}

async function main() {
  const executablePath = execSync("command -v chromium || command -v chromium-browser").toString().trim();
  const browser = await chromium.launch({ executablePath });
  const [large, small] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    large.push(await open(browser, process.argv[2]));
    small.push(await open(browser, process.argv[3]));
  }
  await browser.close();
  const least = (rounds, key) => Math.min(...rounds.map((round) => round[key]));
  const [ours, peer] = [least(large, "time"), least(small, "time")];
  const times = `${ours.toFixed(1)} ms (processor: ${least(large, "processor").toFixed(0)} ms)`;
  console.log(`| page | ${times} | | a page of 4 tests | ${peer.toFixed(1)} ms | ${(ours / peer).toFixed(2)} |`);
}

main();
