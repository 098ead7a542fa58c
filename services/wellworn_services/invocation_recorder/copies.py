"""A prompt that a hook saw and that a transcript holds too, where no id joins the two."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from wellworn_core.activity import Prompt, Step
from wellworn_services.invocation_recorder.tasks import BEGINNING

# A hook and its transcript stamp one prompt within seconds, even on a busy machine.
_SAME_MOMENT = timedelta(seconds=30)


def without_copies(prompts: Sequence[Prompt], steps: Sequence[Step]) -> list[Prompt]:
    """Of each pair, the one stays whose source gave the steps their times.

    Equal words are not enough, since "go on" before `install` and after it are two prompts. A copy
    is as old as its twin, or else its times are another clock's, and no step follows it.
    """
    ordered = sorted(prompts, key=lambda prompt: (_place(prompt), prompt.id or "", prompt.live))
    if len({prompt.live for prompt in ordered}) < 2:
        return ordered
    places = list(map(_place, ordered))
    followed = {bisect_left(places, _place(step)) - 1 for step in steps} - {-1}
    keep_live = 2 * sum(ordered[index].live for index in followed) >= len(followed)
    paired: set[int] = set()
    for apart, kept, copy in sorted(_twins(ordered, keep_live)):
        if paired.isdisjoint((kept, copy)) and (apart <= _SAME_MOMENT or copy not in followed):
            paired |= {kept, copy}
    return [it for index, it in enumerate(ordered) if it.live == keep_live or index not in paired]


def _twins(prompts: Sequence[Prompt], keep_live: bool) -> Iterator[tuple[timedelta, int, int]]:
    """How far apart two prompts with the same words are, which would stay, and which would go."""
    staying = defaultdict(list)
    for index, prompt in enumerate(prompts):
        if prompt.live == keep_live:
            staying[prompt.kind, prompt.text].append(index)
    for index, prompt in enumerate(prompts):
        for twin in staying[prompt.kind, prompt.text] if prompt.live != keep_live else ():
            yield abs(_place(prompt)[0] - _place(prompts[twin])[0]), twin, index


def _place(entry: Prompt | Step) -> tuple[datetime, int]:
    return entry.at or BEGINNING, entry.position
