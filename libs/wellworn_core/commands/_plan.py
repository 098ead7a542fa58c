"""The commands of a shell text, and what its exit status can say about each."""

import posixpath
from dataclasses import dataclass, replace
from functools import lru_cache

from wellworn_core.commands._naming import Namer, shell_text, unwrapped
from wellworn_core.commands._syntax import Block, Pipeline, Script, Simple, parse
from wellworn_core.commands.model import Command, Effect, Word, gravest
from wellworn_core.commands.programs import Programs

# Enough for a large project's history, which is parsed again each time that it is mined.
CACHED_TEXTS = 32_768


@dataclass(frozen=True, slots=True)
class Place:
    """Where a command stands among the operators."""

    proved: bool = True
    """If the step succeeded, so did this."""
    decides: bool = True
    """Its failure can be the step's."""
    chain: int = 0
    """Commands of one chain run only while those before them succeed."""
    gates: bool = True
    """The rest of its chain runs only if this succeeds."""
    whole_end: bool = True
    """The end of its output, where a verdict is, reaches the agent."""


@dataclass(frozen=True, slots=True)
class Planned:
    command: Command
    place: Place
    hidden: bool = False
    """A filter or a `cd`: it is no command of its own, but it can be what failed."""


@lru_cache(maxsize=CACHED_TEXTS)
def plan(text: str, folder: str, programs: Programs) -> tuple[Planned, ...]:
    planner = _Planner(programs, folder)
    try:
        planner.script(parse(text), Place())
    except RecursionError:
        # Too deeply nested to be read, so it is not known to be harmless.
        word = Word(text, text, "argument")
        return (Planned(Command("sh", (word,), "network", "unknown", False, folder), Place()),)
    return tuple(planner.planned)


class _Planner:
    def __init__(self, programs: Programs, folder: str) -> None:
        self.planned: list[Planned] = []
        self._programs = programs
        self._namer = Namer(programs, self._effect_of_script)
        self._folder = self._previous_folder = folder
        self._exported: list[Word] = []
        self._errexit = self._pipefail = False
        self._chains = 0

    def script(self, script: Script, outer: Place) -> None:
        for index, chain in enumerate(script):
            counts = index == len(script) - 1 or (self._errexit and len(chain) == 1)
            self._chains += 1
            place = replace(outer, chain=outer.chain if len(script) == 1 else self._chains)
            if not counts or chain[-1].background:
                place = replace(place, proved=False, decides=False)
            last_or = max((at for at, link in enumerate(chain) if link.after == "||"), default=-1)
            for at, pipeline in enumerate(chain):
                if at > last_or:
                    self._pipeline(pipeline, place)
                else:
                    decides = place.decides and at == last_or
                    self._pipeline(
                        pipeline, replace(place, proved=False, decides=decides, gates=False)
                    )

    def _pipeline(self, pipeline: Pipeline, place: Place) -> None:
        for at, stage in enumerate(pipeline.stages):
            later = pipeline.stages[at + 1 :]
            here = place
            if later:
                here = replace(
                    place, whole_end=place.whole_end and all(map(self._keeps_end, later))
                )
                if not self._pipefail:
                    here = replace(here, proved=False, decides=False, gates=False)
            if isinstance(stage, Block):
                self._block(stage, here)
            else:
                self._simple(stage, here, piped_into=at > 0)

    def _keeps_end(self, stage: Simple | Block) -> bool:
        if isinstance(stage, Block) or not stage.words:
            return False
        program = self._programs.named(stage.words[0].value)
        return program is not None and program.keeps_end

    def _block(self, block: Block, place: Place) -> None:
        before = self._folder, list(self._exported), self._errexit, self._pipefail
        if block.own_status:
            place = replace(place, proved=False, gates=False)
        self.script(block.script, place)
        if block.own_folder:
            self._folder, self._exported, self._errexit, self._pipefail = before

    def _simple(self, simple: Simple, place: Place, *, piped_into: bool) -> None:
        env, words = unwrapped(simple.words, self._programs)
        for script in simple.substituted:
            self._substitution(script, place, assigned=not words)
        if not words:
            return
        inner = shell_text(words, self._programs)
        program = self._programs.named(words[0].value)
        reads_script = (
            program is not None
            and program.kind == "shell"
            and (all(word.value.startswith("-") for word in words[1:]))
        )
        if inner is None and reads_script:
            inner = simple.heredoc
        if inner is not None:
            exported, self._exported = self._exported, [*self._exported, *env]
            self._block(Block(parse(inner), own_folder=True), place)
            self._exported = exported
            return
        command = self._namer.command(words)
        is_filter = piped_into and (command.effect == "look" or command.key == "tee")
        edits = command.edits or (simple.writes_file and command.effect == "look")
        effect = gravest([command.effect, "write"]) if edits else command.effect
        command = replace(
            command,
            words=(*(self._exported if effect != "look" else ()), *env, *command.words),
            # Nothing shows what a script from a pipe does, or where it came from.
            effect="network" if reads_script and piped_into else effect,
            folder=self._folder,
            edits=edits,
            fed=simple.fed or piped_into,
        )
        self.planned.append(Planned(command, place, self._changes_shell(words) or is_filter))

    def _substitution(self, script: Script, place: Place, *, assigned: bool) -> None:
        start = len(self.planned)
        if not assigned:
            place = replace(place, proved=False, decides=False, gates=False)
        self._block(Block(script, own_folder=True), replace(place, whole_end=False))
        self.planned[start:] = [p for p in self.planned[start:] if p.command.effect != "look"]

    def _changes_shell(self, words: list[Word]) -> bool:
        """Follow a command that only changes the shell's own state."""
        name, *rest = (word.value for word in words)
        targets = [word for word in rest if word == "-" or not word.startswith("-")]
        if name in ("cd", "pushd", "popd"):
            target = "-" if name == "popd" else targets[0] if targets else "~"
            self._previous_folder, self._folder = self._folder, self._moved(target)
        elif name == "export":
            self._exported += [word for word in words if word.role == "env"]
        elif name == "set":
            self._errexit |= "errexit" in rest or any(f[:1] == "-" and "e" in f for f in rest)
            self._errexit &= "+e" not in rest
            self._pipefail |= "pipefail" in rest and "+o" not in rest
        else:
            return False
        return True

    def _moved(self, target: str) -> str:
        if target == "-":
            return self._previous_folder
        is_rooted = target.startswith(("~", "$"))
        return posixpath.normpath(target if is_rooted else posixpath.join(self._folder, target))

    def _effect_of_script(self, text: str) -> Effect:
        return gravest(p.command.effect for p in plan(text, self._folder, self._programs))
