// Writes the records of a probe, and takes the probes out of what tests can see.
"use strict";

// Bound early, because tests replace them.
const { chmodSync, closeSync, constants, fstatSync, openSync, unlinkSync, writeSync } = require("fs");
const { stringify } = JSON;
const { now } = Date;
const { env, pid } = process;

const FOLDER = "TRUEGREEN_PROBE";
const SESSION = "TRUEGREEN_PROBE_SESSION";
const LOADERS = ["PYTHONPATH", "NODE_OPTIONS", "RUBYOPT"];
const LONGEST_TEXT = 4096;

/** @type {Record<string, string | undefined>} */
const hidden = {};
/** @type {string | undefined} The file of the run. No descriptor stays open for a test to find. */
let session;
/** @type {string[]} */
let unwritten = [];
/** A run that starts during another belongs to one of its tests. */
let isBusy = false;
let runs = 0;

/** Gives the environment back as it would be without truegreen. */
function hide() {
  for (const name of LOADERS) {
    const [added, value] = [env[`${FOLDER}_${name}`], env[name]];
    if (!added || value === undefined) continue;
    if (value === added && !/[: ]$/.test(added)) delete env[name];
    else env[name] = value.replace(added, "");
  }
  for (const name of Object.keys(env).filter((name) => name.startsWith(FOLDER))) {
    hidden[name] = env[name];
    delete env[name];
  }
}

/** Lets the workers that start before the next `hide` add to this session. */
function passOn() {
  const [added, own] = [hidden[`${FOLDER}_NODE_OPTIONS`], env.NODE_OPTIONS];
  if (!session || !added) return;
  const addition = added.trimEnd() + (own === undefined ? "" : " ");
  env[`${FOLDER}_NODE_OPTIONS`] = addition;
  env.NODE_OPTIONS = addition + (own ?? "");
  env[SESSION] = session;
}

/** Takes up the session that was passed on to this process. Says whether one was. */
function join() {
  hide();
  isBusy = true;
  session = hidden[SESSION];
  return session !== undefined;
}

/**
 * Says whether this run is recorded. If so, it must be given an `end`.
 * @param {string} runner
 * @param {number} descriptor Where the runner prints its results.
 */
function start(runner, descriptor) {
  if (isBusy) return false;
  isBusy = true;
  guard(() => {
    hide();
    if (!hidden[FOLDER]) return;
    const path = `${hidden[FOLDER]}/${now()}${String(runs++).padStart(6, "0")}-${pid}`;
    closeSync(openSync(path, "wx", 0o600));
    // A test may change the user. No other can find the folder.
    chmodSync(path, 0o622);
    session = path;
    const { mode, ino } = fstatSync(descriptor);
    add("start", { runner, output: { mode, inode: ino } });
    flush();
  });
  return true;
}

/** @type {(key: string, value: unknown) => unknown} */
const wellFormed = (_, value) =>
  typeof value === "string" ? value.slice(0, LONGEST_TEXT).replace(/\p{Cs}/gu, "\ufffd") : value;

/**
 * @param {string} kind
 * @param {unknown} content
 */
function add(kind, content) {
  if (session) unwritten.push(`${stringify({ [kind]: content }, wellFormed)}\n`);
}

function flush() {
  if (!session || unwritten.length === 0) return;
  const data = Buffer.from(unwritten.join(""));
  unwritten = [];
  const descriptor = openSync(session, constants.O_WRONLY | constants.O_APPEND);
  try {
    if (writeSync(descriptor, data) < data.length) throw new Error("the disk is full");
  } finally {
    closeSync(descriptor);
  }
}

/** Gives a way to add a failure to this run after its end. */
function forLater() {
  const path = session;
  return (/** @type {string} */ failure) => {
    if (isBusy) return;
    session = path;
    guard(() => {
      add("failure", failure);
      flush();
    });
    session = undefined;
  };
}

function end() {
  guard(() => {
    add("end", {});
    flush();
  });
  session = undefined;
  isBusy = false;
}

/**
 * No fault of a probe reaches the runner. After one the records would be wrong, so they go.
 * @param {() => void} action
 */
function guard(action) {
  try {
    action();
  } catch (_) {
    const path = session;
    [session, unwritten] = [undefined, []];
    try {
      if (path) unlinkSync(path);
    } catch (_) {
      // It is gone already.
    }
  }
}

/**
 * The line of the first call from `file` in an error's stack, after any source map.
 * @param {{ stack?: unknown } | undefined} error
 * @param {string | undefined} file
 */
function lineIn(error, file) {
  const stack = file && error?.stack;
  const line = typeof stack === "string" ? parseInt(stack.split(`${file}:`)[1], 10) : NaN;
  return line > 0 ? line : undefined;
}

/** @param {unknown} message */
function firstLine(message) {
  return typeof message === "string" ? message.split("\n", 1)[0] : undefined;
}

module.exports = { add, end, firstLine, flush, forLater, guard, hide, join, lineIn, passOn, start };
