"""How new drafts change a project's skills: versions and retirement."""

from collections.abc import Sequence

from wellworn_core.activity import Project
from wellworn_core.skills import Draft, Skill

_NEVER_DEPLOYED = "0.0.0"
_FIRST = "1.0.0"


def was_deployed(skill: Skill) -> bool:
    return skill.version != _NEVER_DEPLOYED


def revised(project: Project, current: Sequence[Skill], drafts: Sequence[Draft]) -> list[Skill]:
    """The project's skills from now on.

    A version names a text that was deployed. A finding that goes away is forgotten, unless it was
    ever deployed: then it is retired, and keeps its name.
    """
    earlier = {skill.name: skill for skill in current}
    skills = [_registered(project, draft, earlier.pop(draft.name, None)) for draft in drafts]
    retirement = {"status": "retired", "reason": "Recent sessions no longer show this procedure."}
    return skills + [s.model_copy(update=retirement) for s in earlier.values() if was_deployed(s)]


def _registered(project: Project, draft: Draft, earlier: Skill | None) -> Skill:
    version = earlier.version if earlier else _NEVER_DEPLOYED
    unchanged = earlier and (earlier.status, earlier.text) == ("deployed", draft.text)
    if draft.status == "deployed" and not unchanged:
        major, minor, _ = version.split(".")
        version = _FIRST if version == _NEVER_DEPLOYED else f"{major}.{int(minor) + 1}.0"
    fields = {name: getattr(draft, name) for name in Draft.model_fields}
    return Skill(**fields, project=project, version=version)
