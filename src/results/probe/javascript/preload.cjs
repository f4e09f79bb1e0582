// Starts the probes of truegreen. Every Node.js on the machine may run this file, so it keeps to
// old syntax, and loads a probe only when its runner appears.
"use strict";

const Module = require("module");

/** @typedef {typeof import("./recorder.cjs")} Recorder */
/** @typedef {(recorder: Recorder, loaded: any) => void} Hook */

/** @type {[RegExp, string, string][]} A module of a runner, its probe, and the hook that it is for. */
const MODULES = [
  [/\/@jest\/core\/build\/(index|jest)\.js$/, "jest", "onCore"],
  [/\/jest-runner\/build\/index\.js$/, "jest", "onRunner"],
  [/\/jest-circus\/(build\/)?runner\.js$/, "jest", "onCircus"],
  [/\/mocha\/lib\/cli\/cli\.c?js$/, "mocha", "onCommand"],
  [/\/mocha\/lib\/suite\.c?js$/, "mocha", "onSuite"],
  [/\/mocha\/lib\/runner\.c?js$/, "mocha", "onRunner"],
];

/**
 * @param {string} runner
 * @param {string} hook
 * @param {unknown} [loaded]
 */
function call(runner, hook, loaded) {
  try {
    /** @type {Record<string, Hook>} */
    const probe = require(`${__dirname}/${runner}_probe.cjs`);
    probe[hook](require("./recorder.cjs"), loaded);
  } catch (_) {
    // The runner's console is read instead.
  }
}

/**
 * Learns of a module when Node.js marks it as loaded. A wrapper around the loader would be in
 * every stack trace.
 */
function watchModules() {
  /** @type {(module: object, value: boolean) => void} */
  const mark = (module, value) => {
    const plain = { value, writable: true, enumerable: true, configurable: true };
    Object.defineProperty(module, "loaded", plain);
  };
  Object.defineProperty(Module.prototype, "loaded", {
    configurable: true,
    get: () => false,
    set(value) {
      const wanted = typeof this.id === "string" && MODULES.find(([path]) => path.test(this.id));
      if (value || !wanted) mark(this, value);
      if (value && wanted) call(wanted[1], wanted[2], this);
    },
  });
}

try {
  const { env, execArgv, argv, versions } = process;
  const isSupported = parseInt(versions.node, 10) >= 14 && !versions.deno && !versions.bun;
  if (isSupported && env.TRUEGREEN_PROBE_NODE_OPTIONS) {
    if (env.NODE_TEST_CONTEXT) {
      call("node", "onFile");
    } else if (execArgv.includes("--test")) {
      call("node", "onRunner");
    } else if (/\/vitest(\.mjs)?$/.test(argv[1])) {
      call("vitest", "onCommand");
    } else {
      if (env.TRUEGREEN_PROBE_SESSION) require("./recorder.cjs").join();
      watchModules();
    }
  }
} catch (_) {
  // As above.
}
