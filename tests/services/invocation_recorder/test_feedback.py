import pytest

from tests.builders import START, bash, edit, invocation, say, session
from wellworn_core.activity import Prompt
from wellworn_core.commands import Programs
from wellworn_core.feedback import ImplicitSignals, InvocationFeedback
from wellworn_core.invocation import Outcome
from wellworn_core.skill_run import Feedback, Observation, Report, SkillRun
from wellworn_services.invocation_recorder.signals import feedback_on

RED = bash("pytest | tail -3", "1 failed, 3 passed in 0.2s")
GREEN = bash("pytest", "4 passed in 0.2s")


def feedback(*events, efficiency=None, **fields):
    made = invocation("Add authentication", *events).model_copy(update=fields)
    return feedback_on(made, efficiency, Programs.builtin())


def test_what_was_not_observed_is_null():
    nothing = feedback()
    assert nothing == InvocationFeedback()
    assert {*dict(nothing.implicit).values(), *dict(nothing.system).values()} == {None}
    assert feedback("ls").implicit == ImplicitSignals()


@pytest.mark.parametrize(
    ("steps", "tests", "build"),
    [
        ([RED], False, None),
        ([RED, edit("a.py"), GREEN], True, None),
        ([GREEN, edit("a.py")], None, None),
        ([GREEN, "sed -i s/a/b/ a.py"], None, None),
        (["cargo build", "ruff check", "grep test a.py"], None, True),
        ([bash("npm run build", "error", "failed"), GREEN], True, False),
    ],
)
def test_checks_count_as_they_last_went_unless_an_edit_followed(steps, tests, build):
    system = feedback(*steps).system
    assert (system.tests_passed, system.build_succeeded) == (tests, build)


def test_a_failure_behind_a_pipe_is_an_error_and_the_word_error_is_not():
    assert feedback(RED).system.error_free is False
    assert feedback(bash("grep error app.log", "error: timeout")).system.error_free is True


@pytest.mark.parametrize(
    ("said", "accepted"),
    [("Thanks, looks good!", True), ("LGTM", True), ("ok", None), ("great, but slow", None)],
)
def test_only_plain_approval_after_the_work_is_acceptance(said, accepted):
    implicit = feedback(GREEN, say(said)).implicit
    assert implicit.accepted_as_is is accepted
    assert implicit.time_to_approval_ms == (1000 if accepted else None)
    assert feedback(say(said), GREEN).implicit.accepted_as_is is None


def test_interruptions_and_refusals_are_corrections():
    found = feedback(
        bash("git push", status="refused"), Prompt(kind="interrupt"), "ls", say("thanks")
    )
    assert found.implicit == ImplicitSignals(
        accepted_as_is=False,
        follow_up_corrections=2,
        time_to_approval_ms=1000,
        requested_redirection=True,
    )
    assert [each.category for each in found.learning_opportunities] == ["communication"]


def test_a_corrected_run_is_categorised_and_gives_learning_opportunities():
    run = SkillRun(
        id="r",
        skill="coder-specialist",
        version="1.0.0",
        session=session(),
        started_at=START,
        observations=(
            Observation(text="Timeouts", kind="error"),
            Observation(text="Hash by environment", kind="insight"),
        ),
        report=Report(status="partial_success", accomplishments=("Login",), learnings=("Cost",)),
        feedback=Feedback(rating=4, corrections=("Keep tests quick",)),
    )
    outcome = Outcome(status="partial_success", basis="reported")
    found = feedback(RED, RED, RED, GREEN, efficiency=0.2, run=run, outcome=outcome)
    assert (found.explicit, found.system.task_completed) == (run.feedback, True)
    assert found.implicit == ImplicitSignals(accepted_as_is=False, follow_up_corrections=1)
    assert dict(found.categorised) == {
        "successes": ("Login", "The tests passed."),
        "failures": ("Timeouts",),
        "inefficiencies": (
            "`pytest` failed 3 times.",
            "It took 5 times as long as like tasks did.",
        ),
        "innovations": ("Hash by environment",),
    }
    assert [(each.category, each.priority) for each in found.learning_opportunities] == [
        ("context_awareness", "high"),
        ("domain_knowledge", "high"),
        ("tool_usage", "low"),
    ]
