from datetime import timedelta

from tests.builders import START, bash, say, session, timeline
from wellworn_core.activity import Step
from wellworn_core.invocation import Outcome
from wellworn_core.skill_run import Report, SkillRun
from wellworn_services.invocation_recorder.assembly import assemble


def skill_run(name, start, end, **fields):
    return SkillRun(
        id=f"run-{name}",
        skill=name,
        version="1.0.0",
        session=session(),
        started_at=START + timedelta(seconds=start),
        ended_at=None if end is None else START + timedelta(seconds=end),
        **fields,
    )


def commands_by_skill(events, *runs):
    invocations = assemble(session(), *timeline(*events), skill_runs=runs)
    return [(each.skill, each.commands_executed) for each in invocations]


def test_a_step_belongs_to_the_innermost_skill_at_work():
    events = (say("Fix the tests and the docs"), "plan", "debug", "sum up", "afterwards")
    runs = (skill_run("executive", 0.5, 3.5), skill_run("debugger", 1.5, 2.5))
    assert commands_by_skill(events, *runs) == [
        (None, ("afterwards",)),
        ("executive", ("plan", "sum up")),
        ("debugger", ("debug",)),
    ]


def test_a_skill_that_is_never_unloaded_ends_with_the_next_request():
    events = (say("Fix the cart total"), "debug", say("Now write the shipping guide"), "write")
    assert commands_by_skill(events, skill_run("debugger", 0.5, None)) == [
        ("debugger", ("debug",)),
        (None, ("write",)),
    ]


def test_a_step_that_names_its_run_goes_there_whatever_the_time():
    events = (bash("one", skill_run="run-a"), bash("two", skill_run="run-b"))
    runs = (skill_run("a", 100, 200), skill_run("b", 101, 200))
    assert commands_by_skill(events, *runs) == [("a", ("one",)), ("b", ("two",))]


def test_the_loading_call_corrects_a_server_clock_that_is_off():
    load = Step(tool="mcp__context-graph__load_skill", call_id="toolu_1")
    run = skill_run("debugger", 3600, 3601.5, call_id="toolu_1")
    assert commands_by_skill((say("Fix the cart total"), load, "debug", "later"), run) == [
        (None, ("later",)),
        ("debugger", ("debug",)),
    ]


def test_a_run_with_no_steps_is_an_invocation_with_what_it_reported():
    report = Report(status="partial_success", learnings=("Mock the clock.",))
    run = skill_run("tester", 0, 9, request="Add tests", report=report, invoked_by="executive")
    [invocation] = assemble(session(), (), (), skill_runs=[run])
    assert (invocation.id, invocation.request) == (run.invocation_id, "Add tests")
    assert invocation.outcome == Outcome(status="partial_success", basis="reported")
    assert (invocation.invoked_by, invocation.duration_ms) == ("executive", 9000)
    assert invocation.run.report.learnings == ("Mock the clock.",)
