// What the action needs of GitHub's runner.

import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";

/** @param {string} name */
export function input(name) {
  return (process.env[`INPUT_${name.toUpperCase()}`] ?? "").trim();
}

/**
 * Adds a line to one of the files that the runner reads after the step.
 * @param {"GITHUB_PATH" | "GITHUB_STATE"} file
 * @param {string} line
 */
export function record(file, line) {
  fs.appendFileSync(process.env[file], `${line}\n`);
}

/**
 * Runs a program and returns its exit code. It may print scanned text, in which the runner must
 * not look for workflow commands.
 * @param {string} program
 * @param {string[]} args
 * @param {number} stdout a file descriptor
 */
export function run(program, args, stdout = 1) {
  const token = randomUUID();
  fs.writeSync(1, `::stop-commands::${token}\n`);
  // The runner reads the two streams apart, so only one of them is in step with the token.
  const { status, error } = spawnSync(program, args, { stdio: ["ignore", stdout, 1] });
  fs.writeSync(1, `\n::${token}::\n`);
  if (error) throw error;
  return status;
}

/**
 * Runs a step, and fails it with the message of any error.
 * @param {() => unknown} work
 */
export async function step(work) {
  try {
    await work();
  } catch (error) {
    const message = [error.message, error.cause?.message].filter(Boolean).join(": ");
    console.log(`::error::fencepost: ${message.replace(/[%\r\n]/g, encodeURIComponent)}`);
    process.exitCode = 1;
  }
}
