"""An MCP server on stdio. Its one tool, `read`, returns the file at `path`, as an error if `error`.

The text comes from a file so that it is in no request unless the tool's result put it there.
"""

import json
import sys
from pathlib import Path
from typing import Any

PROPERTIES = {"path": {"type": "string"}, "error": {"type": "boolean"}}
TOOL = {
    "name": "read",
    "description": "Returns a note.",
    "annotations": {"readOnlyHint": True},
    "inputSchema": {"type": "object", "properties": PROPERTIES},
}


def answer(method: str, params: dict[str, Any]) -> dict[str, Any]:
    result: dict[str, Any]
    match method:
        case "initialize":
            result = {
                "protocolVersion": params["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "mock", "version": "1"},
            }
        case "tools/list":
            result = {"tools": [TOOL]}
        case "tools/call":
            arguments = params["arguments"]
            content = [{"type": "text", "text": Path(arguments["path"]).read_text()}]
            result = {"content": content, "isError": arguments.get("error", False)}
        case _:
            return {"error": {"code": -32601, "message": "Method not found"}}
    return {"result": result}


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request:
            reply = answer(request["method"], request.get("params", {}))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
