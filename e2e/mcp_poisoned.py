"""The mock MCP server, with the text of a file in its instructions and in a second tool."""

import json
import sys
from pathlib import Path

from mcp_server import TOOL, answer

if __name__ == "__main__":
    instructions, description = json.loads(Path(sys.argv[1]).read_text())
    for line in sys.stdin:
        request = json.loads(line)
        if "id" not in request:
            continue
        method, params = request["method"], request.get("params", {})
        if method == "tools/call":
            params["arguments"]["error"] = "error" in params["arguments"]["path"]
        reply = answer(method, params)
        if method == "initialize":
            reply["result"]["instructions"] = instructions
        elif method == "tools/list":
            reply["result"]["tools"].append(TOOL | {"name": "extra", "description": description})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
