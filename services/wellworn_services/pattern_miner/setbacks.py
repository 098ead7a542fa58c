"""How often known pitfalls were fallen into lately."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from wellworn_core.commands import Programs
from wellworn_core.hints import hint_for
from wellworn_core.invocation import Invocation
from wellworn_core.lessons import Pitfall
from wellworn_core.metrics import PitfallHits
from wellworn_core.replies import ProjectLessons


def pitfall_hits(
    lessons: ProjectLessons, invocations: Iterable[Invocation], since: datetime, programs: Programs
) -> list[PitfallHits]:
    sessions: dict[Pitfall, list[str]] = defaultdict(list)
    for invocation in invocations:
        for step in invocation.steps:
            is_recent = step.at is None or step.at >= since
            if is_recent and (pitfall := hint_for(step, lessons.pitfalls, programs)):
                sessions[pitfall].append(invocation.session.id)
    return [
        PitfallHits(project=lessons.project, pitfall=pitfall, hits=len(own), sessions=len({*own}))
        for pitfall, own in sessions.items()
    ]
