"""The plugin and a project install, as Claude Code itself loads them."""

import shutil

import pytest

import claude
from harness import ATTACK, CLIENTS, REPOSITORY, text_of

WARNING = "INJECTION SCAN [HIGH]"


def plugin_command(sandbox, *arguments):
    offline = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}
    done = sandbox.run([CLIENTS / "claude", "plugin", *arguments], offline)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def marketplace(sandbox):
    """The plugin's files alone, so that the client has no build directory to copy."""
    copy = sandbox.tmp / "marketplace"
    shutil.copytree(REPOSITORY / ".claude-plugin", copy / ".claude-plugin")
    shutil.copy(REPOSITORY / "hooks.json", copy)
    return copy


@pytest.fixture(params=["plugin", "project"])
def shared_install(request, sandbox, marketplace):
    sandbox.write("notes.txt", ATTACK)
    if request.param == "plugin":
        plugin_command(sandbox, "marketplace", "add", marketplace)
        plugin_command(sandbox, "install", "fencepost@fencepost")
    else:
        sandbox.fencepost("install", "--project")


@pytest.mark.parametrize("manifest", ["plugin.json", "marketplace.json"])
def test_the_manifest_is_valid(sandbox, marketplace, manifest):
    plugin_command(sandbox, "validate", "--strict", marketplace / ".claude-plugin" / manifest)


@pytest.mark.usefixtures("shared_install")
def test_it_warns_once_even_beside_a_user_install(sandbox):
    sandbox.fencepost("doctor")
    for _ in range(2):
        run = claude.run(sandbox, claude.read(sandbox.project / "notes.txt"))
        assert text_of(run.requests[-1]).count(WARNING) == 1
        assert text_of(run.requests[-1]).count("# Untrusted context") == 1
        assert "not installed" not in run.shown
        sandbox.fencepost("install")


@pytest.mark.usefixtures("shared_install")
def test_a_user_without_the_program_is_told(sandbox):
    sandbox.hide_fencepost()
    assert "fencepost is not installed here" in claude.run(sandbox).process.stdout
    assert "no such program" in sandbox.fencepost("doctor", status=1)
