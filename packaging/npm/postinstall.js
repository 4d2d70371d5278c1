// Puts the native binary in the launcher's place. A project's hook runs whichever `fencepost` is on
// PATH, and would otherwise pay for a start of Node on every call.

const fs = require("node:fs");
const path = require("node:path");

const binary = require("./binary.js");
const launcher = path.join(__dirname, "bin/fencepost");

// Elsewhere, a wrapper may give the file to Node whatever it holds.
if (process.platform !== "win32" && process.env.npm_config_user_agent?.startsWith("npm/")) {
  fs.copyFileSync(binary, `${launcher}.new`, fs.constants.COPYFILE_FICLONE);
  fs.renameSync(`${launcher}.new`, launcher);
}
