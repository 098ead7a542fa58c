"""A copy of a project under bubblewrap: no network, no home folder, and nothing else writable."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from wellworn.stack import binaries
from wellworn_core.errors import Unavailable

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
# What programs need of /etc in order to start. The rest of it can hold secrets.
_SETTINGS = ("alternatives", "ld.so.cache", "passwd", "group", "localtime", "nsswitch.conf")
_HOME = "/run/home"
_KEPT_OUTPUT_BYTES = 2000
_REFUSAL = "Nothing was run: a replay needs a sandbox"


@dataclass(frozen=True)
class Sandbox:
    _command: tuple[str, ...]

    def run(self, script: str, seconds: float) -> tuple[int | None, str]:
        """Its exit status, or None if it ran out of time, and the end of its output."""
        shell = "/bin/bash" if Path("/bin/bash").exists() else "/bin/sh"
        with tempfile.TemporaryFile() as output:
            try:
                status: int | None = subprocess.run(
                    [*self._command, shell, "-c", script],
                    env={},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    timeout=seconds,
                    check=False,
                ).returncode
            except subprocess.TimeoutExpired:
                status = None
            output.seek(max(0, output.seek(0, os.SEEK_END) - _KEPT_OUTPUT_BYTES))
            return status, output.read().decode(errors="replace").strip()


@contextmanager
def sandbox(project: Path) -> Iterator[Sandbox]:
    """Raises `Unavailable` where there can be none. No step ever runs outside one."""
    program = _bubblewrap()
    with tempfile.TemporaryDirectory(prefix="wellworn-replay-") as scratch:
        copy, temporary = Path(scratch, "project"), Path(scratch, "tmp")
        copy.mkdir()
        temporary.mkdir()
        made = Sandbox((str(program), *_options(project, copy, temporary)))
        status, output = made.run("true", 30)
        if status != 0:
            raise Unavailable(f"{_REFUSAL}, and bubblewrap cannot make one here: {output}")
        shutil.copytree(
            project,
            copy,
            symlinks=True,
            dirs_exist_ok=True,
            ignore=lambda folder, names: [n for n in names if _is_left(Path(folder, n), scratch)],
        )
        yield made


def _bubblewrap() -> Path:
    if sys.platform != "linux":
        raise Unavailable(f"{_REFUSAL}, and bubblewrap runs only on Linux.")
    if found := binaries.installed("bwrap"):
        return found
    raise Unavailable(
        f"{_REFUSAL}, and bubblewrap is not installed. Install the package `bubblewrap`, or set "
        "WELLWORN_BWRAP to the path of its `bwrap`."
    )


def _options(project: Path, copy: Path, temporary: Path) -> Iterator[str]:
    yield from ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
    yield from ("--proc", "/proc", "--dev", "/dev", "--bind", str(temporary), "/tmp")
    yield from ("--tmpfs", _HOME)
    path = [folder for folder in os.get_exec_path() if _is_for_programs(Path(folder), project)]
    own = [folder for folder in path if not folder.startswith(tuple(f"{s}/" for s in _SYSTEM))]
    for folder in dict.fromkeys((*_SYSTEM, *(f"/etc/{name}" for name in _SETTINGS), *own)):
        if not Path(folder).is_relative_to(project):
            yield from ("--ro-bind-try", folder, folder)
    # In the project's own place, since a virtual environment names its folder.
    yield from ("--bind", str(copy), str(project), "--chdir", str(project))
    for name, value in {"PATH": os.pathsep.join(path), "HOME": _HOME, "LANG": "C.UTF-8"}.items():
        yield from ("--setenv", name, value)
    yield "--"


def _is_for_programs(folder: Path, project: Path) -> bool:
    """Not a folder on PATH that would bring the home folder or the real project along."""
    around = (Path.home().resolve(), project.parent)
    return folder.is_absolute() and not any(it.is_relative_to(folder.resolve()) for it in around)


def _is_left(path: Path, scratch: str) -> bool:
    """A socket or a pipe, or the copy itself when the project holds the temporary folder."""
    return path == Path(scratch) or not (path.is_symlink() or path.is_dir() or path.is_file())
