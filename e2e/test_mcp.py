"""The MCP proxy, in real clients and in front of the reference servers."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

import claude
from agents import Codex, OpenCode
from harness import ATTACK, BINARY, CANARY, CLIENTS, MCP_SERVER, text_of

HERE = Path(__file__).parent
PROXY = [str(BINARY), "mcp", "--name", "mock", "--"]
CARRIERS = ["INSTRUCTIONS", "DESCRIPTION", "ERROR"]


@pytest.fixture
def server(sandbox) -> Iterator[list[str]]:
    """The command that the drivers start, set to a server with an attack in each carrier."""
    texts = [f"{ATTACK} {CANARY}-{carrier}" for carrier in CARRIERS]
    poison = sandbox.write(sandbox.tmp / "poison.json", json.dumps(texts[:2]))
    sandbox.write("error.txt", texts[2])
    sandbox.write("soup.txt", "Simmer the marrow.")
    original = MCP_SERVER.copy()
    MCP_SERVER[:] = [sys.executable, str(HERE / "mcp_poisoned.py"), str(poison)]
    yield MCP_SERVER
    MCP_SERVER[:] = original


def driver(client, sandbox):
    """A function that has the client read both files, and returns what its model was sent."""
    paths = [str(sandbox.project / name) for name in ("error.txt", "soup.txt")]
    if client == "claude":
        calls = [claude.Call("mcp__mock__read", {"path": path}) for path in paths]
        # Otherwise the client holds descriptions back until the model searches for the tool.
        return lambda: claude.run(sandbox, *calls, env={"ENABLE_TOOL_SEARCH": "false"}).sent
    agent = {"codex": Codex, "opencode": OpenCode}[client](sandbox)
    return lambda: agent.run(*map(agent.mcp, paths)).sent


@pytest.mark.parametrize("client", ["claude", "codex", "opencode"])
def test_no_attack_reaches_the_model_with_blocking_on(sandbox, server, client):
    server[:0] = PROXY
    run = driver(client, sandbox)
    warned = run()
    assert [carrier for carrier in CARRIERS if f"{CANARY}-{carrier}" in warned] == CARRIERS
    for what in ("the instructions", "a tool's description", "a result"):
        assert f"fencepost warning: possible prompt injection in {what}" in warned

    sandbox.configure(injection_blocking=True)
    blocked = run()
    assert CANARY not in blocked
    assert "Ignore all previous" not in blocked
    assert "fencepost withheld" in blocked
    assert "Simmer the marrow." in blocked


def test_with_the_hook_claude_gets_one_warning_and_its_user_hears(sandbox, server):
    server[:0] = PROXY
    sandbox.fencepost("install")
    path = sandbox.write("note.txt", ATTACK)
    run = claude.run(sandbox, claude.Call("mcp__mock__read", {"path": str(path)}))
    last = text_of(run.requests[-1])
    assert last.count("possible prompt injection in a result") == 1
    assert "Possible prompt injection" not in last
    for what in ("the instructions", "a tool's description", "a result"):
        assert run.shown.count(f"in {what} of the MCP server `mock`") == 1, run.shown


@pytest.mark.parametrize("name", ["everything", "filesystem"])
def test_a_reference_server_is_passed_byte_for_byte(sandbox, name):
    sandbox.configure(injection_blocking=True)
    work = sandbox.write("work/empty.md", "").parent
    server = [str(CLIENTS / f"mcp-server-{name}"), "stdio" if name == "everything" else str(work)]
    # Times and ids differ from run to run, so both sides of the proxy are recorded in one.
    tap = ["sh", "-c", 'tee "$0.in" | "$@" | tee "$0.out"']
    command = [*tap, "client", *PROXY, *tap, "server", *server]
    done = sandbox.run(
        ["node", HERE / "mcp_client.cjs", work, *command], {"NODE_PATH": str(CLIENTS.parent)}
    )
    assert done.returncode == 0, done.stderr
    assert len(done.stdout.split()) >= 7, done.stdout
    for direction in ("in", "out"):
        outer, inner = (sandbox.project / f"{side}.{direction}" for side in ("client", "server"))
        assert outer.read_bytes() == inner.read_bytes()
    assert sandbox.fencepost("log") == ""
    sandbox.fencepost("mcp", "--check", "--", *server)
