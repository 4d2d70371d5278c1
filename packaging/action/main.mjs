// The action's own step. action.yml describes its inputs.

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

import { install } from "./release.mjs";
import { input, record, run, step } from "./runner.mjs";

const { env } = process;

/** A pull request's author could accept any finding, so the baseline comes from the base branch. */
function baseline() {
  if (!input("baseline")) return [];
  // A pull request's commit is a merge, whose first parent is the base branch.
  const isPull = env.GITHUB_REF?.startsWith("refs/pull/");
  const commit = `${env.GITHUB_SHA}${isPull ? "^1" : ""}`;
  // Windows would look for git in the current directory first.
  const options = { cwd: env.RUNNER_TEMP, maxBuffer: Infinity };
  const git = (...args) => spawnSync("git", ["-C", process.cwd(), ...args], options);
  if (git("cat-file", "-e", commit).status !== 0) {
    throw new Error("the baseline's commit is missing; check out with `fetch-depth: 2`");
  }
  const shown = git("show", `${commit}:${input("baseline")}`);
  if (shown.status !== 0) {
    console.log("::warning::fencepost: the baseline is not on the branch, so it accepts nothing");
    return [];
  }
  const copy = path.join(env.RUNNER_TEMP, "fencepost-baseline.json");
  fs.writeFileSync(copy, shown.stdout);
  return ["--baseline", copy];
}

/** @param {string} binary */
function scan(binary) {
  const paths = input("path").split(/\s*\n\s*/);
  const args = ["--fail-on", input("fail-on"), ...baseline(), "--", ...paths];
  const status = run(binary, ["scan", ...args]);
  if (input("sarif")) {
    // The report quotes the findings, so it must not lie in the tree while that is scanned.
    const draft = path.join(env.RUNNER_TEMP, "fencepost.draft");
    run(binary, ["scan", "--format", "sarif", ...args], fs.openSync(draft, "w"));
    // The checkout could hold a link of this name.
    fs.rmSync(input("sarif"), { force: true });
    fs.copyFileSync(draft, input("sarif"));
  }
  if (status === 1) throw new Error("the scan found possible prompt injection");
  if (status !== 0) throw new Error("something could not be scanned");
}

/** @param {string} binary */
function guard(binary) {
  const started = new Date().toISOString();
  for (const args of [
    ["install", "--agent", input("agent")],
    ["config", "set", "--user", "security.injection_blocking", "true"],
    ["doctor"],
  ]) {
    if (run(binary, args) !== 0) throw new Error(`\`${args[0]}\` failed, so nothing is guarded`);
  }
  record("GITHUB_STATE", `guarded=${JSON.stringify({ binary, started })}`);
}

await step(async () => {
  const modes = { scan, guard, install() {} };
  if (!Object.hasOwn(modes, input("mode"))) throw new Error("`mode` is scan, guard or install");
  const binary = await install();
  record("GITHUB_PATH", path.dirname(binary));
  modes[input("mode")](binary);
});
