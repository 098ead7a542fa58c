"""What an agent can expect of each surface. These are fixed profiles, not measurements."""

from typing import Literal

from wellworn_core.activity import Surface
from wellworn_core.working_memory import CamelValue


class Limitation(CamelValue):
    restricted: bool = True
    reason: str
    alternative: str


class Presentation(CamelValue):
    supports_progress_updates: bool
    supports_rich_formatting: bool
    supports_interactive_input: bool
    output_format: Literal["markdown", "plain_text", "structured_json"]


class Performance(CamelValue):
    typical_latency_ms: int
    optimize_for: Literal["speed", "completeness", "balanced"]
    max_execution_ms: int


class Access(CamelValue):
    has_file_system_access: bool = False
    has_git_access: bool = False
    has_terminal_access: bool = False
    has_web_access: bool = False


class SurfaceConfig(CamelValue):
    surface: Surface
    available_tools: tuple[str, ...]
    tool_limitations: dict[str, Limitation]
    presentation: Presentation
    performance: Performance
    context: Access


def _presentation(*, to_a_person: bool) -> Presentation:
    return Presentation(
        supports_progress_updates=to_a_person,
        supports_rich_formatting=to_a_person,
        supports_interactive_input=to_a_person,
        output_format="markdown" if to_a_person else "structured_json",
    )


CONFIGS: dict[Surface, SurfaceConfig] = {
    "terminal": SurfaceConfig(
        surface="terminal",
        available_tools=("read", "write", "edit", "bash", "grep", "glob"),
        tool_limitations={},
        presentation=_presentation(to_a_person=True),
        performance=Performance(
            typical_latency_ms=2000, optimize_for="completeness", max_execution_ms=600_000
        ),
        context=Access(has_file_system_access=True, has_git_access=True, has_terminal_access=True),
    ),
    "web": SurfaceConfig(
        surface="web",
        available_tools=("web_search", "web_fetch"),
        tool_limitations={
            "bash": Limitation(
                reason="There is no shell here.",
                alternative="Ask the user to run the command and share its output.",
            ),
            "read": Limitation(
                reason="The user's files are out of reach.",
                alternative="Ask the user to share the part that you need.",
            ),
        },
        presentation=_presentation(to_a_person=True),
        performance=Performance(
            typical_latency_ms=1500, optimize_for="balanced", max_execution_ms=300_000
        ),
        context=Access(has_web_access=True),
    ),
    "api": SurfaceConfig(
        surface="api",
        available_tools=(),
        tool_limitations={},
        presentation=_presentation(to_a_person=False),
        performance=Performance(
            typical_latency_ms=1000, optimize_for="speed", max_execution_ms=120_000
        ),
        context=Access(),
    ),
}
