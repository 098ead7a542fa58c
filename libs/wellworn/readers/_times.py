"""Times, however they are spelled."""

import re
from datetime import UTC, datetime

from dateutil import parser

# From 1973 to 5138 in seconds. A larger number is in a smaller unit.
_FIRST_EPOCH, _LAST_EPOCH = 1e8, 1e11
_LONGEST = 80
_UNREADABLE = "is not a date and time"


def parse_time(value: object) -> datetime:
    """The time in UTC. Raises ValueError, with the end of a sentence, if it is in any doubt."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError(_UNREADABLE)
    try:
        moment = _from_text(value.strip()) if isinstance(value, str) else _from_epoch(value)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ArithmeticError, parser.ParserError) as error:
        raise ValueError(_UNREADABLE) from error
    if not _FIRST_EPOCH <= moment.timestamp() < _LAST_EPOCH:
        # Programs write the year 1, 1970 or 9999 for a time that was never set.
        raise ValueError("is too far from today to be real")
    return moment


def _from_epoch(number: float) -> datetime:
    for per_second in (1, 1e3, 1e6, 1e9):
        if _FIRST_EPOCH <= number / per_second < _LAST_EPOCH:
            return datetime.fromtimestamp(number / per_second, UTC)
    raise ValueError(_UNREADABLE)


def _from_text(text: str) -> datetime:
    if len(text) > _LONGEST:
        raise ValueError(_UNREADABLE)
    is_compact_date = len(text) in (8, 14) and text.isdigit()
    if text.replace(".", "", 1).isdecimal() and not is_compact_date:
        return _from_epoch(float(text))
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _from_words(text)


def _from_words(text: str) -> datetime:
    # dateutil reads `GMT+2` as POSIX does, with the sign reversed; people mean two hours ahead.
    text = re.sub(r"(?i)(?:GMT|UTC)(?=[+-]\d)|\(.*\)$", "", text).upper()
    year_first = re.match(r"\d{4}", text) is not None
    # A part that is missing is taken from the default, so two defaults show it up.
    one, missing, swapped = (
        parser.parse(text, default=default, dayfirst=day_first, tzinfos=_offset)
        for default, day_first in (
            (datetime(2000, 1, 1), False),  # noqa: DTZ001
            (datetime(2004, 3, 3), False),  # noqa: DTZ001
            (datetime(2000, 1, 1), not year_first),  # noqa: DTZ001
        )
    )
    if one != missing:
        raise ValueError(_UNREADABLE)
    if one != swapped:
        raise ValueError("is ambiguous, since the day or the month could come first")
    return one


def _offset(zone: str | None, seconds: int | None) -> int | None:
    if zone and seconds is None:
        raise ValueError("names a time zone that is ambiguous without its offset")
    return seconds
