import itertools
import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.builders import START, bash, session
from tests.runs import PAIR, SKILL, run, runs
from wellworn_core.activity import Project, Step
from wellworn_core.commands import Programs
from wellworn_core.invocation import Outcome
from wellworn_core.patterns import guidance_line
from wellworn_core.skill_run import SkillRun
from wellworn_services.pattern_miner import outcomes
from wellworn_services.pattern_miner.outcomes.betting import Matcher, Wealth

PROGRAMS = Programs.builtin()
BLOG = Project.named("blog")


def samples(invocations):
    [found] = outcomes.samples_of(invocations, PROGRAMS).values()
    return found


def study(invocations):
    return outcomes.study(outcomes.Subject(skill=SKILL), samples(invocations))


def interleaved(*groups):
    times = (
        each.started_at for each in sorted(itertools.chain(*groups), key=lambda i: i.started_at)
    )
    mixed = itertools.chain(*zip(*groups, strict=True))
    return [
        each.model_copy(update={"started_at": at}) for each, at in zip(mixed, times, strict=True)
    ]


@given(st.lists(st.booleans(), min_size=2, max_size=8), st.floats(0.05, 0.95), st.booleans())
def test_under_chance_the_evidence_averages_exactly_one(took, rate, helps):
    mean = 0
    for results in itertools.product([True, False], repeat=len(took)):
        matcher, wealth = Matcher(), Wealth()
        for pair in zip(took, results, strict=True):
            if matched := matcher.add("stratum", *pair):
                wealth.add(matched)
        mean += math.prod(rate if r else 1 - rate for r in results) * math.exp(wealth.log_e(helps))
    assert mean == pytest.approx(1)


def test_noise_gives_candidates_and_next_to_no_confirmation():
    base, chance = samples(runs(120, 0.6, 0.6)), random.Random(1)
    with_candidates = confirmed = 0
    for _ in range(40):
        noise = [s.model_copy(update={"succeeded": chance.random() < 0.6}) for s in base]
        found = outcomes.study(outcomes.Subject(skill=SKILL), noise).patterns
        with_candidates += bool(found)
        confirmed += any(pattern.history for pattern in found)
    assert with_candidates >= 10
    assert confirmed <= 2


@pytest.mark.parametrize("seed", range(4))
def test_a_planted_pair_is_confirmed_once_with_its_evidence(seed):
    history = runs(500, 0.8, 0.5, share=0.4, seed=seed)
    found = study(history)
    [pattern] = found.confirmed
    assert (pattern.steps, pattern.type, pattern.skill) == (PAIR, "success", SKILL)
    takers = [each for each in history if len(each.steps) == 6]
    assert pattern.evidence.runs_with == len(takers)
    assert pattern.evidence.successes_with == sum(t.outcome.status == "success" for t in takers)
    assert pattern.evidence.invocations[-1] == takers[-1].id
    assert pattern.evidence.gap == pytest.approx(0.3, abs=0.12)
    assert not any(set(PAIR) & set(p.steps) for p in found.patterns if p != pattern)
    assert found.more_runs is None


def test_steps_that_go_with_failure_are_an_anti_pattern():
    [pattern] = study(runs(150, 0.2, 0.9)).confirmed
    assert (pattern.type, pattern.helps) == ("anti", False)
    assert guidance_line(pattern) == (
        "Avoid `git bisect`, then `just trace`: such runs failed more often."
    )


def test_a_study_is_the_same_in_any_order_and_agrees_with_earlier_ones():
    history = runs(150, 0.9, 0.3)
    found = study(history)
    assert study(random.Random(0).sample(history, len(history))) == found
    after = found.confirmed[0].history[0].runs
    assert study(history[:after]).confirmed[0].id == found.confirmed[0].id
    assert not study(history[: after - 1]).confirmed


def test_a_candidate_needs_ten_runs_and_says_how_many_more_would_confirm_it():
    history = [run(n, ["ls", *PAIR[: 2 * (n % 2)]], n % 2) for n in range(100)]
    assert (study(history[:9]).patterns, study(history[:9]).more_runs) == ((), 191)
    early = study(history[:10])
    assert [(p.status, p.steps) for p in early.patterns if p.helps] == [
        ("candidate", ("ls", *PAIR))
    ]
    needed = study(history).confirmed[0].history[0].runs - 10
    assert early.more_runs == pytest.approx(needed, rel=0.3)


def test_a_rare_sequence_or_a_small_gap_is_no_candidate():
    rare = [run(n, PAIR if n % 5 == 4 else ["ls"], n % 5 == 4) for n in range(200)]
    assert [p.steps for p in study(rare).patterns] == [("ls",)]

    def ahead_by(runs_of_twenty):
        steps = (["ls"], PAIR)
        return study(
            [run(n, steps[n % 2], n // 2 < 10 + n % 2 * runs_of_twenty) for n in range(40)]
        )

    assert ahead_by(4).patterns
    assert not ahead_by(3).patterns


@pytest.mark.parametrize(
    "hard", [{"project": BLOG}, {"category": "refactoring"}, {"surface": "web"}]
)
def test_steps_that_merely_go_with_easy_work_are_not_confirmed(hard):
    found = study(
        interleaved(
            runs(200, 0.9, 0.9, share=0.8), runs(200, 0.2, 0.2, share=0.1, first=200, **hard)
        )
    )
    assert [p.status for p in found.patterns if p.steps == PAIR] == ["candidate"]
    assert not found.confirmed


def test_attempts_at_a_repeated_task_are_compared_only_with_each_other():
    def attempts(labelled):
        return [
            run(
                n,
                PAIR if n // 3 % 2 else ["ls"],
                n // 3 % 2,
                task=f"t{n // 3}" if labelled else None,
            )
            for n in range(120)
        ]

    assert study(attempts(labelled=False)).confirmed
    assert not study(attempts(labelled=True)).confirmed
    paired = [run(n, PAIR if n % 2 else ["ls"], n % 2, task=f"t{n // 2}") for n in range(60)]
    assert PAIR in [pattern.steps for pattern in study(paired).confirmed]


def test_a_pattern_of_one_category_is_contextual():
    history = interleaved(
        runs(300, 0.95, 0.25), runs(300, 0.6, 0.6, first=300, category="code_review")
    )
    [pattern] = study(history).confirmed
    assert (pattern.type, pattern.category, pattern.steps) == ("contextual", "debugging", PAIR)
    assert guidance_line(pattern).startswith("In debugging tasks, use `git bisect`")


def test_a_skill_is_studied_across_projects_and_without_one():
    nowhere = Project(key="none", name="no project")
    history = interleaved(runs(80, 0.9, 0.3), runs(80, 0.9, 0.3, first=80, project=BLOG))
    for each in (history, runs(150, 0.9, 0.3, project=nowhere)):
        assert [(p.type, p.project) for p in study(each).confirmed] == [("success", None)]


def test_a_pattern_is_retired_when_it_stops_holding_and_can_return():
    good, flat = runs(400, 0.9, 0.3), runs(400, 0.6, 0.6, first=400)
    [held] = study(good).confirmed
    found = study(good + flat)
    assert not found.confirmed
    assert [p.status for p in found.patterns if p.id == held.id] == ["retired"]
    [back] = study(good + flat + runs(200, 0.95, 0.1, first=800)).confirmed
    assert [each.status for each in back.history] == ["confirmed", "retired", "confirmed"]


def test_a_pattern_that_every_run_now_follows_stays_confirmed():
    assert study(runs(150, 0.9, 0.3) + runs(400, 0.9, 0.3, share=1, first=150)).confirmed


@pytest.mark.parametrize(
    ("on_web", "standing"),
    [
        ((150, 0.9, 0.3), "supported"),
        ((4, 0.9, 0.3), "unproven"),
        ((150, 0.4, 0.7), "contradicted"),
    ],
)
def test_a_pattern_is_universal_only_with_support_on_a_second_surface(on_web, standing):
    found = study(runs(200, 0.9, 0.3) + runs(*on_web, first=200, surface="web"))
    [pattern] = [each for each in found.confirmed if each.helps]
    assert (pattern.standing_on("terminal"), pattern.standing_on("web")) == ("supported", standing)
    assert pattern.universal == (standing == "supported")
    assert pattern.standing_on("api") == ("supported" if pattern.universal else "unproven")


def test_the_check_that_gave_the_outcome_away_is_no_evidence_nor_is_what_followed():
    def checked(number, basis):
        passed = number % 2
        steps = (
            ["ls", "pytest", "git commit -m x"] if passed else ["ls", bash("mypy", "", "failed")]
        )
        status = "success" if passed else "failure"
        source = 1 if basis == "inferred" else None
        outcome = Outcome(status=status, basis=basis, inferred_from=source)
        return run(number, steps, passed, outcome=outcome)

    assert study([checked(number, "reported") for number in range(80)]).confirmed
    assert study([checked(number, "inferred") for number in range(80)]).patterns == ()


def test_runs_that_were_interrupted_or_have_no_outcome_or_steps_are_no_samples():
    interrupted = run(0, ["ls"], False, outcome=Outcome(status="failure", basis="inferred"))
    assert samples([interrupted, run(1, ["ls"], True, outcome=Outcome()), run(2, [], True)]) == []


def test_steps_are_names_without_arguments_repeats_or_bookkeeping():
    steps = [
        Step(tool="mcp__context-graph__load_skill"),
        "git log -3 && git log --stat",
        "sed -i s/a/b/ cart.py",
        bash("make deploy", status="refused"),
        Step(tool="Read", input={"file_path": "cart.py"}),
        "git push origin main",
    ]
    [sample] = samples([run(0, steps, True)])
    assert (sample.steps, sample.guarded) == (
        ("git log", "Edit", "Read", "git push"),
        ("git push",),
    )


def test_declared_tools_stand_in_for_steps_and_stay_plain_names():
    tools = ("Grep", "x`\n!`id`", "@secrets", "$ARGUMENTS", "Read")
    declared = SkillRun(
        id="r", skill=SKILL, version="1.0.0", session=session(), started_at=START, tools=tools
    )
    found = samples([run(0, [], True, run=declared), run(1, ["ls"], True, run=declared)])
    assert [sample.steps for sample in found] == [("Grep", "Read"), ("ls",)]


def test_guidance_leaves_publishing_to_the_user():
    history = [run(n, ["git push"] if n % 2 else ["ls"], n % 2) for n in range(60)]
    [pattern] = [each for each in study(history).confirmed if each.helps]
    assert guidance_line(pattern).startswith("Use `git push` (only if the user asks)")
