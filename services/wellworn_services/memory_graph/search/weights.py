"""How much each space counts. docs/memory.md says how the numbers were chosen."""

from collections.abc import Mapping

from wellworn_core.memory import Mode, Search, Space

Weights = Mapping[Space, float]

_USUAL: Weights = {
    "E1": 1.3,
    "E2": 0.6,
    "E3": 0.1,
    "E4": 1.0,
    "E5": 0.3,
    "E6": 1.0,
    "E7": 0.5,
    "E8": 0.2,
    "E9": 1.0,
    "E10": 0.8,
    "E11": 0.6,
    "E12": 2.5,
    "E13": 0.1,
}
# These found nothing more where they were measured.
_OFF_UNLESS_ASKED: tuple[Space, ...] = ("E13",)
_STRESSED: Mapping[Mode, Weights] = {
    "semantic": {},
    "causal": {"E5": 0.9},
    "code": {"E7": 2.0},
    "temporal": {"E2": 1.2, "E3": 0.5},
}


def of(search: Search) -> Weights:
    """A space that is not used is left out."""
    chosen = search.spaces or _USUAL.keys() - _OFF_UNLESS_ASKED
    weights = {**_USUAL, **_STRESSED[search.mode]}
    return {space: weight for space, weight in weights.items() if space in chosen}
