from datetime import UTC, date, datetime

import pytest

from wellworn_services.memory_graph.search.periods import period_in

A_WEDNESDAY = datetime(2026, 3, 11, 15, tzinfo=UTC)


@pytest.mark.parametrize(
    ("query", "first", "after"),
    [
        ("on 2025-06-10", "2025-06-10", "2025-06-11"),
        ("on 3rd of May, 2023", "2023-05-03", "2023-05-04"),
        ("by Oct 13 2023", "2023-10-13", "2023-10-14"),
        ("December 2024", "2024-12-01", "2025-01-01"),
        ("in June", "2025-06-01", "2025-07-01"),
        ("during 2022", "2022-01-01", "2023-01-01"),
        ("yesterday", "2026-03-10", "2026-03-11"),
        ("last week", "2026-03-02", "2026-03-09"),
        ("two months ago", "2026-01-01", "2026-02-01"),
    ],
)
def test_a_named_time_is_a_period(query, first, after):
    period = period_in(query, A_WEDNESDAY)
    days = [datetime.fromtimestamp(at, UTC).date() for at in (period.start, period.end)]
    assert days == [date.fromisoformat(first), date.fromisoformat(after)]


@pytest.mark.parametrize(
    "query", ["it may fail", "port 2024", "31 February", "2026-13-45", "3 marketing emails"]
)
def test_other_words_and_numbers_are_not(query):
    assert period_in(query, A_WEDNESDAY) is None
