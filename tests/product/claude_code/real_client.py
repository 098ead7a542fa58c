"""A pinned copy of Claude Code, and a network in which it can reach nothing but loopback."""

import fcntl
import os
import pwd
import shutil
import socket
import struct
import subprocess

import platformdirs
import pytest
from filelock import FileLock

VERSION = "2.1.358"
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


def fetched():
    """It is proprietary and large, so it lives in the cache. A copy on PATH is never used."""
    folder = platformdirs.user_cache_path("wellworn") / f"claude-code-{VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "complete").exists():
            if not shutil.which("npm"):
                _unavailable("npm is needed to fetch Claude Code")
            options = [
                "--prefix",
                folder,
                "--no-save",
                "--no-audit",
                "--no-fund",
                "--ignore-scripts",
            ]
            # npm finds its registry in the real home folder.
            environment = os.environ | {"HOME": pwd.getpwuid(os.getuid()).pw_dir}
            command = ["npm", "install", *options, f"@anthropic-ai/claude-code@{VERSION}"]
            done = subprocess.run(command, env=environment, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
        programs = sorted(folder.glob("node_modules/@anthropic-ai/claude-code-*/claude"))
        assert programs, f"npm installed no program for this platform in {folder}"
        (folder / "complete").touch()
    return programs[0]


def isolation():
    """The words that run a command in a network namespace of its own."""
    words = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    if not shutil.which("unshare") or subprocess.run([*words, "true"]).returncode:
        _unavailable("network namespaces are needed to keep Claude Code off the network")
    return words


def raise_loopback():
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))


def _unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
