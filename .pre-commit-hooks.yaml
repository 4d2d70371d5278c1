# `--` keeps a file whose name starts with a dash from being read as a flag.
- id: fencepost
  name: fencepost
  description: Scan the staged files for prompt injection. Builds fencepost on first use.
  language: rust
  entry: fencepost scan
  args: ["--"]
  exclude_types: [pdf]
  require_serial: true
- id: fencepost-system
  name: fencepost
  description: Scan the staged files for prompt injection, with the fencepost on PATH.
  language: system
  entry: fencepost scan
  args: ["--"]
  exclude_types: [pdf]
  require_serial: true
