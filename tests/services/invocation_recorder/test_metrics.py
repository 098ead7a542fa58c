from datetime import timedelta

import pytest

from tests.builders import START, session
from tests.bus import eventually
from wellworn_core import events
from wellworn_core.builtin_skills import builtin_skills
from wellworn_core.catalogue import ACTIVITY, INVOCATIONS, RECORDER, SKILLS
from wellworn_core.errors import NotFound
from wellworn_core.metrics import Figures, GetPeriod, GetSkillMetrics
from wellworn_core.queries import ListInvocations
from wellworn_core.skill_run import Feedback, Report, SkillRun
from wellworn_services.invocation_recorder import app


def used(day, seconds, status="success", version="1.0.0", surface="terminal", rating=None):
    started_at = START + timedelta(days=day)
    run = SkillRun(
        id=f"r{day}",
        skill="ship",
        version=version,
        session=session(f"s{day}", surface=surface),
        request="Fix the cart",
        started_at=started_at,
        ended_at=started_at + timedelta(seconds=seconds),
        end_reason="completed",
        report=status and Report(status=status),
        feedback=rating and Feedback(rating=rating),
    )
    return events.SkillRunConsolidated(user="u", revision=1, run=run)


def released(revision, version, name="ship", **fields):
    skill = builtin_skills()[0].model_copy(update={"name": name, "version": version})
    return events.SkillChanged(user="u", revision=revision, skill=skill, **fields)


def offered(session, version):
    return events.SkillsOffered(user="u", session=session, versions={"ship": version})


@pytest.fixture
async def record(settings_on_each_database, start, bus):
    await start(app.build(settings_on_each_database))

    async def record(*sent):
        for event in (*sent, events.ActivityClosed(user="u")):
            await bus.publish(event)
        await eventually(lambda: bus.stored(INVOCATIONS, events.InvocationsClosed))
        for stream in (ACTIVITY, SKILLS):
            await bus.drained(stream, RECORDER)

    return record


async def test_the_estimate_is_the_median_of_earlier_like_runs_in_any_order(record, bus):
    await record(used(4, 500), used(3, 40), used(2, 90), used(1, 20), used(0, 10))
    page = await bus.ask(ListInvocations(user="u"))
    found = sorted(page.invocations, key=lambda each: each.started_at)
    assert [each.estimated_ms for each in found] == [None, None, None, 20_000, 30_000]
    assert [each.feedback.system.time_efficiency for each in found[2:4]] == [None, 0.5]


async def test_offers_loads_and_outcomes_are_counted_apart(record, bus):
    await record(
        *(released(3, "1.1.0"), released(1, "1.0.0"), released(2, "1.0.0")),
        *(offered("s0", "1.0.0"), offered("s0", "1.0.0"), offered("idle", "1.2.0")),
        used(0, 10, "failure", rating=2),
        used(1, 20, rating=5),
        used(2, 30, None),
        used(30, 40, version="1.1.0", surface="web"),
    )
    found = await bus.ask(GetSkillMetrics(user="u", skill="ship"))
    assert found.total == Figures(
        offered=2,
        loaded=4,
        outcomes=3,
        reported=3,
        successes=2,
        success_rate=0.667,
        average_duration_ms=25_000,
        duration_accuracy=0.5,
        average_rating=3.5,
    )
    assert [(v, f.offered, f.loaded, f.success_rate) for v, f in found.by_version.items()] == [
        ("1.0.0", 1, 3, 0.5),
        ("1.1.0", 0, 1, 1),
        ("1.2.0", 1, 0, None),
    ]
    assert {name: f.loaded for name, f in found.by_surface.items()} == {"terminal": 3, "web": 1}
    assert (list(found.by_category), list(found.by_complexity)) == (["debugging"], ["unknown"])
    assert (found.refinements_applied, found.improvement_from_refinements) == (1, 0.5)
    assert (await bus.ask(GetSkillMetrics(user="u", skill="ship", days=7))).total.loaded == 1
    with pytest.raises(NotFound):
        await bus.ask(GetSkillMetrics(user="other", skill="ship"))


async def test_a_week_ends_at_the_latest_work_and_has_only_what_is_new_in_it(record, bus):
    await record(
        *(used(0, 10), used(29, 10), used(30, 10)),
        released(1, "1.0.0", "old", at=START),
        released(2, "1.1.0", "old"),
        released(3, "1.0.0", "old"),
        released(1, "1.0.0", "new"),
    )
    week = await bus.ask(GetPeriod(user="u", days=7))
    assert (week.since, week.sessions) == (START + timedelta(days=23), 2)
    assert [each.skill for each in week.new_skills] == ["new"]
    assert [(each.skill, each.version) for each in week.new_versions] == [("old", "1.1.0")]
