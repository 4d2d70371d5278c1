"""Fetch pinned packages as text to train or measure on. None of their code is run.

Usage: fetch_packages.py LIST DIR

LIST holds lines like npm:name@1.2.3, pypi:name@1.2.3 or crate:name@1.2.3, and # comments.
Each package is unpacked into its own folder under DIR, unless that folder exists.
"""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

SPEC = re.compile(r"(npm|pypi|crate):((?:@[\w.-]+/)?\w[\w.-]*)@(\d[\w.+-]*)")
# One fixed target, so that every machine picks the same wheel.
WHEEL_TARGET = (
    "--python-version=3.12",
    "--implementation=cp",
    "--abi=cp312",
    "--platform=manylinux_2_28_x86_64",
    "--platform=manylinux2014_x86_64",
)
MAX_UNPACKED_BYTES = 1 << 30


def download(registry: str, name: str, version: str, scratch: Path) -> Path:
    """Have the registry's own client fetch the archive, and return its path."""

    def run(*command: str) -> None:
        program = shutil.which(command[0]) or command[0]
        subprocess.run([program, *command[1:]], cwd=scratch, check=True, capture_output=True)

    if registry == "npm":
        run("npm", "pack", "--ignore-scripts", f"{name}@{version}")
        found = scratch.glob("*.tgz")
    elif registry == "pypi":
        pip = (sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary", ":all:")
        run(*pip, *WHEEL_TARGET, f"{name}=={version}")
        found = scratch.glob("*.whl")
    else:
        run("cargo", "info", f"{name}@{version}")
        home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
        found = home.glob(f"registry/cache/*/{name}-{version}.crate")
    for archive in sorted(found):
        return archive
    raise ValueError("the client left no archive")


def members(archive: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    """Yield each regular file's path, size and content, without a tarball's top folder."""
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            for info in wheel.infolist():
                if not info.is_dir():
                    yield info.filename, info.file_size, wheel.open(info)
    else:
        with tarfile.open(archive) as tar:
            for entry in tar:
                if entry.isfile() and (content := tar.extractfile(entry)):
                    yield entry.name.split("/", 1)[-1], entry.size, content


def unpack(archive: Path, folder: Path) -> None:
    """Write plain files only: no links, no modes, nothing outside the folder."""
    total = 0
    for name, size, content in members(archive):
        path = (folder / name).resolve()
        if folder not in path.parents:
            raise ValueError(f"unsafe path {name!r}")
        total += size
        if total > MAX_UNPACKED_BYTES:
            raise ValueError("too large when unpacked")
        path.parent.mkdir(parents=True, exist_ok=True)
        with content, path.open("wb") as out:
            shutil.copyfileobj(content, out)


def fetch(spec: str, root: Path) -> None:
    """Put one package under root. Its folder appears only once it is complete."""
    match = SPEC.fullmatch(spec)
    if not match:
        raise ValueError("expected npm:, pypi: or crate:, then name@version")
    registry, name, version = match.groups()
    folder = root / f"{registry}-{name.replace('/', '+')}@{version}"
    if folder.exists():
        return
    with (
        tempfile.TemporaryDirectory() as scratch,
        tempfile.TemporaryDirectory(prefix=".partial-", dir=root) as partial,
    ):
        staged = Path(partial, "files")
        unpack(download(registry, name, version, Path(scratch)), staged)
        staged.rename(folder)


def main() -> int:
    """Fetch every package in the list, and exit with 1 if any failed."""
    if len(sys.argv) != 3:
        print(__doc__, file=sys.stderr)
        return 2
    lines = Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()
    specs = [spec for line in lines if (spec := line.partition("#")[0].strip())]
    root = Path(sys.argv[2]).resolve()
    root.mkdir(parents=True, exist_ok=True)
    failed = 0
    for spec in specs:
        try:
            fetch(spec, root)
        except subprocess.CalledProcessError as error:
            failed += 1
            print(f"{spec}: {error.stderr.decode(errors='replace').strip()}", file=sys.stderr)
        except (OSError, ValueError, tarfile.TarError, zipfile.BadZipFile) as error:
            failed += 1
            print(f"{spec}: {error}", file=sys.stderr)
    print(f"{len(specs) - failed} of {len(specs)} packages are in {root}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
