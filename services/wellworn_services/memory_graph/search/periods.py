"""The times that a query names. Days and hours are those of UTC."""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from dateutil.relativedelta import relativedelta

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAYS = {day: {number} for number, day in enumerate(_DAYS)} | {
    "weekend": {calendar.SATURDAY, calendar.SUNDAY}
}
_HOURS = {
    "morning": range(5, 12),
    "afternoon": range(12, 17),
    "evening": range(17, 22),
    "night": (22, 23, *range(5)),
}
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}

_MONTH = rf"(?P<month>{'|'.join(_MONTHS)}|{'|'.join(month[:3] for month in _MONTHS)})\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
# The most exact first. A month alone needs its preposition, since "may" and "march" are verbs.
_DATES = tuple(
    re.compile(pattern)
    for pattern in (
        r"\b(?P<year>(?:19|20)\d\d)-(?P<month>\d\d)(?:-(?P<day>\d\d))?(?!\d)",
        rf"\b{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
        rf"\b{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
        rf"\b{_MONTH},? (?:of )?{_YEAR}",
        rf"\b(?:in|during|last|early|late|mid|of)[ -]{_MONTH}",
        rf"\b(?:in|during|of) {_YEAR}",
    )
)
_RELATIVE = re.compile(
    r"\b(?:(?P<day>today|yesterday)|(?P<which>this|last|past) (?P<unit>week|month|year)"
    rf"|(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) (?P<units>day|week|month|year)s? ago)\b"
)
# Things are often written down some days after they happen, and dates are remembered loosely.
_SLACK_SECONDS = 4 * 86_400


@dataclass(frozen=True)
class Period:
    start: float
    end: float

    def nearness(self, at: float) -> float:
        """1 inside it, and half as much for every few days outside."""
        return float(0.5 ** (max(self.start - at, at - self.end, 0) / _SLACK_SECONDS))

    @property
    def widened(self) -> "Period":
        return Period(self.start - _SLACK_SECONDS, self.end + _SLACK_SECONDS)


@dataclass(frozen=True)
class Rhythm:
    """Days of the week and hours of the day. An empty set stands for any."""

    weekdays: frozenset[int]
    hours: frozenset[int]

    def holds(self, at: float) -> bool:
        day, hour = divmod(int(at // 3600), 24)
        weekday = (day + calendar.THURSDAY) % 7  # the day that the epoch began on
        return weekday in (self.weekdays or {weekday}) and hour in (self.hours or {hour})


def period_in(query: str, now: datetime) -> Period | None:
    """A date without a year is its latest occurrence."""
    span = next(_spans(query.casefold(), now), None)
    return Period(span[0].timestamp(), span[1].timestamp()) if span else None


def rhythm_in(query: str) -> Rhythm | None:
    said = {word.removesuffix("s") for word in re.findall(r"[a-z]+", query.casefold())}
    weekdays = frozenset(day for word in said for day in _WEEKDAYS.get(word, ()))
    hours = frozenset(hour for word in said for hour in _HOURS.get(word, ()))
    return Rhythm(weekdays, hours) if weekdays or hours else None


def _spans(query: str, now: datetime) -> Iterator[tuple[datetime, datetime]]:
    for pattern in _DATES:
        for found in pattern.finditer(query):
            with suppress(ValueError):  # 31 February
                yield _dated(found.groupdict(), now)
    if relative := _RELATIVE.search(query):
        yield _counted_back(relative, now)


def _dated(said: dict[str, str | None], now: datetime) -> tuple[datetime, datetime]:
    year, month, day = said.get("year"), said.get("month"), said.get("day")
    start = datetime(int(year or now.year), _month(month or "1"), int(day or 1), tzinfo=UTC)
    if not year and start > now:
        start -= relativedelta(years=1)
    return start, start + _length("day" if day else "month" if month else "year", 1)


def _counted_back(said: re.Match[str], now: datetime) -> tuple[datetime, datetime]:
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    unit = said["unit"] or said["units"] or "day"
    if said["which"] == "past":
        return now - _length(unit, 1), now
    back = int(_COUNTS.get(said["count"], said["count"] or 0))
    back += said["day"] == "yesterday" or said["which"] == "last"
    current = {
        "day": today,
        "week": today - timedelta(days=today.weekday()),
        "month": today.replace(day=1),
        "year": today.replace(month=1, day=1),
    }[unit]
    start = current - _length(unit, back)
    return start, start + _length(unit, 1)


def _length(unit: str, count: int) -> relativedelta:
    days, months = {"day": (1, 0), "week": (7, 0), "month": (0, 1), "year": (0, 12)}[unit]
    return relativedelta(days=days * count, months=months * count)


def _month(said: str) -> int:
    return int(said) if said.isdigit() else [name[:3] for name in _MONTHS].index(said[:3]) + 1
