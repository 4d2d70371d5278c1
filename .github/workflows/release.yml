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
      NAME: fencepost-${{ github.ref_name }}-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install a C compiler for musl
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - name: Build
        run: |
          rustup target add "$TARGET"
          cargo install --locked --no-track --path . --target "$TARGET" --root built
          mv built/bin "$NAME"
      - name: Check the version and try the binary
        run: |
          test "$("$NAME/fencepost" --version)" = "fencepost ${GITHUB_REF_NAME#v}"
          echo 'Simmer for an hour.' | "$NAME/fencepost" scan -
          code=0
          "$NAME/fencepost" rules explain instruction-override | "$NAME/fencepost" scan - || code=$?
          test "$code" = 1
      - name: Archive
        run: |
          cp README.md CHANGELOG.md LICENSE-APACHE LICENSE-MIT "$NAME"
          mkdir dist "$NAME/completions"
          (
            cd "$NAME"
            ./fencepost generate man >fencepost.1
            ./fencepost generate config-schema >config.schema.json
            ./fencepost generate packet-schema >packet.schema.json
            ./fencepost generate completions bash >completions/fencepost.bash
            ./fencepost generate completions zsh >completions/_fencepost
            ./fencepost generate completions fish >completions/fencepost.fish
            ./fencepost generate completions powershell >completions/_fencepost.ps1
          )
          if [[ $RUNNER_OS == Windows ]]; then
            7z a "dist/$NAME.zip" "$NAME"
          else
            tar -czf "dist/$NAME.tar.gz" "$NAME"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*
          if-no-files-found: error

  draft:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      attestations: write
      contents: write
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - uses: actions/attest-build-provenance@v3
        with:
          subject-path: fencepost-*
      - name: Draft the release
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum fencepost-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes fencepost-* SHA256SUMS
