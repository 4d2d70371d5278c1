"""Guards an agent built on the Claude Agent SDK, also when it loads no settings files.

Usage: python guard_claude_sdk.py PROMPT
"""

import asyncio
import json
import shutil
import sys

from claude_agent_sdk import ClaudeAgentOptions, ResultMessage, query

EVENTS = (
    "SessionStart",
    "SubagentStart",
    "UserPromptSubmit",
    "InstructionsLoaded",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PostToolBatch",
)


def fencepost_settings() -> str:
    """The SDK runs Claude Code, which takes hooks from `settings` whatever its sources are."""
    program = shutil.which("fencepost")
    if not program:
        # The client would go on without a hook that it cannot start.
        raise FileNotFoundError("fencepost is not on PATH")
    hook = {"type": "command", "command": program, "args": ["hook"]}
    return json.dumps({"hooks": {event: [{"hooks": [hook]}] for event in EVENTS}})


async def main(prompt: str) -> None:
    options = ClaudeAgentOptions(
        allowed_tools=["Read"],
        cli_path=shutil.which("claude"),  # With none installed, the SDK uses its own copy.
        setting_sources=[],
        settings=fencepost_settings(),
    )
    async for message in query(prompt=prompt, options=options):
        if isinstance(message, ResultMessage):
            halted = message.terminal_reason == "hook_stopped"
            print("Halted: see `fencepost log`." if halted else message.result)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
