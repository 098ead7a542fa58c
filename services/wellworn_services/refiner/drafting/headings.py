"""A skill's name, title and description, from its steps and from how people asked for it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from wellworn_core.commands import Command
from wellworn_core.wording import terms_of, words_of
from wellworn_core.workflow import USER, Workflow
from wellworn_services.refiner.drafting.english import ABBREVIATIONS, VERBS, listed
from wellworn_services.refiner.drafting.requests import Topic, topic_of
from wellworn_services.refiner.drafting.writing import Step

MAX_LABELS = 4
MAX_FILE_KINDS = 3
MAX_SLUG = 40
"""It leaves room for a project's name within the format's limit."""


@dataclass(frozen=True, slots=True)
class Headings:
    name: str
    title: str
    description: str


def headings_of(workflow: Workflow, steps: Sequence[Step], project: str) -> Headings:
    commands = [step.planned.command for step in steps if step.planned.command]
    usual = [s.planned.command for s in steps if s.planned.command and s.planned.required]
    labels = _labels(usual if len(usual) > 2 else commands)
    topic = topic_of(workflow)
    only_checks = all(command.effect == "check" for command in commands)
    if topic.subject and topic.verbs:
        name = f"{topic.verbs[0]} {topic.subject}"
        task = " ".join(filter(None, (topic.verbs[0], topic.article, topic.subject)))
        what = f"The steps to {task} in {project}: {_in_brief(commands)}."
    else:
        name, task = " ".join(labels), listed(labels)
        tools = listed(_programs(commands))
        kind = "checks" if only_checks else "steps"
        what = f"Runs the {task} {kind} of {project}, with {tools}."
    when = _when(topic, _edited(workflow), labels, only_checks)
    return Headings(slug(name) or "routine", task[:1].upper() + task[1:], f"{what} {when}")


def slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    words = "-".join(re.findall(r"[a-z0-9]+", plain))
    return words if len(words) <= MAX_SLUG else words[: MAX_SLUG + 1].rsplit("-", 1)[0][:MAX_SLUG]


def _labels(commands: Sequence[Command]) -> list[str]:
    return list(dict.fromkeys(map(_label, commands)))[:MAX_LABELS]


def _label(command: Command) -> str:
    """The word that says what a command does: its verb if it has one, else its last name."""
    terms = [ABBREVIATIONS.get(term, term) for term in _terms(command)] or ["run"]
    return next((term for term in terms[1:] if term in VERBS), terms[-1])


def _terms(command: Command) -> tuple[str, ...]:
    return terms_of(command.key.rpartition("__")[2] if _is_tool(command) else command.key)


def _is_tool(command: Command) -> bool:
    return command.key.startswith("mcp__")


def _programs(commands: Sequence[Command]) -> list[str]:
    names = (c.key.split("__")[1] if _is_tool(c) else c.key.split()[0] for c in commands)
    return list(dict.fromkeys("its own scripts" if "/" in name else name for name in names))


def _in_brief(commands: Sequence[Command]) -> str:
    return ", ".join(dict.fromkeys(map(_brief, commands)))


def _brief(command: Command) -> str:
    if _is_tool(command):
        return " ".join(_terms(command))
    request = re.search(r" (GET|POST|PUT|PATCH|DELETE) (\S+)$", command.key)
    if not request:
        return command.key
    verbs = {"GET": "fetch", "POST": "post", "DELETE": "delete"}
    return f"{verbs.get(request[1], 'update')} {''.join(words_of(request[2])[-1:])}".strip()


def _edited(workflow: Workflow) -> list[str]:
    """The kinds of file whose editing usually came first."""
    kinds = Counter(kind for each in workflow.occurrences for kind in each.edited)
    usual = [kind for kind, count in kinds.items() if count * 2 > len(workflow.occurrences)]
    return sorted(kind for kind in usual if USER not in kind)[:MAX_FILE_KINDS]


def _when(topic: Topic, edited: Sequence[str], labels: Sequence[str], only_checks: bool) -> str:
    occasions = []
    if edited and (only_checks or not topic.verbs):
        files = [f"{kind} files" if kind.startswith(".") else kind for kind in edited]
        occasions.append(f"after editing {listed(files, 'or')}")
    if topic.verbs and topic.subject:
        verbs = listed(topic.verbs, "or")
        occasions.append(
            " ".join(filter(None, ("when asked to", verbs, topic.article, topic.subject)))
        )
    elif topic.verbs:
        occasions.append(f"when asked to {listed(topic.verbs, 'or')}")
    elif topic.subject:
        occasions.append(f"when a request is about {topic.subject}")
    elif only_checks:
        occasions.append("when asked to check a change")
    else:
        occasions.append(f"when a task calls for the {listed(labels, 'or')} step")
    return f"Use {', or '.join(occasions)}."
