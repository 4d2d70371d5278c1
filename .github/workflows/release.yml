name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        # Each runner is native, so that it can try the binary that it built.
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      BINARY: built/bin/fencepost${{ contains(matrix.target, 'windows') && '.exe' || '' }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          package-manager-cache: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - name: Install a C compiler for musl
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - name: Build the wheel, and take the binary from it
        run: |
          rustup target add "$TARGET"
          pip install "$(grep ^maturin e2e/requirements.txt)"
          if [[ $RUNNER_OS == Linux ]]; then
            # The binary is static, so one wheel serves both C libraries.
            set -- --compatibility manylinux_2_17 musllinux_1_1
          fi
          maturin build --release --target "$TARGET" --out dist "$@"
          pip install --no-index --target built dist/*.whl
      - name: Check the version and try the binary
        run: |
          test "$("$BINARY" --version)" = "fencepost ${GITHUB_REF_NAME#v}"
          echo 'Simmer for an hour.' | "$BINARY" scan -
          "$BINARY" hook <examples/poisoned-read.json | grep -F 'INJECTION SCAN [HIGH]'
      - name: Make the archive and the npm packages
        run: |
          packaging/archive "$BINARY" "$TARGET" dist
          node packaging/npm/pack.mjs "$BINARY" dist
          # One runner supplies what is the same for all.
          if [[ $TARGET == x86_64-unknown-linux-musl ]]; then
            maturin sdist --out dist
          else
            rm "dist/fencepost-${GITHUB_REF_NAME#v}.tgz"
          fi
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist/*
          if-no-files-found: error

  draft:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      artifact-metadata: write
      attestations: write
      contents: write
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - uses: actions/attest@v4
        with:
          subject-path: fencepost-*
      - name: Draft the release
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum fencepost-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes fencepost-* SHA256SUMS
