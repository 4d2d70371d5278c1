// Downloads a release, checks it and unpacks it.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";

import { input } from "./runner.mjs";

const { env } = process;
const isWindows = process.platform === "win32";

/** @param {string} name a file of the action's own checkout */
function own(name) {
  return fs.readFileSync(new URL(`../../${name}`, import.meta.url), "utf8");
}

/** @param {string} url */
async function download(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot download ${url}: status ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

/** Returns the path of the binary. */
export async function install() {
  const platform = `${process.platform}-${process.arch}`;
  const target = JSON.parse(own("packaging/targets.json"))[platform];
  if (!target) throw new Error(`there is no release for ${platform}`);
  const version = input("version") || own("Cargo.toml").match(/^version = "(.*)"/m)[1];
  const tag = `v${version.replace(/^v/, "")}`;
  if (!input("releases") && !env.GITHUB_ACTION_REPOSITORY) {
    throw new Error("a local copy of the action needs the input `releases`");
  }
  const releases =
    input("releases").replace(/\/$/, "") ||
    `${env.GITHUB_SERVER_URL}/${env.GITHUB_ACTION_REPOSITORY}/releases/download`;
  const name = `fencepost-${tag}-${target}`;
  const file = `${name}.${isWindows ? "zip" : "tar.gz"}`;

  const archive = await download(`${releases}/${tag}/${file}`);
  const listed = async () => {
    const lines = String(await download(`${releases}/${tag}/SHA256SUMS`)).split(/\r?\n/);
    return lines.map((line) => line.split(/ [ *]/)).find((row) => row[1] === file)?.[0];
  };
  const wanted = input("sha256").toLowerCase() || (await listed());
  if (!wanted) throw new Error(`SHA256SUMS does not list ${file}`);
  const found = createHash("sha256").update(archive).digest("hex");
  if (found !== wanted) throw new Error(`${file} has the checksum ${found}, not ${wanted}`);

  // An agent's settings will name the binary, and on a self-hosted runner they outlive the job.
  const directory = path.join(env.RUNNER_TOOL_CACHE, "fencepost");
  fs.mkdirSync(directory, { recursive: true });
  const saved = path.join(env.RUNNER_TEMP, file);
  fs.writeFileSync(saved, archive);
  // Git's tar, which may come first on PATH, cannot read a zip file.
  const tar = isWindows ? path.join(env.SystemRoot, "System32/tar.exe") : "tar";
  execFileSync(tar, ["-xf", saved, "-C", directory]);
  return path.join(directory, name, isWindows ? "fencepost.exe" : "fencepost");
}
