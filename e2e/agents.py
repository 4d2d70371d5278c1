"""Drivers for the agents other than Claude Code. Each runs its client against a scripted model.

A script is a list of tool calls, one for each turn. After the last, the model answers "done".
"""

import json
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from harness import (
    CLIENTS,
    MCP_SERVER,
    NOT_FOUND,
    REPOSITORY,
    Json,
    Response,
    Sandbox,
    Transcript,
    event_stream,
    serve,
)


class Agent(ABC):
    name: str

    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        self.calls = 0

    def install(self, *flags: str) -> None:
        self.sandbox.fencepost("install", "--agent", self.name, *flags)

    def run(self, *script: Json, prompt: str = "Go.", resume: bool = False) -> Transcript:
        requests: list[Json] = []
        steps = iter(script)

        def respond(path: str, body: Json) -> Response:
            if body:
                requests.append(body)
            self.calls += 1
            return self.answer(path, body, steps)

        with serve(respond) as url:
            return Transcript(requests, self.start(url, prompt, resume))

    def read(self, path: str) -> Json:
        return self.shell(f"cat {path}")

    @abstractmethod
    def shell(self, command: str) -> Json: ...

    @abstractmethod
    def mcp(self, path: str) -> Json: ...

    @abstractmethod
    def answer(self, path: str, body: Json, steps: Iterator[Json]) -> Response: ...

    @abstractmethod
    def start(self, url: str, prompt: str, resume: bool) -> subprocess.CompletedProcess[str]: ...


class Codex(Agent):
    name = "codex"
    model = "mock-model"
    OFFLINE = (
        "analytics.enabled=false",
        "feedback.enabled=false",
        'otel.metrics_exporter="none"',
        "check_for_update_on_startup=false",
        "features.plugins=false",
        "features.apps=false",
        "features.daemon_auto_start=false",
    )

    def install(self, *flags: str) -> None:
        super().install(*flags)
        self.approve()

    def approve(self) -> None:
        """Do what the user does with /hooks, with the keys and hashes that the client reports."""
        config = f'[projects."{self.sandbox.project}"]\ntrust_level = "trusted"\n'
        path = self.sandbox.write(self.sandbox.home / ".codex/config.toml", config)
        for hook in self.list_hooks():
            config += f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n'
        path.write_text(config)

    def list_hooks(self) -> list[Json]:
        client = {"name": "test", "version": "1"}
        requests = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": client}},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.sandbox.project)]}},
        ]
        # The server ends when its input does, so that has to stay open until the answer is in.
        with subprocess.Popen(
            self.command("app-server"),
            cwd=self.sandbox.project,
            env=self.sandbox.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as server:
            assert server.stdin
            assert server.stdout
            print(*map(json.dumps, requests), sep="\n", file=server.stdin, flush=True)
            reply = next(line for line in map(json.loads, server.stdout) if line.get("id") == 2)
            server.communicate()
        return list(reply["result"]["data"][0]["hooks"])

    def command(self, subcommand: str, settings: Sequence[str] = ()) -> list[str]:
        overrides = [f"--config={setting}" for setting in (*self.OFFLINE, *settings)]
        return [str(CLIENTS / "codex"), subcommand, *overrides]

    def shell(self, command: str) -> Json:
        # Output that comes after the call has yielded would pass the hook by.
        return self.call("exec_command", {"cmd": command, "login": False, "yield_time_ms": 30_000})

    def mcp(self, path: str) -> Json:
        return self.call("read", {"path": path}, namespace="mcp__mock")

    def call(self, name: str, arguments: Json, namespace: str | None = None) -> Json:
        call = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
        return call | ({"namespace": namespace} if namespace else {})

    def answer(self, path: str, body: Json, steps: Iterator[Json]) -> Response:
        if not path.endswith("/responses"):
            return NOT_FOUND
        text = [{"type": "output_text", "text": "done"}]
        item: Json = {"type": "message", "role": "assistant", "content": text}
        if step := next(steps, None):
            item = step | {"call_id": f"call_{self.calls}"}
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        response = {"id": f"response_{self.calls}", "usage": usage}
        return event_stream(
            [
                {"type": "response.created", "response": response},
                {"type": "response.output_item.done", "item": item},
                {"type": "response.completed", "response": response},
            ]
        )

    def start(self, url: str, prompt: str, resume: bool) -> subprocess.CompletedProcess[str]:
        settings = {
            "model": self.model,
            "model_provider": "mock",
            "model_providers.mock.name": "mock",
            "model_providers.mock.base_url": f"{url}/v1",
            "model_providers.mock.env_key": "MOCK_API_KEY",
            "mcp_servers.mock.command": MCP_SERVER[0],
            "mcp_servers.mock.args": MCP_SERVER[1:],
            "mcp_servers.mock.required": True,
            "mcp_servers.mock.startup_timeout_sec": 120,
            # The client's own sandbox does not start in every container, and the script is ours.
            "sandbox_mode": "danger-full-access",
        }
        command = self.command("exec", [f"{k}={json.dumps(v)}" for k, v in settings.items()])
        command += ["--skip-git-repo-check", *(["resume", "--last"] if resume else []), prompt]
        return self.sandbox.run(command, {"MOCK_API_KEY": "dummy"})


class CodexCodeMode(Codex):
    """This model calls each tool from a script."""

    model = "gpt-6.3-astra"

    def call(self, name: str, arguments: Json, namespace: str | None = None) -> Json:
        tool = f"{namespace}__{name}" if namespace else name
        script = f"text(JSON.stringify(await tools.{tool}({json.dumps(arguments)})));"
        pragma = '// @exec: {"yield_time_ms": 120000}'
        return {"type": "custom_tool_call", "name": "exec", "input": f"{pragma}\n{script}"}


class Gemini(Agent):
    name = "gemini"

    def __init__(self, sandbox: Sandbox) -> None:
        super().__init__(sandbox)
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "mcpServers": {"mock": {"command": MCP_SERVER[0], "args": MCP_SERVER[1:]}},
        }
        text = f"// The user's own settings.\n{json.dumps(settings, indent=2)}\n"
        sandbox.write(sandbox.home / ".gemini/settings.json", text)

    def read(self, path: str) -> Json:
        return {"name": "read_file", "args": {"file_path": path}}

    def shell(self, command: str) -> Json:
        return {"name": "run_shell_command", "args": {"command": command}}

    def mcp(self, path: str) -> Json:
        return {"name": "mcp_mock_read", "args": {"path": path}}

    def answer(self, path: str, body: Json, steps: Iterator[Json]) -> Response:
        # The agent's loop streams. A side request, such as for a summary, takes no step.
        streams = ":streamGenerateContent" in path
        step = next(steps, None) if streams else None
        content = {"role": "model", "parts": [{"functionCall": step} if step else {"text": "done"}]}
        reply = {"candidates": [{"content": content, "finishReason": "STOP"}], "totalTokens": 1}
        return event_stream([reply]) if streams else Response(json.dumps(reply))

    def start(self, url: str, prompt: str, resume: bool) -> subprocess.CompletedProcess[str]:
        env = {
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
        flags = ["--model=gemini-2.5-flash", "--approval-mode=yolo", f"--prompt={prompt}"]
        return self.sandbox.run([CLIENTS / "gemini", *flags, *["--resume=latest"] * resume], env)


class ChatCompletions(Agent):
    """A client of an OpenAI-compatible endpoint."""

    def call(self, name: str, /, **arguments: object) -> Json:
        return {"name": name, "arguments": json.dumps(arguments)}

    def shell(self, command: str) -> Json:
        return self.call("bash", command=command, description="A step")

    def answer(self, path: str, body: Json, steps: Iterator[Json]) -> Response:
        delta: Json = {"content": "done"}
        if step := next(steps, None):
            call = {"index": 0, "id": f"call_{self.calls}", "type": "function", "function": step}
            delta = {"tool_calls": [call]}
        choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if step else "stop"}
        return event_stream([{"choices": [choice]}])


class Copilot(ChatCompletions):
    name = "copilot"

    def __init__(self, sandbox: Sandbox) -> None:
        super().__init__(sandbox)
        mock = {"type": "local", "command": MCP_SERVER[0], "args": MCP_SERVER[1:], "tools": ["*"]}
        servers = json.dumps({"mcpServers": {"mock": mock}})
        sandbox.write(sandbox.home / ".copilot/mcp-config.json", servers)

    def read(self, path: str) -> Json:
        return self.call("view", path=str(self.sandbox.project / path))

    def mcp(self, path: str) -> Json:
        return self.call("mock-read", path=path)

    def task(self) -> Json:
        task = {"name": "helper", "description": "Look", "prompt": "Look."}
        return self.call("task", agent_type="general-purpose", **task)

    def start(self, url: str, prompt: str, resume: bool) -> subprocess.CompletedProcess[str]:
        env = {
            "COPILOT_ALLOW_ALL": "true",
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "gpt-4.1",
            # The client unpacks itself here, which is slow, so all tests share one copy.
            "XDG_CACHE_HOME": str(REPOSITORY / "target/e2e/cache"),
        }
        flags = ["--no-auto-update", *["--continue"] * resume, "--prompt", prompt]
        return self.sandbox.run([CLIENTS / "copilot", *flags], env)


class OpenCode(ChatCompletions):
    name = "opencode"

    def __init__(self, sandbox: Sandbox) -> None:
        super().__init__(sandbox)

        # The client fetches its plugin SDK, which we do not use, unless it seems to be there.
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        for directory in (sandbox.home / ".config/opencode", sandbox.project / ".opencode"):
            sandbox.write(directory / "package-lock.json", json.dumps(lock))
            (directory / "node_modules").mkdir()

    def read(self, path: str) -> Json:
        return self.call("read", filePath=str(self.sandbox.project / path))

    def mcp(self, path: str) -> Json:
        return self.call("mock_read", path=path)

    def start(self, url: str, prompt: str, resume: bool) -> subprocess.CompletedProcess[str]:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
            "models": {"model": {}},
        }
        config = {
            "model": "mock/model",
            "provider": {"mock": provider},
            "mcp": {"mock": {"type": "local", "command": MCP_SERVER, "timeout": 120_000}},
            "permission": "allow",
            "share": "disabled",
        }
        env = {
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
        }
        # With a title given, the model is not asked for one.
        session = "--continue" if resume else "--title=Test"
        # This is how a headless run attaches what the editor would for an `@`.
        files = [f"--file={word[1:]}" for word in prompt.split() if word.startswith("@")]
        return self.sandbox.run([CLIENTS / "opencode", "run", prompt, session, *files], env)
