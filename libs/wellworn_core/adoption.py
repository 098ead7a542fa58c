"""Putting a skill that a person wrote under management."""

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import count
from pathlib import PurePosixPath

from wellworn_core.errors import BadInput
from wellworn_core.linting import lint_skill
from wellworn_core.linting.frontmatter import Document, read, with_name
from wellworn_core.linting.names import is_resource_path, kebab_case
from wellworn_core.serving import AddedSkill
from wellworn_core.skill_file import MAX_DESCRIPTION, MAX_NAME
from wellworn_core.skills import Skill
from wellworn_core.values import derived_id

MAX_BYTES = 600_000
"""For a skill and its resources as JSON, since they travel in one message of at most 1 MB."""

# NUL is refused by PostgreSQL, and half a surrogate pair by every encoder.
_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")


def adopted(added: AddedSkill, taken: Collection[str]) -> Skill:
    """The skill under a name that is not `taken`. Raises `BadInput` if it cannot be used.

    Lint errors are recorded and do not stop it, because Claude Code loads such a skill too.
    """
    document = read(added.text)
    _check_usable(added, document)
    name = _free(_wanted_name(added, document), taken)
    text = added.text if document.text("name") == name else with_name(added.text, name)
    renamed = read(text)
    if renamed.text("name") != name or document.fields.keys() - renamed.fields.keys():
        fix = document.fault or "Put each field of the frontmatter on a line of its own."
        raise BadInput(f"Its name cannot be set to {name!r}. {fix}")
    present = {*added.resources, *_folders(added.resources), "SKILL.md", "."}
    return Skill(
        workflow=_source(added, document),
        keys=(),
        name=name,
        description=_description(document),
        text=text,
        commands=(),
        status="deployed",
        sessions=0,
        trials=(lint_skill(text, name, present.__contains__).trial,),
        project=added.project,
        origin="added",
        version="1.0.0",
        resources=added.resources,
    )


def already_adopted(added: AddedSkill, skills: Iterable[Skill]) -> Skill | None:
    """The skill that was adopted from just this, however it was numbered or refined since."""
    source = _source(added, read(added.text))
    return next((skill for skill in skills if skill.workflow == source), None)


def _source(added: AddedSkill, document: Document) -> str:
    files = (part for resource in sorted(added.resources.items()) for part in resource)
    project = added.project.key if added.project else ""
    return derived_id("added", project, _wanted_name(added, document), added.text, *files)


def _check_usable(added: AddedSkill, document: Document) -> None:
    for path in added.resources:
        if not is_resource_path(path):
            raise BadInput(
                f"The resource path {path[:100]!r} is not a file inside the skill's folder. "
                "Give a relative path with / between its parts, and no `..`."
            )
    if clash := sorted(_folders(added.resources) & added.resources.keys()):
        raise BadInput(f"The resource {clash[0]!r} is both a file and a folder. Rename one.")
    for path, text in {"SKILL.md": added.text, **added.resources}.items():
        if _NOT_TEXT.search(text):
            raise BadInput(f"{path} is not text. Save it as UTF-8.")
    if (size := len(added.model_dump_json(include={"text", "resources"}).encode())) > MAX_BYTES:
        raise BadInput(f"It takes {size:,} bytes, and the limit is {MAX_BYTES:,}. Split it up.")
    if not _description(document):
        raise BadInput("It has neither a description nor instructions. Write them first.")


def _folders(resources: Mapping[str, str]) -> set[str]:
    return {str(folder) for path in resources for folder in PurePosixPath(path).parents}


def _wanted_name(added: AddedSkill, document: Document) -> str:
    return kebab_case(document.text("name")) or kebab_case(added.folder) or "skill"


def _free(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name[: MAX_NAME - len(f'-{n}')].rstrip('-')}-{n}" for n in count(2))
    return next(each for each in numbered if each not in taken) if name in taken else name


def _description(document: Document) -> str:
    """Like Claude Code, this falls back on the first line of the body."""
    lines = (line.strip("#- \t") for line in document.body.splitlines())
    text = document.text("description") or next(filter(None, lines), "")
    return " ".join(_NOT_TEXT.sub(" ", text).split())[:MAX_DESCRIPTION]
