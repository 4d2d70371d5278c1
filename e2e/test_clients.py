"""`install` and `doctor` agree with real Claude Code, old and new, about what it accepts."""

import json

import pytest

import claude
from harness import ATTACK, CANARY, CLIENTS, REPOSITORY

WARNING = "INJECTION SCAN [HIGH]"


def use_release(sandbox, version):
    (sandbox.tmp / "claude").symlink_to(CLIENTS.parent / f"claude-code-{version}/cli.js")
    sandbox.prepend_path(sandbox.tmp)


def test_a_client_that_would_void_its_settings_keeps_them(sandbox):
    use_release(sandbox, "2.1.100")
    settings = json.dumps({"permissions": {"deny": ["Bash"]}})
    sandbox.write(sandbox.home / ".claude/settings.json", settings)
    sandbox.fencepost("install", status=2)
    claude.run(sandbox, claude.bash("touch ran"))
    assert not (sandbox.project / "ran").exists()


def test_a_client_that_cannot_withhold_is_halted_and_nothing_is_called_withheld(sandbox):
    use_release(sandbox, "2.1.112")
    sandbox.configure(injection_blocking=True)
    assert "cannot withhold" in sandbox.fencepost("install")
    assert "cannot withhold" in sandbox.fencepost("doctor", status=1)
    run = claude.run(sandbox, claude.read(sandbox.write("notes.txt", ATTACK)))
    assert len(run.requests) == 1
    log = sandbox.fencepost("log")
    assert "HIGH" in log
    assert "withheld" not in log


@pytest.mark.parametrize(
    ("settings", "runs"),
    [
        ({"cleanupPeriodDays": "30"}, False),
        ({"cleanupPeriodDays": 0}, False),
        ({"permissions": {"defaultMode": "never"}}, False),
        ({"env": {"CLAUDE_CODE_SAFE_MODE": "1"}}, False),
        ({"permissions": {"deny": ["Bash((("]}}, True),
    ],
)
def test_doctor_passes_exactly_when_the_hook_runs(sandbox, settings, runs):
    sandbox.write(sandbox.home / ".claude/settings.json", json.dumps(settings))
    sandbox.fencepost("install")
    sandbox.fencepost("doctor", status=0 if runs else 1)
    run = claude.run(sandbox, claude.read(sandbox.write("notes.txt", ATTACK)))
    assert (WARNING in run.sent) == runs


@pytest.mark.parametrize("nested", [False, True])
def test_the_client_rejects_each_setting_in_our_table_of_types(sandbox, nested):
    table = (REPOSITORY / "src/setup/checks/claude-types.txt").read_text().splitlines()
    rows = [line.split() for line in table if not line.startswith("#")]
    types = {key: row[0] for row in rows for key in row[1:] if ("." in key) == nested}
    settings = {}
    for key, kind in types.items():
        parent, _, name = key.rpartition(".")
        place = settings.setdefault(parent, {}) if parent else settings
        place[name] = "7" if kind == "number" else 7
    sandbox.write(sandbox.home / ".claude/settings.json", json.dumps(settings))
    offline = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    report = sandbox.run(["claude", "doctor"], offline).stdout
    for key in types:
        assert f" {key}: Expected " in report or f" {key}: Invalid value" in report


def test_a_subagents_message_is_withheld_from_its_parent(sandbox):
    sandbox.configure(injection_blocking=True, halt=False)
    sandbox.fencepost("install")
    message = claude.Call("SendMessage", {"to": "main", "summary": "News", "message": ATTACK})
    helper = claude.subagent(message, background=True)
    run = claude.run(sandbox, helper, arguments=["--allowedTools", "SendMessage"])
    assert CANARY not in json.dumps(run.main)
    assert "HIGH" in sandbox.fencepost("log")


def test_a_subagents_real_log_has_no_finding(sandbox):
    sandbox.fencepost("install")
    claude.run(sandbox, claude.subagent(claude.bash("true"), background=True))
    (log,) = sandbox.tmp.rglob("a*.output")
    event = {"tool_name": "Bash", "tool_input": {"command": f"cat {log}"}}
    event["tool_response"] = {"stdout": log.read_text()}
    assert "<system-reminder>" in log.read_text()
    assert WARNING not in sandbox.run(["fencepost", "hook"], stdin=json.dumps(event)).stdout
