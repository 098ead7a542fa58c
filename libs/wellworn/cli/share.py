"""`skills share`."""

import shutil
import subprocess
from pathlib import Path

from wellworn import installing
from wellworn.cli.output import Json, emit, line
from wellworn.client import Client


def share(name: str, as_json: Json = False) -> None:
    """Let this project's git see a skill, so that you can commit it for your team.

    From then on Wellworn neither changes nor removes the file.
    """
    folder = installing.project_folder(None)
    with Client() as client:
        skill = installing.share(client, folder, name)
    shown, ignored = skill.relative_to(folder), _is_ignored(skill)
    if as_json:
        emit({"path": skill / "SKILL.md", "ignored": ignored})
    elif ignored:
        line(f"The project's own rules still ignore it. Read it, then: git add --force {shown}")
    else:
        line(f"Read it, then commit it: git add {shown}")


def _is_ignored(skill: Path) -> bool:
    if not shutil.which("git"):
        return False
    command = ["git", "check-ignore", "--quiet", "SKILL.md"]
    return subprocess.run(command, cwd=skill, capture_output=True, check=False).returncode == 0
