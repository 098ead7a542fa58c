"""Where a server's program can be fetched from, without root."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from wellworn_core.errors import Unavailable

# Long enough for a slow link, yet a stalled mirror must give way to the next source.
_FETCH_SECONDS = 600


@dataclass(frozen=True)
class Source:
    name: str
    needs: tuple[str, ...]
    """The tools without which this source is not available on a machine."""
    fetch: Callable[[str, str, Path], Path]
    """Takes a package, its program's name and an empty folder. Returns the program."""


def _from_conda_forge(package: str, program: str, folder: Path) -> Path:
    # In a process of its own: rattler leaves threads behind, and the caller may go on to fork.
    _run(sys.executable, "-P", "-m", "wellworn.stack._conda", package, str(folder / "env"))
    return folder / "env" / "bin" / program


def _from_debian(package: str, program: str, folder: Path) -> Path:
    root = folder / "root"
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        for archive in _download_debs(package, Path(scratch)):
            _run("dpkg", "-x", str(archive), str(root))
    found = [path for path in root.glob(f"usr/*bin/{program}") if path.is_file()]
    if not found:
        raise Unavailable(f"the package {package} has no program {program}")
    libraries = sorted({str(path.parent) for path in root.rglob("lib*.so*")})
    if not libraries:
        return found[0]
    launcher = folder / program
    launcher.write_text(
        f"#!/bin/sh\nexport LD_LIBRARY_PATH={shlex.quote(':'.join(libraries))}\n"
        f'exec {shlex.quote(str(found[0]))} "$@"\n',
        encoding="utf-8",
    )
    launcher.chmod(0o755)
    return launcher


def _download_debs(package: str, scratch: Path) -> list[Path]:
    """The package and the dependencies that the machine lacks, by a private apt state."""
    for name in ("lists/partial", "cache/archives/partial"):
        (scratch / name).mkdir(parents=True)
    # The machine's hooks would act on the machine's own state, and need root.
    hooks = ("Pre-Invoke", "Post-Invoke", "Post-Invoke-Success")
    (scratch / "apt.conf").write_text("".join(f"#clear APT::Update::{hook};\n" for hook in hooks))
    apt = (
        "apt-get",
        *("-c", str(scratch / "apt.conf")),
        *("-o", f"Dir::State::Lists={scratch / 'lists'}"),
        *("-o", f"Dir::Cache={scratch / 'cache'}"),
        *("-o", "Acquire::Languages=none"),
    )
    # One broken third-party repository fails the update, though the lists that matter arrived.
    updated = _run(*apt, "update", check=False)
    try:
        plan = _run(*apt, "install", "--simulate", "--no-install-recommends", package).stdout
    except Unavailable as error:
        raise Unavailable(f"{error} {_last_line(updated.stderr)}".strip()) from error
    needed = {package, *re.findall(r"^Inst (\S+)", plan, re.MULTILINE)}
    _run(*apt, "download", *sorted(needed), cwd=scratch)
    return sorted(scratch.glob("*.deb"))


def _from_homebrew(package: str, program: str, _folder: Path) -> Path:
    _run("brew", "install", package)
    return Path(_run("brew", "--prefix", package).stdout.strip()) / "bin" / program


def _run(
    *command: str, cwd: Path | None = None, check: bool = True
) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(
            command,
            cwd=cwd,
            env=os.environ | {"HOMEBREW_NO_ANALYTICS": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_FETCH_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise Unavailable(f"{command[0]} did not end in {_FETCH_SECONDS} seconds") from error
    if check and done.returncode:
        raise Unavailable(_last_line(done.stderr) or f"{command[0]} exited with {done.returncode}")
    return done


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def missing_tool(source: Source) -> str | None:
    return next((tool for tool in source.needs if shutil.which(tool) is None), None)


CONDA_FORGE = Source("conda-forge", (), _from_conda_forge)
DEBIAN = Source("apt", ("apt-get", "dpkg"), _from_debian)
HOMEBREW = Source("Homebrew", ("brew",), _from_homebrew)
