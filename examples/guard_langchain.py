"""Guards a LangChain agent through `fencepost hook --agent generic`.

guard = Fencepost(kinds={"terminal": "shell"})
agent = create_agent(model, tools, middleware=[guard])
agent.invoke({"messages": guard.prompt("Summarise my inbox.")})
"""

import json
import subprocess
import sys
import uuid
from collections.abc import Callable, Mapping
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ToolCallRequest
from langchain.messages import AnyMessage, HumanMessage, SystemMessage, ToolMessage


class Halted(Exception):
    """The run must not go on until a person has looked."""


class Fencepost(AgentMiddleware):
    """One conversation. `kinds` has the tools that are no outside service, by their names."""

    def __init__(self, kinds: Mapping[str, str] = {}) -> None:
        self.kinds, self.session = kinds, uuid.uuid4().hex

    def send(self, event: str, **fields: object) -> dict[str, str]:
        payload = json.dumps({"version": 1, "event": event, "session": self.session, **fields})
        command = ["fencepost", "hook", "--agent", "generic"]
        reply: dict[str, str] = json.loads(subprocess.check_output(command, input=payload.encode()))
        if "to_user" in reply:
            print(reply["to_user"], file=sys.stderr)
        if reply["action"] == "halt" or (event, reply["action"]) == ("prompt", "deny"):
            raise Halted(reply["reason"])
        return reply

    def prompt(self, typed: str) -> list[AnyMessage]:
        """The messages that start a run. Pass only what a person typed."""
        replies = [self.send("start"), self.send("prompt", text=typed)]
        notes = [SystemMessage(reply["to_model"]) for reply in replies if "to_model" in reply]
        return [*notes, HumanMessage(typed)]

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]
    ) -> ToolMessage:
        call = request.tool_call
        kind = self.kinds.get(call["name"], "service")
        tool = {"id": call["id"], "name": call["name"], "kind": kind, "input": call["args"]}
        before = self.send("call", tool=tool)
        if before["action"] == "deny":
            return ToolMessage(before["reason"], tool_call_id=call["id"], status="error")
        result: ToolMessage = handler(request)
        failed = result.status == "error"
        after = self.send("result", tool=tool, output=result.content, failed=failed)
        result.content = after.get("output", result.content)
        if notes := [reply["to_model"] for reply in (before, after) if "to_model" in reply]:
            result.content = "\n\n".join([result.text, *notes])
        return result
