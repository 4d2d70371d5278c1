// The path of the native binary, which a package for this platform brings.

const name = `fencepost-${process.platform}-${process.arch}`;
const suffix = process.platform === "win32" ? ".exe" : "";

try {
  module.exports = require.resolve(`${name}/bin/fencepost${suffix}`);
} catch {
  console.error(
    `fencepost: the package ${name} is missing. Install fencepost again with its optional ` +
      "dependencies, or build it with Cargo if there is no such package.",
  );
  process.exit(2);
}
