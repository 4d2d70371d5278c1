// Makes two npm tarballs: `fencepost`, and the package that holds this platform's binary.
// npm installs only the platform package whose `os` and `cpu` fit the machine.
//
// Usage: node packaging/npm/pack.mjs BINARY DIRECTORY

import { execFileSync, execSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const here = import.meta.dirname;
const root = path.join(here, "../..");
const [binary, out] = process.argv.slice(2);
if (!out) throw new Error("usage: node pack.mjs BINARY DIRECTORY");

const metadata = ["metadata", "--no-deps", "--format-version=1"];
const [crate] = JSON.parse(execFileSync("cargo", metadata, { cwd: root })).packages;
const { name, version, description, license, keywords } = crate;
const platforms = Object.keys(JSON.parse(fs.readFileSync(path.join(here, "../targets.json"))));
// npm's provenance requires a package to name the repository that built it.
const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: slug } = process.env;
const repository = slug && { type: "git", url: `git+${server}/${slug}.git` };

/**
 * @param {object} fields of its package.json
 * @param {Record<string, string>} files the source of each, by its path in the package
 */
function pack(fields, files) {
  const stage = fs.mkdtempSync(path.join(os.tmpdir(), name));
  try {
    const manifest = { name, version, description, license, repository, ...fields };
    fs.writeFileSync(path.join(stage, "package.json"), JSON.stringify(manifest, null, 2));
    for (const file of ["LICENSE-APACHE", "LICENSE-MIT"]) files[file] = path.join(root, file);
    for (const [to, from] of Object.entries(files)) fs.cpSync(from, path.join(stage, to));
    // On Windows only a shell can start npm.
    const tarball = execSync("npm pack --silent", { cwd: stage, encoding: "utf8" }).trim();
    fs.cpSync(path.join(stage, tarball), path.join(out, tarball));
  } finally {
    fs.rmSync(stage, { recursive: true });
  }
}

pack(
  {
    name: `${name}-${process.platform}-${process.arch}`,
    os: [process.platform],
    cpu: [process.arch],
    preferUnplugged: true,
  },
  { [`bin/${name}${path.extname(binary)}`]: binary },
);
pack(
  {
    keywords,
    bin: { [name]: `bin/${name}` },
    scripts: { postinstall: "node postinstall.js" },
    engines: { node: ">=18" },
    optionalDependencies: Object.fromEntries(platforms.map((it) => [`${name}-${it}`, version])),
  },
  {
    [`bin/${name}`]: path.join(here, "launcher.js"),
    "binary.js": path.join(here, "binary.js"),
    "postinstall.js": path.join(here, "postinstall.js"),
    "README.md": path.join(root, "README.md"),
  },
);
