// The probe for Vitest 3 and later. It overhears what the main process tells its reporters, and
// puts nothing into the processes that run tests.
"use strict";

const { readFileSync, readdirSync, realpathSync } = require("fs");
const { dirname } = require("path");
const { pathToFileURL } = require("url");

/** @typedef {typeof import("../../probe/javascript/recorder.cjs")} Recorder */

/**
 * @param {Recorder} recorder
 * @param {any} testModule
 * @param {boolean} countsExpectedFailures
 * @param {(titles: string[]) => boolean} mayBeLeftOut
 */
function recordFile(recorder, testModule, countsExpectedFailures, mayBeLeftOut) {
  const { name: path, filepath: file, projectName, tasks } = testModule.task;
  const hasFailed = testModule.state() === "failed";
  if (hasFailed && tasks.length === 0) return recorder.add("unloaded", path);
  recorder.add("loaded", file);
  if (hasFailed) recorder.add("failure", `that ${path} failed`);
  for (const test of testModule.children.allTests()) {
    const { state, note, errors } = test.result();
    if (state === "pending") {
      recorder.add("cut-short", {});
      continue;
    }
    const suites = [];
    for (let suite = test.parent; suite.type === "suite"; suite = suite.parent) {
      suites.unshift(suite.name);
    }
    let status = state;
    if (state === "passed" && test.options.fails && countsExpectedFailures) status = "xfailed";
    else if (state === "passed" && test.diagnostic()?.retryCount > 0) status = "flaky";
    let why = state === "failed" ? errors?.[0]?.message : note;
    if (state === "skipped" && mayBeLeftOut([...suites, test.name])) why = why || "left out by a filter";
    recorder.add("result", {
      title: (projectName ? `|${projectName}| ` : "") + [path, ...suites, test.name].join(" > "),
      path,
      file,
      suites,
      name: test.name,
      line: test.location?.line,
      status,
      detail: test.options.mode === "todo" ? "todo" : recorder.firstLine(why),
    });
  }
}

/**
 * @param {Recorder} recorder
 * @param {any} prototype
 * @param {boolean} countsExpectedFailures
 */
function overhear(recorder, prototype, countsExpectedFailures) {
  const { report } = prototype;
  /** @type {unknown} */
  let followed;
  /** @type {(titles: string[]) => boolean} */
  let mayBeLeftOut = () => false;
  /** @type {(vitest: any, event: string, subjects: any[], errors: unknown[]) => void} */
  const take = (vitest, event, subjects, errors) => {
    if (event === "onTestRunStart" && vitest.mode === "test" && recorder.start("vitest", 1)) {
      followed = vitest;
      const { testNamePattern, tagsFilter } = vitest.config;
      const hasOtherFilter = tagsFilter?.length > 0 || subjects.some((file) => file.testLines?.length);
      if (testNamePattern || hasOtherFilter) recorder.add("selection", "filter");
      mayBeLeftOut = (titles) =>
        hasOtherFilter || (Boolean(testNamePattern) && titles.join(" ").search(testNamePattern) < 0);
    } else if (event === "onTestRunEnd" && vitest === followed) {
      followed = undefined;
      subjects.forEach((file) => recordFile(recorder, file, countsExpectedFailures, mayBeLeftOut));
      if (errors.length > 0) recorder.add("failure", "an unhandled error");
      recorder.end();
    }
  };
  /** @param {[string, any[], unknown[]]} parameters */
  prototype.report = function (...parameters) {
    recorder.guard(() => take(this, ...parameters));
    return report.apply(this, parameters);
  };
}

/** @param {Recorder} recorder */
exports.onCommand = (recorder) => {
  const folder = dirname(realpathSync(process.argv[1]));
  const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  if (name !== "vitest") return;
  recorder.hide();
  if (parseFloat(version) < 3) return;
  const chunk = readdirSync(`${folder}/dist/chunks`).find((file) => /^cli-api\..*js$/.test(file));
  const attach = async () => {
    const exported = await import(pathToFileURL(`${folder}/dist/chunks/${chunk}`).href);
    const vitest = Object.values(exported).find((value) => value?.name === "Vitest");
    overhear(recorder, vitest.prototype, parseFloat(version) >= 4.1);
  };
  // Once the user's own loaders are in place, and long before any test starts.
  setImmediate(() => attach().catch(() => {}));
};
