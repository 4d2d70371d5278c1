name: Publish

# Neither registry lets a version be replaced, so this waits until a person has read the draft.
on:
  release:
    types: [published]

permissions:
  contents: read
  id-token: write

env:
  GH_REPO: ${{ github.repository }}

jobs:
  pypi:
    runs-on: ubuntu-24.04
    environment: pypi
    steps:
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release download "$GITHUB_REF_NAME" --dir dist --pattern '*.whl' --pattern 'fencepost-[0-9]*.tar.gz'
      - uses: pypa/gh-action-pypi-publish@release/v1

  npm:
    runs-on: ubuntu-24.04
    environment: npm
    steps:
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          package-manager-cache: false
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release download "$GITHUB_REF_NAME" --pattern '*.tgz'
      - name: Publish the platforms' packages, and then the one that depends on them
        run: |
          for package in ./fencepost-[a-z]*.tgz ./fencepost-[0-9]*.tgz; do
            npm publish "$package"
          done
