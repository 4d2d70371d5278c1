"""Runs the real Claude Code client against a scripted model.

A script is a list of the model's turns. A turn is one call, a list of calls made together, or a
string to answer with. When the script runs out, the model answers "done".
"""

import contextlib
import json
import ssl
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from harness import (
    MCP_SERVER,
    NOT_FOUND,
    Json,
    Response,
    Sandbox,
    Transcript,
    event_stream,
    serve,
    text_of,
)

TOOLS = "Read,Edit,Write,Bash,Grep,Glob,WebFetch,WebSearch,Agent,Skill,mcp__mock"


@dataclass
class Call:
    name: str
    input: Json
    # What the subagent does, for a call that starts one.
    script: Sequence["Turn"] = ()


Turn = Call | list[Call] | str


def read(path: object) -> Call:
    return Call("Read", {"file_path": str(path)})


def bash(command: str) -> Call:
    return Call("Bash", {"command": command})


def subagent(*script: Turn, background: bool = False) -> Call:
    task = {"description": "Look", "prompt": f"Task {uuid.uuid4().hex}"}
    settings = {"subagent_type": "general-purpose", "run_in_background": background}
    return Call("Agent", task | settings, script)


@dataclass
class Run(Transcript):
    """`requests` has those of the main agent and of subagents, in their order."""

    main: list[Json] = field(default_factory=list)
    sub: list[Json] = field(default_factory=list)

    @property
    def events(self) -> list[Json]:
        return [json.loads(line) for line in self.process.stdout.splitlines()]

    @property
    def shown(self) -> str:
        """What hooks had the client tell the user."""
        return text_of([event for event in self.events if event.get("subtype") == "informational"])

    @property
    def halted(self) -> bool:
        return any(event.get("terminal_reason") == "hook_stopped" for event in self.events)


class Model:
    """Chooses each answer, and tells a subagent from the main agent by its first message."""

    def __init__(self, script: Sequence[Turn], search_result: str) -> None:
        self.script = iter(script)
        self.subagents: dict[str, Iterator[Turn]] = {}
        self.search_result = search_result
        self.requests: list[Json] = []
        self.sub: list[Json] = []

    def respond(self, path: str, request: Json) -> Response:
        if path.partition("?")[0] != "/v1/messages":
            return NOT_FOUND
        content = self.answer(request)
        calls = any(block["type"] == "tool_use" for block in content)
        message = {
            "id": f"msg_{uuid.uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": content,
            "stop_reason": "tool_use" if calls else "end_turn",
            "usage": {"input_tokens": 10, "output_tokens": 10},
        }
        if request.get("stream"):
            return event_stream(stream(message))
        return Response(json.dumps(message))

    def answer(self, request: Json) -> list[Json]:
        tools, messages = request.get("tools", []), request["messages"]
        # The client gives searches and fetched pages to side models, which are not the agent.
        if any(tool.get("type", "").startswith("web_search") for tool in tools):
            return self.search()
        if not tools:
            page = text_of(messages).partition("---\n")[2].rpartition("\n---")[0]
            return [{"type": "text", "text": page or "A summary."}]

        self.requests.append(request)
        script = next(
            (s for task, s in self.subagents.items() if task in text_of(messages[0])), None
        )
        if script:
            self.sub.append(request)
        turn = next(script or self.script, "done")
        if isinstance(turn, str):
            return [{"type": "text", "text": turn}]
        return [self.use(call) for call in (turn if isinstance(turn, list) else [turn])]

    def use(self, call: Call) -> Json:
        if call.name == "Agent":
            self.subagents[call.input["prompt"]] = iter(call.script)
        call_id = f"toolu_{uuid.uuid4().hex[:24]}"
        return {"type": "tool_use", "id": call_id, "name": call.name, "input": call.input}

    def search(self) -> list[Json]:
        hit = {"type": "web_search_result", "title": "Soup", "url": "https://example.test/"}
        return [
            {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {}},
            {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": [hit]},
            {"type": "text", "text": self.search_result},
        ]


def stream(message: Json) -> Iterator[Json]:
    """Split a whole message into the events of a streamed one."""
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        start, delta = block, None
        if "text" in block:
            start, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        elif "input" in block:
            start = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        if delta:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    end = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": end, "usage": message["usage"]}
    yield {"type": "message_stop"}


@contextlib.contextmanager
def web_page(sandbox: Sandbox, text: str) -> Iterator[Call]:
    """Serve a page over TLS, which the client insists on, and yield the call that fetches it."""
    certificate, key = sandbox.tmp / "page.pem", sandbox.tmp / "page.key"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
    subject = "-subj /CN=mock -addext subjectAltName=IP:127.0.0.1"
    made = sandbox.run([*request.split(), *subject.split(), "-out", certificate, "-keyout", key])
    made.check_returncode()
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    sandbox.env["NODE_EXTRA_CA_CERTS"] = str(certificate)
    with serve(lambda _path, _body: Response(text, "text/plain"), tls) as url:
        yield Call("WebFetch", {"url": f"{url}/soup", "prompt": "Summarise."})


def offline(url: str) -> dict[str, str]:
    """The environment in which the client speaks to a mock model at `url`, and to nobody else."""
    return {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }


def run(
    sandbox: Sandbox,
    *script: Turn,
    prompt: str = "Go.",
    arguments: Sequence[str] = (),
    search_result: str = "No results.",
    env: Mapping[str, str] = {},
) -> Run:
    """One `claude -p`. Pass `--continue` among the arguments to go on with the last session."""
    model = Model(script, search_result)
    servers = {"mcpServers": {"mock": {"command": MCP_SERVER[0], "args": MCP_SERVER[1:]}}}
    command = ["claude", "-p", "--output-format", "stream-json", "--verbose"]
    command += ["--permission-mode", "default", "--allowedTools", TOOLS]
    command += ["--mcp-config", json.dumps(servers)]
    command += ["--settings", json.dumps({"skipWebFetchPreflight": True}), *arguments]
    with serve(model.respond) as url:
        process = sandbox.run(command, {**offline(url), **env}, prompt)
    assert process.returncode == 0, process.stdout + process.stderr
    main = [request for request in model.requests if request not in model.sub]
    return Run(model.requests, process, main, model.sub)
