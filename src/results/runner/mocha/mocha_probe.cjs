// The probe for Mocha. It overhears the events of its runner, between which the tests run.
"use strict";

/** @typedef {typeof import("../../probe/javascript/recorder.cjs")} Recorder */

/** @type {WeakMap<object, number | undefined>} */
const lines = new WeakMap();
/** @type {WeakMap<object, { files: string[], tests: any[] }>} By root suite, before `.only` prunes it. */
const loads = new WeakMap();

/** @param {any} suite */
function loadOf(suite) {
  while (suite.parent) suite = suite.parent;
  const load = loads.get(suite) ?? { files: [], tests: [] };
  loads.set(suite, load);
  return load;
}

/**
 * Calls `listener` before each call of a method.
 * @param {Recorder} recorder
 * @param {any} prototype
 * @param {string} name
 * @param {(self: any, ...parameters: any[]) => void} listener
 */
function overhear(recorder, prototype, name, listener) {
  const own = Object.getOwnPropertyDescriptor(prototype, name);
  /**
   * @this {unknown}
   * @param {unknown[]} parameters
   */
  function value(...parameters) {
    recorder.guard(() => listener(this, ...parameters));
    return (own?.value ?? Object.getPrototypeOf(prototype)[name]).apply(this, parameters);
  }
  Object.defineProperty(prototype, name, { configurable: true, writable: true, ...own, value });
}

/** @param {any} test */
function describe(test) {
  const suites = test.titlePath();
  const name = suites.pop();
  return {
    title: test.fullTitle(),
    file: test.file ?? undefined,
    suites,
    name: test.type === "hook" ? "" : name,
    line: lines.get(test.retriedTest?.() ?? test),
  };
}

/**
 * @param {Recorder} recorder
 * @param {any} runner
 */
function recordSelection(recorder, runner) {
  const { files, tests } = loadOf(runner.suite);
  const kept = new Set();
  runner.suite.eachTest((/** @type {unknown} */ test) => kept.add(test));
  // A copy, since a pattern with the flag `g` remembers its last match.
  const pattern = new RegExp(runner._grep.source, runner._grep.flags.replace("g", ""));
  if (runner._opts?.dryRun) recorder.add("dry-run", {});
  if (pattern.source !== ".*" || runner._invert) recorder.add("selection", "filter");
  if (runner.suite.hasOnly()) recorder.add("selection", "only");
  files.forEach((file) => recorder.add("loaded", file));
  for (const test of tests) {
    const isFiltered = pattern.test(test.fullTitle()) === Boolean(runner._invert);
    const isPruned = !kept.has(test) && runner.suite.hasOnly();
    const by = isFiltered ? "filter" : isPruned && "only";
    if (by) recorder.add("left-out", { ...describe(test), by });
  }
}

/** @param {Recorder} recorder */
exports.onCommand = (recorder) => recorder.hide();

/**
 * @param {Recorder} recorder
 * @param {any} loaded
 */
exports.onSuite = (recorder, loaded) => {
  const { prototype } = loaded.exports.Suite ?? loaded.exports;
  overhear(recorder, prototype, "emit", (suite, event, subject, file) => {
    if (event === "pre-require") recorder.hide();
    if (event === "post-require") loadOf(suite).files.push(file);
    if (event === "test") {
      loadOf(suite).tests.push(subject);
      lines.set(subject, recorder.lineIn(withDeepStack(), subject.file));
    }
  });
};

/** The probe and Mocha take up most of the usual ten frames. */
function withDeepStack() {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 16;
  const error = new Error();
  Error.stackTraceLimit = limit;
  return error;
}

/**
 * @param {Recorder} recorder
 * @param {any} loaded
 */
exports.onRunner = (recorder, loaded) => {
  const { prototype } = loaded.exports.Runner ?? loaded.exports;
  /** @type {unknown} */
  let followed;
  /** @type {(test: any, status: string, detail?: string) => void} */
  const record = (test, status, detail) =>
    recorder.add("result", { ...describe(test), status, detail });
  overhear(recorder, prototype, "emit", (runner, event, test, error) => {
    if (event === "start" && recorder.start("mocha", 1)) {
      followed = runner;
      recordSelection(recorder, runner);
    }
    if (runner !== followed) return;
    if (event === "test") recorder.add("running", test.fullTitle());
    if (event === "pass") record(test, test.currentRetry() > 0 ? "flaky" : "passed");
    if (event === "pending") record(test, "skipped");
    if (event === "fail") record(test, "failed", recorder.firstLine(error?.message));
    if (event === "start" || event === "test" || event === "test end") recorder.flush();
    if (event === "end") {
      followed = undefined;
      if (runner._abort) recorder.add("cut-short", {});
      const fail = recorder.forLater();
      process.once("uncaughtExceptionMonitor", () => fail("an error after its last test"));
      recorder.end();
    }
  });
};
