"""The words of one simple command, understood: their roles, its key and its effect."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from wellworn_core.commands._calls import request
from wellworn_core.commands._effects import (
    effect_of,
    effect_of_code,
    guessed_effect,
    has_flag,
    task_effect,
)
from wellworn_core.commands.model import Command, Effect, Word, gravest
from wellworn_core.commands.programs import Program, Programs

_SUBCOMMAND = re.compile(r"[a-z][a-z0-9]*([-:][a-z0-9]+)*")
_TASK = re.compile(r"[\w:@.][\w:./@-]*")
_FLAG = re.compile(r"--?[^\s-]|--$")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_SYSTEM_FOLDER = re.compile(r"^(/usr(/local)?|/opt/homebrew)?/s?bin/|^\./(?=.*/)")
_UNHEARD_OF = Program()


def unwrapped(words: Sequence[Word], programs: Programs) -> tuple[list[Word], list[Word]]:
    """The assignments, and the command itself without `timeout 60` and the like before it."""
    env: list[Word] = []
    rest = list(words)
    while rest:
        if _ASSIGNMENT.match(rest[0].source):
            env.append(replace(rest.pop(0), role="env"))
            continue
        program = programs.named(rest[0].value)
        if program is None or program.wraps is None:
            break
        line = _Line(rest, program)
        for _ in range(program.wraps):
            line.take("argument")
        if line.peek() is None or any(has_flag(line.done, flag) for flag in program.look):
            break
        rest = line.rest
    return env, rest


def shell_text(words: Sequence[Word], programs: Programs) -> str | None:
    """The script of `bash -c SCRIPT` or `eval SCRIPT`."""
    program = programs.named(words[0].value)
    if program is None or program.kind != "shell":
        return None
    if not program.inline:
        return " ".join(word.value for word in words[1:])
    line = _Line(words, program)
    script = line.peek()
    return script if any(has_flag(line.done, flag) for flag in program.inline) else None


class _Line:
    """Gives words their roles from left to right, passing over flags and their values."""

    def __init__(self, words: Sequence[Word], program: Program) -> None:
        self._valued = program.valued
        self.done = [Word(words[0].value, words[0].source, "name")]
        self.rest = list(words[1:])
        self.path: tuple[str, ...] = ()

    def peek(self) -> str | None:
        """The next word that is neither a flag nor a flag's value."""
        while self.rest and _FLAG.match(self.rest[0].value):
            flag = self.rest.pop(0)
            self.done.append(Word(flag.value, flag.source, "flag"))
            if self.rest and self._takes_value(flag.value):
                value = self.rest.pop(0)
                self.done.append(Word(value.value, value.source, "value"))
        return self.rest[0].value if self.rest else None

    def take(self, role: Literal["name", "argument"]) -> None:
        if self.peek() is not None:
            word = self.rest.pop(0)
            self.done.append(Word(word.value, word.source, role))
            if role == "name":
                self.path += (word.value,)

    def finish(self) -> tuple[Word, ...]:
        while self.rest:
            self.take("argument")
        return tuple(self.done)

    def _takes_value(self, flag: str) -> bool:
        if flag in self._valued:
            return True
        # In a cluster such as `-am`, only the last letter can take the next word.
        return bool(re.fullmatch(r"-[A-Za-z]{2,4}", flag)) and [
            f"-{letter}" in self._valued for letter in flag[1:]
        ] == [False] * (len(flag) - 2) + [True]


@dataclass(frozen=True, slots=True)
class Namer:
    programs: Programs
    effect_of_script: Callable[[str], Effect]

    def command(self, words: Sequence[Word]) -> Command:
        """Its status and folder are left for the caller."""
        name = self.programs.unversioned(_SYSTEM_FOLDER.sub("", words[0].value))
        program = self.programs.named(name)
        if program is None or self._is_own_script(name, program):
            return self._unheard_of(name, words)
        line = _Line(words, program)
        if program.kind == "shell" and (script := shell_text(words, self.programs)) is not None:
            return _made(name, line, self.effect_of_script(script), stock=False)
        if program.kind in ("interpreter", "shell") and (
            interpreted := self._interpreted(name, line, program)
        ):
            return interpreted
        self._take_subcommands(line, program)
        path = " ".join(line.path)
        if path in program.api:
            target, effect = request(line.finish(), program)
            command = _made(name, line, effect, stock=False)
            return replace(command, key=f"{command.key} {target}")
        if runs := self._runner(name, line, program):
            return runs
        if path in program.tasks:
            return self._task(name, line, program)
        effect = effect_of(line.path, line.finish(), program, self.programs)
        if (executed := self._executed(words, program)) is not None:
            effect = gravest([effect, executed])
        edits = any(flag == "" or has_flag(line.done, flag) for flag in program.edits)
        effect = gravest([effect, "write"]) if edits else effect
        return _made(name, line, effect, stock=True, edits=edits)

    @staticmethod
    def _is_own_script(name: str, program: Program) -> bool:
        """`bin/test` only shares its name with a system's program."""
        return "/" in name and program.effect in ("look", "write") and not program.depth

    def _take_subcommands(self, line: _Line, program: Program) -> None:
        while (program.depth or program.paths) and (word := line.peek()) is not None:
            path = " ".join(line.path)
            acted = any(self.programs.verbs_in(part)[:1] for part in line.path[1:])
            open_ended = path in program.groups or (len(line.path) < program.depth and not acted)
            if word.startswith("+") and not line.path and program.depth:
                line.take("argument")
            elif (*line.path, word) in program.paths or (
                open_ended
                and path not in (*program.api, *program.tasks, *program.runs)
                and _SUBCOMMAND.fullmatch(word)
            ):
                line.take("name")
            else:
                break

    def _runner(self, name: str, line: _Line, program: Program) -> Command | None:
        path = " ".join(line.path)
        if f"{path} *".strip() in program.runs:
            line.take("argument")
        elif f"{path} --" in program.runs:
            while line.peek() is not None and line.done[-1].value != "--":
                line.take("argument")
        elif path not in program.runs:
            return None
        word = line.peek()
        if word is None or (path in program.tasks and not self._is_tool(word)):
            return None
        own = [rule.effect for rule in program.rules.get(line.path, ()) if not rule.flags]
        return self._around(name, line, own)

    def _is_tool(self, word: str) -> bool:
        """`yarn jest` runs a tool, and `yarn test` or `yarn watch` a task."""
        tool = self.programs.named(word)
        return tool is not None and tool.wraps is None and tool.effect not in ("look", "write")

    def _around(self, name: str, line: _Line, own: Sequence[Effect] = ()) -> Command:
        """The command that the rest of the line is, with its runner before it."""
        _, bare = unwrapped(line.rest, self.programs)
        if not bare:
            return _made(name, line, gravest(own), stock=True)
        if " " in bare[0].value:
            script = self.effect_of_script(" ".join(word.value for word in bare))
            return _made(name, line, gravest([script, *own]), stock=False)
        # `pdm run test` means the project's own, not the shell's.
        is_task = self.programs.leading_verb(bare[0].value) == "check" and bare[0].value.isalpha()
        inner = self.command(bare)
        if is_task and inner.effect == "look":
            inner = self._unheard_of(bare[0].value, bare)
        return replace(
            inner,
            key=" ".join([name, *line.path, inner.key]),
            words=(*line.done, *line.rest[: len(line.rest) - len(bare)], *inner.words),
            effect=gravest([inner.effect, *own]),
        )

    def _interpreted(self, name: str, line: _Line, program: Program) -> Command | None:
        word = line.peek()
        flags = [done.value for done in line.done if done.role == "flag"]
        if inline := next((flag for flag in flags if flag in program.inline), None):
            code = (word.value for word in line.finish()[1:])
            command = _made(name, line, effect_of_code(code, program, self.programs), stock=True)
            return replace(command, key=f"{name} {inline}")
        if word is None or word == "-" or (word,) in program.paths:
            return None
        if flags[-1:] == ["-m"]:
            line.done[-1] = replace(line.done[-1], role="name")
            line.path = ("-m",)
        return self._around(name, line)

    def _task(self, name: str, line: _Line, program: Program) -> Command:
        runner = line.path
        while (word := line.peek()) is not None and line.done[-1].value != "--":
            if _ASSIGNMENT.match(word) or word.isdigit():
                line.take("argument")
            elif _TASK.fullmatch(word) and (program.many_tasks or line.path == runner):
                line.take("name")
            else:
                break
        effect = task_effect(
            runner, line.path[len(runner) :], line.finish(), program, self.programs
        )
        return _made(name, line, effect, stock=False)

    def _executed(self, words: Sequence[Word], program: Program) -> Effect | None:
        """The effect of what `find -exec` runs."""
        if not program.executes:
            return None
        marks = [at for at, word in enumerate(words) if word.value in program.executes]
        spans = pairwise([*marks, len(words)])
        inner = [unwrapped(words[start + 1 : end], self.programs)[1] for start, end in spans]
        return gravest(self.command(rest).effect for rest in inner if rest) if inner else None

    def _unheard_of(self, name: str, words: Sequence[Word]) -> Command:
        """A program's first word is taken for a subcommand. A script's arguments are more often
        data, so there it must be a verb."""
        line = _Line(words, _UNHEARD_OF)
        is_script = "/" in name or "." in name
        while (
            len(line.path) < 2 and line.rest and _SUBCOMMAND.fullmatch(word := line.rest[0].value)
        ):
            is_verb = bool(self.programs.verbs_in(word))
            if not is_verb and (is_script or line.path):
                break
            line.take("name")
            if is_verb:
                break
        return _made(name, line, guessed_effect(line.finish(), self.programs), stock=False)


def _made(name: str, line: _Line, effect: Effect, *, stock: bool, edits: bool = False) -> Command:
    key = " ".join([name, *line.path])
    return Command(key or "''", line.finish(), effect, "unknown", stock, edits=edits)
