// The probe for Jest. Its main process has the results. The process that runs a file adds where
// each test is written, and which were left out.
"use strict";

const { relative } = require("path");

/** @typedef {typeof import("../../probe/javascript/recorder.cjs")} Recorder */

/** @param {Recorder} recorder */
exports.onCore = (recorder) => recorder.hide();

/**
 * @param {Recorder} recorder
 * @param {any} test
 * @param {any} outcome
 */
function recordFile(recorder, test, outcome) {
  const { cwd, rootDir } = test.context.config;
  const path = relative(cwd || rootDir, test.path);
  const results = outcome?.testResults ?? [];
  const isLoaded = results.length > 0 && !outcome.testExecError;
  recorder.add(isLoaded ? "loaded" : "unloaded", isLoaded ? test.path : path);
  for (const result of results) {
    const passed = result.invocations > 1 ? "flaky" : "passed";
    const status = { passed, failed: "failed" }[String(result.status)] ?? "skipped";
    recorder.add("result", {
      title: [path, ...result.ancestorTitles, result.title].join(" › "),
      path,
      file: test.path,
      suites: result.ancestorTitles,
      name: result.title,
      status,
      detail: result.status === "todo" ? "todo" : recorder.firstLine(result.failureMessages?.[0]),
    });
  }
  recorder.flush();
}

/**
 * Returns what ends the session.
 * @param {Recorder} recorder
 * @param {any} runner
 */
function listen(recorder, runner) {
  const { bail, collectTests, testNamePattern } = runner._globalConfig;
  let [failures, isOver] = [0, false];
  const end = () => {
    if (!isOver) recorder.end();
    isOver = true;
  };
  /** @type {(test: any, outcome?: any) => void} */
  const take = (test, outcome) => {
    if (isOver) return;
    recorder.guard(() => recordFile(recorder, test, outcome));
    failures += outcome?.numFailingTests ?? 0;
    // Jest then exits without waiting for its runner.
    if (bail > 0 && failures >= bail) {
      recorder.add("cut-short", {});
      end();
    }
  };
  if (collectTests) recorder.add("dry-run", {});
  if (testNamePattern) recorder.add("selection", "filter");
  runner.on("test-file-success", (/** @type {any[]} */ [test, outcome]) => take(test, outcome));
  runner.on("test-file-failure", (/** @type {any[]} */ [test]) => take(test));
  return end;
}

/**
 * @param {Recorder} recorder
 * @param {any} loaded
 */
exports.onRunner = (recorder, loaded) => {
  const { prototype } = loaded.exports.default ?? loaded.exports;
  const { runTests } = prototype;
  /** @param {any[]} parameters */
  prototype.runTests = function (...parameters) {
    const hasEvents = this.supportsEventEmitters || this.__PRIVATE_UNSTABLE_API_supportsEventEmitters__;
    if (!hasEvents || !recorder.start("jest", 2)) return runTests.apply(this, parameters);
    let end = recorder.end;
    recorder.guard(() => {
      end = listen(recorder, this);
      recorder.flush();
      // Its workers start before `runTests` returns.
      if (!parameters[parameters.length - 1].serial) recorder.passOn();
    });
    try {
      const running = runTests.apply(this, parameters);
      Promise.resolve(running).then(end, end);
      return running;
    } finally {
      recorder.guard(recorder.hide);
    }
  };
};

/**
 * @param {Recorder} recorder
 * @param {any} state
 * @param {string} file
 */
function recordTests(recorder, state, file) {
  /** @type {(block: any, suites: string[], isSkipped: boolean) => void} */
  const walk = (block, suites, isSkipped) => {
    for (const child of block.children) {
      const isMeant = isSkipped || child.mode === "skip" || child.mode === "todo";
      if (child.children) {
        walk(child, [...suites, child.name], isMeant);
        continue;
      }
      const cause = state.hasFocusedTests && child.mode !== "only" ? "only" : "filter";
      const by = child.status === "skip" && !isMeant ? cause : undefined;
      const line = recorder.lineIn(child.asyncError, file);
      const test = { file, suites, name: child.name, line, by };
      recorder.add("written", test);
      if (by) recorder.add("left-out", test);
    }
  };
  if (state.hasFocusedTests) recorder.add("selection", "only");
  walk(state.rootDescribeBlock, [], false);
  recorder.flush();
}

/**
 * @param {Recorder} recorder
 * @param {any} loaded
 */
exports.onCircus = (recorder, loaded) => {
  const runFile = loaded.exports.default ?? loaded.exports;
  /** @param {any[]} parameters */
  const runProbedFile = (...parameters) => {
    const [, , environment, , file] = parameters;
    /** @type {unknown} */
    let state;
    recorder.guard(() => {
      const own = environment.handleTestEvent;
      environment.handleTestEvent = (/** @type {unknown[]} */ ...told) => {
        state = told[1];
        return own?.apply(environment, told);
      };
    });
    const running = runFile(...parameters);
    // Only afterwards: reading a stack fixes its text, and Jest rewrites those of failures.
    const record = () => recorder.guard(() => state && recordTests(recorder, state, file));
    Promise.resolve(running).then(record, () => {});
    return running;
  };
  if (loaded.exports.default) loaded.exports.default = runProbedFile;
  else loaded.exports = runProbedFile;
};
