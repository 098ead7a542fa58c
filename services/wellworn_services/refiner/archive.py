"""The cold tier: what a user's git repository holds, and what its commits say."""

from collections.abc import Mapping

from wellworn_core.skills import Skill
from wellworn_services.refiner.registry import was_deployed
from wellworn_services.refiner.repository import Link, Repository


def record(
    repository: Repository, skills: Mapping[str, Skill], changes: Mapping[str, Skill | None]
) -> None:
    """Make one commit for each changed skill that concerns git. None means that it is gone.

    Recording the same changes again makes no further commit.
    """
    registry = dict(skills)
    for name, after in sorted(changes.items()):
        before = registry.pop(name, None)
        if after:
            registry[name] = after
        if _archived(before) == _archived(after):
            continue
        subject, body = _message(name, after)
        files = _files(repository, name, after, f"## {subject}\n\n{body}\n")
        if repository.would_change(files):
            repository.commit(f"{subject}\n\n{body}", {**files, "registry.md": _table(registry)})


def _files(
    repository: Repository, name: str, skill: Skill | None, entry: str
) -> dict[str, str | Link | None]:
    folder = f"skills/{name}"
    files: dict[str, str | Link | None] = {
        f"staging/failed-skill-{name}.md": _staged(skill),
        f"{folder}/current": None,
    }
    if skill and was_deployed(skill):
        log = f"{folder}/CHANGELOG.md"
        files[log] = _changelog(repository.read(log), name, entry)
    if skill and skill.status == "deployed":
        for path, text in {**skill.resources, "SKILL.md": skill.text}.items():
            files[f"{folder}/v{skill.version}/{path}"] = text
        files[f"{folder}/current"] = Link(f"v{skill.version}")
    return files


def _archived(skill: Skill | None) -> tuple[str, str] | None:
    """What git keeps of a skill. New evidence alone makes no commit."""
    if skill and skill.status in ("deployed", "failed"):
        return skill.status, skill.text
    return (skill.status, "") if skill and was_deployed(skill) else None


def _message(name: str, after: Skill | None) -> tuple[str, str]:
    if after and after.status == "deployed":
        return f"Deploy {name} {after.version}", _evidence(after)
    if after and after.status == "failed":
        return f"Stage {name}, which failed its test", _evidence(after)
    if after and was_deployed(after):
        return f"Withdraw {name} {after.version} as {after.status}", after.reason
    return f"Remove {name} from staging", "It no longer stands as a failed skill."


def _evidence(skill: Skill) -> str:
    learned = skill.origin == "learned"
    lines = [f"Seen in {skill.sessions} sessions." if learned else "Added by its user."]
    lines += [f"- Round {r.round}: {r.problem} {r.cause} {r.fix}" for r in skill.repairs]
    lines += [f"- {t.level} {'passed' if t.passed else 'failed'}: {t.detail}" for t in skill.trials]
    return "\n".join(lines)


def _staged(skill: Skill | None) -> str | None:
    if skill and skill.status == "failed":
        return f"{skill.text}\n## Why it failed\n\n{_evidence(skill)}\n"
    return None


def _changelog(text: str | None, name: str, entry: str) -> str:
    title = f"# {name}\n\n"
    entries = (text or title).removeprefix(title)
    return title + (entries if entries.startswith(entry) else f"{entry}\n{entries}".rstrip() + "\n")


def _table(skills: Mapping[str, Skill]) -> str:
    rows = [("Skill", "Version", "Status", "Scope", "Project"), ("---",) * 5]
    for name, skill in sorted(skills.items()):
        if _archived(skill):
            project = skill.project.name if skill.project else ""
            cell = " ".join(project.split()).replace("|", "\\|")
            rows.append((name, skill.version, skill.status, skill.scope, cell))
    return "# Registry\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)
