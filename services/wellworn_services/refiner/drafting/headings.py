"""A skill's name, title and description, from its steps and from how people asked for it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from wellworn_core.commands import Command
from wellworn_core.wording import terms_of, words_of
from wellworn_core.workflow import USER, Workflow
from wellworn_services.refiner.drafting.english import ABBREVIATIONS, VERBS, listed, third_person
from wellworn_services.refiner.drafting.requests import Topic, topic_of
from wellworn_services.refiner.drafting.templates import Template
from wellworn_services.refiner.drafting.writing import Step

MAX_LABELS = 4
MAX_FILE_KINDS = 3
MAX_SLUG = 40
"""It leaves room for a project's name within the format's limit."""

_REQUEST = re.compile(r" (GET|POST|PUT|PATCH|DELETE) (\S+)$")


@dataclass(frozen=True, slots=True)
class Headings:
    name: str
    title: str
    description: str


def headings_of(workflow: Workflow, steps: Sequence[Step]) -> Headings:
    templates = _telling(steps)
    labels = list(dict.fromkeys(map(_label, templates)))
    labels = labels if len(labels) <= MAX_LABELS else [*labels[: MAX_LABELS - 1], labels[-1]]
    # What people say to correct a step is not what they want done.
    corrected = set(words_of(" ".join(c for s in steps for c in s.changes if " " not in c)))
    cues = tuple(cue for cue in workflow.cues if cue not in corrected)
    topic = topic_of(workflow.model_copy(update={"cues": cues}), labels)
    tools = listed(_programs([each.command for each in templates]))
    only_checks = all(each.command.effect == "check" for each in templates)
    if topic.subject and topic.verbs and not only_checks:
        name = f"{topic.verbs[0]} {topic.subject}"
        task = " ".join(filter(None, (topic.verbs[0], topic.article, topic.subject)))
        does = third_person(task)
        what = f"{does[0].upper()}{does[1:]}: {_how(templates, labels)} with {tools}."
    else:
        in_phrases = any(" " in label for label in labels)
        name = " ".join(dict.fromkeys((labels[0], labels[-1])) if in_phrases else labels)
        shared = _shared_terms(templates, labels)
        name, task = " ".join([*shared, name]), " ".join([*shared, listed(labels)])
        kind = "checks" if only_checks else "steps"
        means = "" if tools == task else f" with {tools}"
        what = f"Runs this project's {task} {kind}{means}."
    when = _when(topic, _edited(workflow), labels, only_checks)
    return Headings(slug(name) or "routine", task[:1].upper() + task[1:], f"{what} {when}")


def _how(templates: Sequence[Template], labels: Sequence[str]) -> str:
    """Requests and tools say what they do. Other steps go by their own names."""
    if all(" " in label and label.split()[0] in VERBS for label in labels):
        return listed([third_person(label) for label in labels])
    return f"runs the {listed(list(dict.fromkeys(map(_step_name, templates))))} steps"


def _step_name(template: Template) -> str:
    if _is_call(template.command):
        return _label(template)
    name = re.split(r"[ /]", template.command.key)[-1]
    fixed = (
        p.unit.source for p in template.parts if p.unit.label[0] == "argument" and not p.blanks
    )
    return next(fixed, name).rpartition("/")[2].lstrip(":") if name == "run" else name


def _telling(steps: Sequence[Step]) -> list[Template]:
    """The commands that say what the skill is for: not the reads that only serve them."""
    templates = [step.planned.templates[0] for step in steps if step.planned.templates]
    usual = [s.planned.templates[0] for s in steps if s.planned.templates and s.planned.required]
    templates = usual if usual and len(templates) > MAX_LABELS else templates
    acting = [t for t in templates if t.command.effect != "read" or _is_call(t.command)]
    return acting if len(acting) > 1 else templates


def slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    words = "-".join(re.findall(r"[a-z0-9]+", plain))
    return words if len(words) <= MAX_SLUG else words[: MAX_SLUG + 1].rsplit("-", 1)[0][:MAX_SLUG]


def _label(template: Template) -> str:
    """What a command does: its verb if it has one, else its last name."""
    command = template.command
    if request := _REQUEST.search(command.key):
        verb = {"GET": "fetch", "POST": "post", "DELETE": "delete"}.get(request[1], "update")
        return " ".join([verb, *words_of(request[2])[-1:]])
    if _is_tool(command):
        return " ".join(terms_of(command.key.rpartition("__")[2]))
    arguments = [p for p in template.parts if p.unit.label[0] == "argument" and not p.blanks]
    fixed = [
        word
        for part in arguments[:1]
        if (word := part.unit.source) in VERBS and (" " in command.key or not command.stock)
    ]
    terms = [ABBREVIATIONS.get(term, term) for term in terms_of(command.key)] or ["run"]
    return next((term for term in (*fixed, *terms[1:]) if term in VERBS), terms[-1])


def _shared_terms(templates: Sequence[Template], labels: Sequence[str]) -> list[str]:
    """What all the tasks are about: the `db` of `make db-migrate` and `make db-seed`."""
    keys = [each.command.key for each in templates]
    tasks = [terms_of(re.split(r"[ /]|__", key)[-1]) for key in keys if " " in key]
    said = " ".join(labels).split()
    everywhere = (term for task in tasks[:1] for term in task if all(term in t for t in tasks))
    return [term for term in everywhere if term not in said and len(tasks) == len(keys) > 1][:1]


def _is_tool(command: Command) -> bool:
    return command.key.startswith("mcp__")


def _is_call(command: Command) -> bool:
    return _is_tool(command) or bool(_REQUEST.search(command.key))


def _programs(commands: Sequence[Command]) -> list[str]:
    names = (c.key.split("__")[1] if _is_tool(c) else c.key.split()[0] for c in commands)
    return list(dict.fromkeys(name.rpartition("/")[2] for name in names))


def _edited(workflow: Workflow) -> list[str]:
    """The kinds of file whose editing usually came first."""
    kinds = Counter(kind for each in workflow.occurrences for kind in each.edited)
    usual = [kind for kind, count in kinds.items() if count * 2 > len(workflow.occurrences)]
    return sorted(kind for kind in usual if USER not in kind)[:MAX_FILE_KINDS]


def _when(topic: Topic, edited: Sequence[str], labels: Sequence[str], only_checks: bool) -> str:
    occasions = []
    if edited and (only_checks or not topic.verbs):
        suffixes = [kind for kind in edited if kind.startswith(".")]
        files = [f"{listed(suffixes, 'or')} files"] if suffixes else []
        files += [kind for kind in edited if kind not in suffixes]
        occasions.append(f"after editing {listed(files, 'or')}")
    if topic.verbs and topic.subject:
        verbs = _either(topic.verbs)
        occasions.append(
            " ".join(filter(None, ("when asked to", verbs, topic.article, topic.subject)))
        )
    elif topic.verbs:
        occasions.append(f"when asked to {listed(topic.verbs, 'or')}")
    elif topic.subject and not (only_checks and edited):
        occasions.append(f"when a request is about {topic.subject}")
    elif only_checks:
        occasions.append("when asked to check a change")
    elif not edited:
        occasions.append(f"when a task calls for the {listed(labels, 'or')} step")
    return f"Use {', or '.join(occasions)}."


def _either(verbs: Sequence[str]) -> str:
    """A particle that all share is said once: deploy or ship to."""
    words, particles = zip(*(verb.partition(" ")[::2] for verb in verbs), strict=True)
    if len(set(particles)) == 1:
        return f"{listed(words, 'or')} {particles[0]}".strip()
    return listed(sorted(verbs, key=lambda verb: " " in verb), "or")
