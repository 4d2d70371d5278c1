"""The wheel and the npm packages, each installed away from the checkout and from Rust."""

import filecmp
import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

import claude
from harness import ATTACK, BINARY, REPOSITORY, serve_files


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built as `pip install .` builds it, but from the debug build."""
    out, tools = tmp_path_factory.mktemp("wheel"), Path(sys.executable).parent
    command = [tools / "pip", "wheel", "--no-build-isolation", "--no-index", "--wheel-dir", out]
    env = {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    env["MATURIN_PEP517_ARGS"] = "--profile dev"
    subprocess.run([*command, REPOSITORY], env=os.environ | env, check=True)
    (built,) = out.iterdir()
    return built


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    """An npm registry on loopback that has only our two packages."""
    out = tmp_path_factory.mktemp("npm")
    subprocess.run(["node", REPOSITORY / "packaging/npm/pack.mjs", BINARY, out], check=True)
    with serve_files(out) as url:
        for tarball in list(out.iterdir()):
            with tarfile.open(tarball) as archive:
                manifest = json.load(archive.extractfile("package/package.json"))
            name, version = manifest["name"], manifest["version"]
            manifest["dist"] = {"tarball": f"{url}/{tarball.name}"}
            index = {"dist-tags": {"latest": version}, "versions": {version: manifest}}
            (out / name).write_text(json.dumps({"name": name, **index}))
        yield url, out


@pytest.fixture
def user(sandbox):
    sandbox.hide_fencepost()
    sandbox.prepend_path(sandbox.home / "tools/bin")
    return sandbox


@pytest.fixture
def npm_user(user, registry):
    settings = {"registry": registry[0], "prefix": user.home / "tools", "audit": "false"}
    user.write(user.home / ".npmrc", "".join(f"{k}={v}\n" for k, v in settings.items()))
    return user


def assert_guards(user):
    """The hook is a native program, `doctor` passes, and the real client's model is warned."""
    settings = json.loads((user.home / ".claude/settings.json").read_text())
    program = Path(settings["hooks"]["PostToolUse"][0]["hooks"][0]["command"])
    assert program.is_relative_to(user.home)
    assert not program.read_bytes().startswith(b"#!")
    user.check(program, "doctor")
    run = claude.run(user, claude.read(user.write("notes.txt", ATTACK)))
    assert "INJECTION SCAN [HIGH]" in run.sent


def test_the_wheel(user, wheel):
    user.check(sys.executable, "-m", "venv", "--without-pip", user.home / "tools")
    pip = [sys.executable, "-m", "pip", "--python", user.home / "tools"]
    user.check(*pip, "install", "--no-index", wheel)
    user.check("fencepost", "install")
    assert_guards(user)


@pytest.mark.parametrize("scripts", [True, False])
def test_the_npm_package(npm_user, scripts):
    npm_user.check("npm", "install", "--global", *["--ignore-scripts"] * (not scripts), "fencepost")
    assert filecmp.cmp(npm_user.home / "tools/bin/fencepost", BINARY) == scripts
    npm_user.check("fencepost", "doctor", status=1)
    npm_user.check("fencepost", "install")
    assert_guards(npm_user)


def test_a_releases_npm_tarballs_need_no_registry(npm_user, registry):
    npm_user.check("npm", "install", "--global", "--offline", *registry[1].glob("*.tgz"))
    npm_user.check("fencepost", "install")
    assert_guards(npm_user)


def test_an_install_by_npx_outlives_its_cache(npm_user):
    assert "Copied" in npm_user.check("npx", "--yes", "fencepost", "install")
    shutil.rmtree(npm_user.home / ".npm")
    assert_guards(npm_user)


def test_a_missing_platform_package_is_named(npm_user, registry):
    (main,) = registry[1].glob("fencepost-[0-9]*.tgz")
    npm_user.check("npm", "install", "--global", "--offline", "--ignore-scripts", main)
    done = npm_user.run(["fencepost", "scan"])
    assert (done.returncode, done.stdout) == (2, "")
    assert "is missing" in done.stderr
