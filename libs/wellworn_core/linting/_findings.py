"""What a check reports."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from wellworn_core.skills import Trial
from wellworn_core.values import Value

_LONGEST_QUOTE = 80


@dataclass(frozen=True, slots=True)
class Finding:
    message: str
    is_error: bool


def error(message: str) -> Finding:
    return Finding(message, is_error=True)


def warning(message: str) -> Finding:
    return Finding(message, is_error=False)


def quoted(text: str) -> str:
    return repr(text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}...")


class Findings(Value):
    errors: tuple[str, ...] = ()
    """The file breaks its format, or does not do what it says."""
    warnings: tuple[str, ...] = ()
    """It works, but less well than its author may think."""

    @classmethod
    def of(cls, findings: Iterable[Finding]) -> Self:
        distinct = dict.fromkeys(findings)
        return cls(
            errors=tuple(each.message for each in distinct if each.is_error),
            warnings=tuple(each.message for each in distinct if not each.is_error),
        )

    @property
    def trial(self) -> Trial:
        detail = " ".join((*self.errors, *self.warnings)) or "No errors or warnings."
        return Trial(level="lint", passed=not self.errors, detail=detail)
