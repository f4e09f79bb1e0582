// The probe for `node --test`. It listens to the stream that feeds the reporters, since one more
// reporter would change the default one, or clash with the user's.
"use strict";

const { createHook } = require("async_hooks");
const { resolve } = require("path");

/** @typedef {typeof import("../../probe/javascript/recorder.cjs")} Recorder */
/** @typedef {{ name: string, decided: number, results: number }} Parent */

/** @type {Record<string, string>} What Node.js 20 says of a test that it leaves out. */
const CAUSES = { "'only' option not set": "only", "test name does not match pattern": "filter" };

/**
 * Calls `take` with the test that holds all others, while that is still being built.
 * @param {(root: any) => void} take
 */
function catchRoot(take) {
  const hook = createHook({
    init(_id, type, _trigger, resource) {
      if (type !== "Test") return;
      hook.disable();
      take(resource);
    },
  }).enable();
}

/**
 * @param {Recorder} recorder
 * @param {Parent[]} open The test itself, and those around it.
 * @param {any} data
 * @param {boolean} hasPassed
 */
function record(recorder, open, data, hasPassed) {
  const below = open.splice(data.nesting)[0] ?? { decided: 0, results: 0 };
  const suites = open.map(({ name }) => name);
  const title = [...suites, data.name].join(" > ");
  const error = data.details?.error;
  const isFile = data.nesting === 0 && resolve(data.name) === data.file;
  if (data.details?.type === "suite" || (isFile && !hasPassed)) {
    const isOwnFailure = !hasPassed && !data.todo && error?.failureType !== "subtestsFailed";
    if (isOwnFailure) recorder.add("failure", `that \`${title}\` failed`);
    return;
  }
  // A test passes when all its subtests are skipped.
  const isHollow = hasPassed && below.results > 0 && below.decided === 0;
  let status = hasPassed ? "passed" : "failed";
  if (data.skip !== undefined || isHollow) status = "skipped";
  else if (data.todo !== undefined) status = "xfailed";
  const file = data.file?.startsWith("file:") ? require("url").fileURLToPath(data.file) : data.file;
  const test = isFile ? { file } : { file, suites, name: data.name, line: data.line };
  const detail = recorder.firstLine(data.skip ?? data.todo ?? error?.message);
  recorder.add("result", { ...test, title, status, detail });
  if (Object.keys(CAUSES).includes(data.skip)) {
    recorder.add("left-out", { ...test, by: CAUSES[data.skip] });
  }
  for (const parent of open) {
    parent.results += 1;
    parent.decided += Number(status === "passed" || status === "failed");
  }
  if (data.nesting === 0) recorder.flush();
}

/**
 * @param {Recorder} recorder
 * @param {any} events
 */
function listen(recorder, events) {
  /** @type {Parent[]} */
  const open = [];
  /** @type {(event: string, take: (data: any) => void) => void} */
  const on = (event, take) =>
    events.on(event, (/** @type {unknown} */ data) => recorder.guard(() => take(data)));
  on("test:start", ({ name, nesting }) => {
    open.splice(nesting, Infinity, { name, decided: 0, results: 0 });
  });
  on("test:pass", (data) => record(recorder, open, data, true));
  on("test:fail", (data) => record(recorder, open, data, false));
  on("test:diagnostic", ({ file, message }) => {
    if (!file && message.startsWith("duration_ms ")) recorder.end();
  });
}

/** @param {Recorder} recorder */
exports.onRunner = (recorder) => {
  const flags = `${process.execArgv.join(" ")} ${process.env.NODE_OPTIONS}`;
  recorder.hide();
  // Before 20, each file is one test to this process. Under --watch no run has an end, and with no
  // isolation this file is loaded after the run has begun.
  if (parseInt(process.versions.node, 10) < 20 || /--watch|isolation[= ]none/.test(flags)) return;
  catchRoot((root) => {
    recorder.start("node", 1);
    recorder.guard(() => {
      if (/--test-(name|skip)-pattern/.test(flags)) recorder.add("selection", "filter");
      if (flags.includes("--test-only")) recorder.add("selection", "only");
      recorder.passOn();
      process.nextTick(() => recorder.guard(() => listen(recorder, root.reporter)));
    });
  });
};

/**
 * @param {any} test
 * @returns {any[]}
 */
function innermost(test) {
  return test.subtests.flatMap((/** @type {any} */ inner) =>
    inner.subtests.length > 0 ? innermost(inner) : [inner],
  );
}

/**
 * A file that calls `process.exit(0)` takes its unsent results along, and passes.
 * @param {Recorder} recorder
 */
exports.onFile = (recorder) => {
  if (!recorder.join()) return;
  // Node.js 24 also hands on the options of NODE_OPTIONS as arguments.
  const place = process.execArgv.indexOf(`--require=${__dirname}/preload.cjs`);
  if (place >= 0) process.execArgv.splice(place, 1);
  const file = resolve(process.argv[1]);
  recorder.add("loaded", file);
  recorder.guard(recorder.flush);
  /** @type {(root: any, code: number) => void} */
  const check = (root, code) => {
    const tests = code === 0 ? innermost(root).filter((test) => !test.skipped && !test.isTodo) : [];
    if (tests.some((test) => test.endTime === null && !test.filtered)) {
      recorder.add("cut-short", { file });
    } else if (tests.some((test) => test.error)) {
      recorder.add("failure", `a failure in ${file}, which then ended its process`);
    }
    recorder.flush();
  };
  catchRoot((root) => process.on("exit", (code) => recorder.guard(() => check(root, code))));
};
