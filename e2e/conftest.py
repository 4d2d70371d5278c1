"""Fixtures for every end-to-end test. Start the tests with `e2e/run`."""

import fcntl
import os
import socket
import struct
from pathlib import Path

import pytest

from harness import Sandbox


def pytest_sessionstart() -> None:
    """Bring up loopback, which starts down in a new network namespace."""
    if "FENCEPOST_E2E_ISOLATED" in os.environ:
        set_interface_flags, up = 0x8914, 1
        with socket.socket() as sock:
            fcntl.ioctl(sock, set_interface_flags, struct.pack("16sH22x", b"lo", up))


@pytest.fixture
def sandbox(tmp_path: Path) -> Sandbox:
    return Sandbox(tmp_path.resolve())
