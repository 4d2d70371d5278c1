#!/usr/bin/env node
// Starts the native binary, where postinstall.js has not put that in this file's place.

const { spawn } = require("node:child_process");

const child = spawn(require("../binary.js"), process.argv.slice(2), { stdio: "inherit" });
// An MCP client ends its server with a signal, which must reach the proxy.
for (const signal of ["SIGHUP", "SIGINT", "SIGTERM"]) process.on(signal, () => child.kill(signal));
child.on("error", (error) => {
  console.error(`fencepost: ${error.message}`);
  process.exit(2);
});
child.on("exit", (code, signal) => {
  process.exit(code ?? 128 + require("node:os").constants.signals[signal]);
});
