name: fencepost
description: Scan a checkout for prompt injection, or guard the job's coding agent against it
branding:
  icon: shield
  color: green

inputs:
  mode:
    description: >-
      `scan` scans the checkout. `guard` installs the hook with blocking on, and fails the job at
      its end if the agent was blocked or the hook never ran. `install` only puts fencepost on PATH.
    default: scan
  path:
    description: "For `scan`: files and directories, one on each line"
    default: .
  fail-on:
    description: "For `scan`: the least severity that fails the job, `low` or `high`"
    default: high
  baseline:
    description: "For `scan`: the repository's baseline file. A pull request gets its base branch's"
  sarif:
    description: "For `scan`: also write the findings to this file, for code scanning"
  agent:
    description: "For `guard`: the agent's name, as for `fencepost install --agent`"
    default: claude
  version:
    description: The release to install, such as 0.1.0. By default, this action's own version
  sha256:
    description: The checksum of the archive. By default, the one in the release's SHA256SUMS
  releases:
    description: A URL with a folder for each release's tag. By default, this action's repository's

runs:
  using: node24
  main: packaging/action/main.mjs
  post: packaging/action/post.mjs
