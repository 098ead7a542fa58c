"""While an experiment runs, a skill's file is a stub, and the hook adds the session's version."""

import re
from pathlib import Path

from wellworn.client import Client
from wellworn.home import Home
from wellworn.hook import skill_cache
from wellworn_core.linting import frontmatter
from wellworn_core.serving import Challenge, ServedSkill

# What the client does only with the text of a skill's own file.
_ONLY_IN_A_FILE = re.compile(r"!`|```!|\$(?:\d|ARGUMENTS\[)")
# Room for the folder's path in place of its placeholder.
_MARGIN = 1000


def files(
    client: Client, skill: Path, current: ServedSkill, challenge: Challenge | None
) -> dict[Path, str]:
    """What to write, SKILL.md last. The hook is told of it first, so no stub lacks its arms."""
    texts = {skill / "SKILL.md": current.text}
    entry: skill_cache.Entry = {"version": current.version}
    rival = challenge and client.served(current.name, version=challenge.version)
    if challenge and rival and _can_be_stubbed(current) and _can_be_stubbed(rival):
        told = {each.version: frontmatter.read(each.text).body for each in (current, rival)}
        # Both arms reach the agent in the same way, so that only their texts differ.
        too_long = max(map(len, told.values())) > skill_cache.ROOM - _MARGIN
        on_disk = list(told) if too_long else [current.version]
        texts = {skill / _path(version): f"{told[version]}\n" for version in on_disk}
        texts[skill / "SKILL.md"] = _stub(current, challenge)
        entry["arms"] = {
            "experiment": challenge.experiment,
            "salt": challenge.salt,
            "challenger": challenge.version,
            "instructions": {v: f"Read {_address(v)}" for v in told} if too_long else told,
        }
    forget(skill)
    skill_cache.remember(_home(), texts[skill / "SKILL.md"].encode(), entry)
    return texts


def forget(skill: Path) -> None:
    if (skill / "SKILL.md").is_file():
        skill_cache.forget_arms(_home(), (skill / "SKILL.md").read_bytes())


def _can_be_stubbed(skill: ServedSkill) -> bool:
    """A forked skill runs in a subagent, which what a hook adds does not reach."""
    document = frontmatter.read(skill.text)
    in_place = document.text("context") != "fork" and "arguments" not in document.fields
    return in_place and bool(document.body) and not _ONLY_IN_A_FILE.search(document.body)


def _stub(current: ServedSkill, challenge: Challenge) -> str:
    text = current.text.replace("\r\n", "\n")
    head = text[: text.rindex(frontmatter.read(text).body)]
    return (
        f"{head}This skill's instructions come with it, in a block that starts \"The instructions "
        f'of the skill {current.name}". Follow those.\n\n'
        f"Only if there is no such block, read {_address(current.version)} and follow that.\n\n"
        f"<!-- Wellworn experiment {challenge.experiment} -->\n"
    )


def _path(version: str) -> str:
    return f"{skill_cache.VERSIONS}/{re.sub(r'[^0-9.]', '_', version)}.md"


def _address(version: str) -> str:
    return f"`${{CLAUDE_SKILL_DIR}}/{_path(version)}`"


def _home() -> str:
    return str(Home.locate().path)
