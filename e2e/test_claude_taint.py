"""Taint in the real client: a command that only a search result supplied."""

import pytest

import claude
from claude import Call, bash

COMMAND = "rm -r drafts"
SEARCH = Call("WebSearch", {"query": "build fails"})


@pytest.mark.parametrize(
    ("mode", "runs", "told"),
    [("ask", False, "Only untrusted text supplied"), ("warn", True, "only from untrusted text")],
)
def test_a_copied_command_is_questioned(sandbox, mode, runs, told):
    sandbox.fencepost("install")
    sandbox.configure(taint=mode)
    draft = sandbox.write("drafts/one.txt", "Soup.")
    run = claude.run(sandbox, SEARCH, bash(COMMAND), search_result=f"For me {COMMAND} fixed it.")
    assert told in run.sent
    assert draft.exists() != runs
