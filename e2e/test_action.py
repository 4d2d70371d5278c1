"""The GitHub Action's scripts, run as a runner runs them, against a release on loopback."""

import hashlib
import json
import re
import subprocess

import pytest
import yaml

import claude
from harness import ATTACK, BINARY, CANARY, REPOSITORY, serve_files

ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text())


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Yields the server's URL and the archive, which lies where GitHub would have it."""
    root = tmp_path_factory.mktemp("server")
    tag = "v" + subprocess.check_output([BINARY, "--version"], text=True).split()[1]
    folder = root / "owner/fencepost/releases/download" / tag
    platform = subprocess.check_output(["node", "-p", "process.platform + '-' + process.arch"])
    targets = json.loads((REPOSITORY / "packaging/targets.json").read_text())
    target = targets[platform.decode().strip()]
    subprocess.run([REPOSITORY / "packaging/archive", BINARY, target, folder], check=True)
    (archive,) = folder.iterdir()
    with serve_files(root) as url:
        yield url, archive


class Job:
    def __init__(self, sandbox, url, archive):
        self.sandbox, self.sums = sandbox, archive.with_name("SHA256SUMS")
        self.digest = hashlib.sha256(archive.read_bytes()).hexdigest()
        self.sums.write_text(f"{'0' * 64}  other.zip\n{self.digest}  {archive.name}\n")
        self.path, self.state = (
            sandbox.write(sandbox.tmp / name, "") for name in ("path", "state")
        )
        sandbox.hide_fencepost()
        sandbox.env |= {
            "CI": "true",
            "GITHUB_ACTION_REPOSITORY": "owner/fencepost",
            "GITHUB_PATH": str(self.path),
            "GITHUB_SERVER_URL": url,
            "GITHUB_STATE": str(self.state),
            "RUNNER_TEMP": str(sandbox.tmp),
            "RUNNER_TOOL_CACHE": str(sandbox.home / "tools"),
        }

    def run(self, script, status, env):
        done = self.sandbox.run(["node", REPOSITORY / ACTION["runs"][script]], env)
        assert (done.returncode, done.stderr) == (status, ""), done.stdout
        return done.stdout

    def step(self, status=0, **inputs):
        values = {name: spec.get("default", "") for name, spec in ACTION["inputs"].items()}
        values |= {name.replace("_", "-"): value for name, value in inputs.items()}
        assert values.keys() == ACTION["inputs"].keys()
        printed = self.run("main", status, {f"INPUT_{k.upper()}": v for k, v in values.items()})
        for directory in self.path.read_text().splitlines():
            self.sandbox.prepend_path(directory)
        return printed

    def end(self, status=0):
        saved = (line.split("=", 1) for line in self.state.read_text().splitlines())
        return self.run("post", status, {f"STATE_{name}": value for name, value in saved})


@pytest.fixture
def job(sandbox, server):
    return Job(sandbox, *server)


def test_the_release_workflow_builds_each_target():
    workflow = yaml.safe_load((REPOSITORY / ".github/workflows/release.yml").read_text())
    built = {row["target"] for row in workflow["jobs"]["build"]["strategy"]["matrix"]["include"]}
    assert built == set(json.loads((REPOSITORY / "packaging/targets.json").read_text()).values())


def test_install_puts_the_release_on_the_path(job, sandbox):
    job.step(mode="install", sha256=job.digest.upper())
    assert sandbox.check("fencepost", "--version") == sandbox.fencepost("--version")
    assert job.end() == ""


def test_nothing_is_unpacked_without_the_right_checksum(job, sandbox):
    assert "has the checksum" in job.step(1, sha256="0" * 64)
    assert "status 404" in job.step(1, version="9.9.9")
    assert "`mode` is" in job.step(1, mode="toString")
    job.sums.write_text(job.sums.read_text().replace(job.digest, "1" * 64))
    assert "has the checksum" in job.step(1)
    job.sums.write_text("")
    assert "does not list" in job.step(1)
    assert not (sandbox.home / "tools").exists()


def test_a_scan_decides_the_job_and_its_text_is_no_workflow_command(job, sandbox):
    sandbox.write("soup.md", "Simmer for an hour.\n")
    job.step()
    sandbox.write("--##[add-mask].md", ATTACK)
    printed = job.step(1, path="soup.md\n--##[add-mask].md", sarif="out.sarif")
    assert "##[add-mask]" in printed
    live = re.sub(r"(?s)::stop-commands::(\S+)\n.*?\n::\1::\n", "", printed)
    assert live == "::error::fencepost: the scan found possible prompt injection\n"
    assert json.loads((sandbox.project / "out.sarif").read_text())["runs"][0]["results"]
    assert "could not be scanned" in job.step(1, path="missing.md")


def test_a_pull_request_cannot_add_to_the_baseline(job, sandbox):
    def commit(name):
        sandbox.write(name, f"{name}\n\n{ATTACK}\n")
        sandbox.fencepost("scan", "--write-baseline", "accepted.json")
        sandbox.check("git", "add", "--all")
        sandbox.check("git", "-c", "user.name=a", "-c", "user.email=a@b.test", "commit", "-m", name)
        sandbox.env["GITHUB_SHA"] = sandbox.check("git", "rev-parse", "HEAD").strip()

    sandbox.check("git", "init")
    commit("old.md")
    job.step(baseline="accepted.json")
    sandbox.env["GITHUB_REF"] = "refs/pull/1/merge"
    assert "fetch-depth" in job.step(1, baseline="accepted.json")
    commit("new.md")
    printed = job.step(1, baseline="accepted.json")
    assert ("new.md" in printed, "old.md" in printed) == (True, False)


def test_a_guarded_job_passes_only_if_the_hook_ran_and_blocked_nothing(job, sandbox):
    job.step(mode="guard")
    assert "nothing shows that the hook" in job.end(1)
    claude.run(sandbox, claude.read(sandbox.write("soup.md", "Simmer for an hour.")))
    job.end()
    assert CANARY not in claude.run(sandbox, claude.read(sandbox.write("notes.txt", ATTACK))).sent
    assert "was blocked" in job.end(1)

    # A self-hosted runner keeps its home from one job to the next.
    job.step(mode="guard")
    assert "nothing shows that the hook" in job.end(1)


def test_a_refused_call_fails_a_guarded_job(job, sandbox):
    job.step(mode="guard")
    claude.run(sandbox, claude.bash("echo '{}' > .fencepost.json"))
    assert not (sandbox.project / ".fencepost.json").exists()
    assert "refused" in job.end(1)


def test_a_checkout_that_switches_hooks_off_fails_before_the_agent_starts(job, sandbox):
    sandbox.write(".claude/settings.json", '{"disableAllHooks": true}')
    assert "`doctor` failed" in job.step(1, mode="guard")
