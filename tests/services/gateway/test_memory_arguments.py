from datetime import UTC, datetime

from wellworn_services.gateway.tools.memories import recall_memories, store_memory


def test_a_memory_keeps_the_session_and_conversation_that_any_tool_may_be_sent():
    ambient = {"content": "x", "sessionId": "s", "conversationId": "c", "userId": "u"}
    given = store_memory.parsed(ambient)
    assert (given.session_id, given.conversation_id) == ("s", "c")
    assert store_memory.parsed(ambient | {"session_id": "own"}).session_id == "own"


def test_a_range_that_ends_on_a_day_includes_that_day():
    def end(given):
        asked = recall_memories.parsed({"query": "x", "filters": {"date_range": {"end": given}}})
        return asked.filters.date_range.end

    assert end("2026-03-01") == datetime(2026, 3, 1, 23, 59, 59, 999_999, UTC)
    assert end("2026-03-01T00:00:00Z") == datetime(2026, 3, 1, tzinfo=UTC)
