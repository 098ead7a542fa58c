"""Every query. The token after `wellworn.ask` names the service that answers."""

from pydantic import Field

from wellworn_core.messages import Query
from wellworn_core.replies import InvocationPage, Lessons, Skills, Totals
from wellworn_core.skills import Skill


class CountRecords(Query[Totals]):
    subject = "wellworn.ask.invocation-recorder.totals"


class ListInvocations(Query[InvocationPage]):
    """The paged export from which a derived store can be rebuilt."""

    subject = "wellworn.ask.invocation-recorder.invocations"

    after: str = ""
    limit: int = Field(default=100, ge=1, le=1000)


class ListLessons(Query[Lessons]):
    subject = "wellworn.ask.pattern-miner.lessons"


class ListSkills(Query[Skills]):
    subject = "wellworn.ask.refiner.skills"


class GetSkill(Query[Skill]):
    subject = "wellworn.ask.refiner.skill"

    name: str
