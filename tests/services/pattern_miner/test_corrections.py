import random

import pytest

from tests.builders import bash, invocation, say
from wellworn_core.commands import Programs
from wellworn_core.hints import correction_line, missed
from wellworn_services.pattern_miner.corrections import find_corrections

PROGRAMS = Programs.builtin()


def rules(invocations):
    return [(c.command, c.change) for c in find_corrections(invocations, PROGRAMS)]


def as_follow_up(before, said, after, day):
    return [invocation("fix the cart", before, say(said), "git status", after, day=day)]


def as_request(before, said, after, day):
    return [
        invocation("fix the cart", "ls", before, day=day),
        invocation(said, "git status", after, day=day, order=1),
    ]


def in_a_later_session(before, said, after, day):
    return [invocation("fix the cart", before, day=day), invocation(said, after, day=day + 10)]


def on_refusing(before, said, after, day):
    return [invocation("fix the cart", bash(before, status="refused"), say(said), after, day=day)]


def twice(before, said, after, way=as_follow_up):
    return way(before, said, after, 0) + way(before, said, after, 1)


@pytest.mark.parametrize("way", [as_follow_up, as_request, in_a_later_session, on_refusing])
@pytest.mark.parametrize(
    ("before", "said", "after", "change"),
    [
        ("glab mr list", "mind the pagination", "glab mr list --paginate", "--paginate"),
        ("cargo test", "always pass --locked", "cargo test --locked", "--locked"),
        ("pytest", "use -x here", "pytest -x", "-x"),
        ("go test ./...", "with the race detector", "go test -race ./...", "-race"),
        ("go build", "cgo has to be off", "CGO_ENABLED=0 go build", "CGO_ENABLED=0"),
        ("dotnet build", "build Shop.sln", "dotnet build Shop.sln", "Shop.sln"),
        ("just check", "do it strictly", "just check strict", "strict"),
        ("kubectl get pods", "we are in sandbox", "kubectl get pods -n sandbox", "-n sandbox"),
        ("acme bake", "the oven is north", "acme bake --oven north", "--oven north"),
        ("bin/test", "keep the db", "bin/test --keepdb", "--keepdb"),
        ("docker build", "for arm64", "docker build --platform l/arm64", "--platform l/arm64"),
        ("mvn verify", "use the fast profile", "mvn verify -Pfast", "-Pfast"),
        ("helm lint --set=a", "set the timeout", "helm lint --set=a --timeout=9s", "--timeout=9s"),
    ],
)
def test_what_people_said_twice_becomes_a_rule(way, before, said, after, change):
    (rule,) = find_corrections(twice(before, said, after, way), PROGRAMS)
    assert (rule.command, rule.change, rule.sessions) == (before, change, 2)
    assert said in rule.said[0]
    assert missed(bash(f"cd web && {before} | tail"), [rule], PROGRAMS) == (rule,)
    assert missed(bash(after), [rule], PROGRAMS) == ()


@pytest.mark.parametrize(
    ("before", "said", "after"),
    [
        ("cargo test", "try again", "cargo test --locked"),
        ("cargo test --locked", "keep it locked", "cargo test --locked"),
        ("git switch cart", "go back to main", "git switch main"),
        ("git push", "force it", "git push --force"),
        ("git commit", "no need to verify", "git commit --no-verify"),
        ("git reset", "a hard one", "git reset --hard"),
        ("gh pr view", "see https://h.io/a/b", "gh pr view --repo a/b"),
        ("cargo test", "locked " + "and so on " * 30, "cargo test --locked"),
        ("make lint", "use /home/ann/rules", "make lint /home/ann/rules"),
    ],
)
def test_these_are_no_corrections(before, said, after):
    assert rules(twice(before, said, after)) == []


def test_once_is_not_enough_even_when_repeated_in_a_session():
    told = ["cargo test", say("locked"), "cargo test --locked"]
    assert rules([invocation("fix the cart", *told, *told)]) == []


def test_a_value_that_each_request_gives_anew_is_no_rule():
    sessions = [
        invocation("look", "cargo test", say(f"test {crate}"), f"cargo test -p {crate}", day=day)
        for day, crate in enumerate(["cart", "billing", "cart", "search", "mail"])
    ]
    assert rules(sessions) == []


def test_a_wish_for_one_run_is_no_rule():
    steps = ["pytest", say("verbose please"), "pytest --verbose", "pytest", "pytest"]
    assert rules([invocation("fix the cart", *steps, day=day) for day in range(3)]) == []


def refusing(text, days):
    return [invocation("finish", bash(text, status="refused"), day=day) for day in days]


def allowing(text, days):
    return [invocation("finish", text, day=day) for day in days]


def test_the_gravest_part_of_a_call_refused_again_and_again_is_asked_about_first():
    sessions = refusing("git add . && git push && git status", range(3))
    (rule,) = find_corrections(sessions, PROGRAMS)
    assert (rule.kind, rule.command, rule.change) == ("ask_first", "git push", "ask first")
    assert missed(bash("git push -u origin a"), [rule], PROGRAMS) == (rule,)


def test_a_command_that_is_mostly_or_lately_allowed_needs_no_asking():
    assert rules(refusing("make e2e", range(2))) == []
    assert rules(allowing("make e2e", range(20)) + refusing("make e2e", range(20, 23))) == []
    assert rules(refusing("make e2e", range(3)) + allowing("make e2e", range(3, 8))) == []


def test_a_call_that_is_allowed_once_amended_is_a_correction_only():
    told = ("cargo test", "use --locked", "cargo test --locked")
    sessions = [session for day in range(4) for session in on_refusing(*told, day)]
    assert rules(sessions) == [("cargo test", "--locked")]


def test_the_order_of_invocations_changes_nothing():
    sessions = twice("cargo test", "locked", "cargo test --locked", as_request)
    sessions += refusing("git push", range(5, 8))
    assert len(rules(sessions)) == 2
    assert find_corrections(sessions[::-1], PROGRAMS) == find_corrections(sessions, PROGRAMS)


@pytest.mark.parametrize("seed", range(5))
def test_random_sessions_give_nothing(seed):
    dice = random.Random(seed)
    words = ["cart", "mail", "search", "verbose", "quiet", "fix", "please", "billing", "tidy", "it"]

    def event():
        if dice.random() < 0.2:
            return say(" ".join(dice.sample(words, 3)))
        program = dice.choice(["go test", "make build", "cargo check", "git log", "acme bake"])
        return f"{program} {dice.choice(['', '', '--verbose', '--quiet', 'cart', 'mail'])}"

    sessions = [invocation("work", *(event() for _ in range(25)), day=day) for day in range(40)]
    assert rules(sessions) == []


def test_a_request_can_correct_a_late_step_even_in_the_first_sessions():
    work = [f"make part-{n}" for n in range(20)]
    told = [invocation("ship it, locked", *work, "cargo package --locked", day=d) for d in (0, 1)]
    assert rules([*told, invocation("ship it", "cargo package", day=2)]) == [
        ("cargo package", "--locked")
    ]


def test_a_value_of_one_occasion_is_not_shown():
    sessions = [invocation("open it", 'gh pr create --title "Tidy up"', day=0)] + [
        invocation("as a draft", f'gh pr create --title "Fix {day}" --draft', day=day)
        for day in (1, 2)
    ]
    assert rules(sessions) == [("gh pr create --title <text>", "--draft")]


def test_a_value_that_people_only_sometimes_add_to_another_wish_is_no_rule():
    def session(day):
        said, more = (" and tier gold", " --tier=gold") if day < 2 else ("", "")
        told = say(f"oven north{said}"), f"acme bake --oven=north{more}"
        return invocation("go on", "acme bake", *told, day=day)

    assert rules([session(day) for day in range(6)]) == [("acme bake", "--oven=north")]


@pytest.mark.parametrize("way", [as_follow_up, as_request, in_a_later_session, on_refusing])
@pytest.mark.parametrize(
    ("before", "said", "after"),
    [
        ("npm test", "use pnpm, not npm", "pnpm test"),
        ("pytest", "run pytest through uv", "uv run pytest"),
    ],
)
def test_another_program_that_people_asked_for_twice_becomes_a_rule(way, before, said, after):
    (rule,) = find_corrections(twice(before, said, after, way), PROGRAMS)
    assert correction_line(rule).startswith(f"Run `{after}`, not `{before}`")
    assert missed(bash(before), [rule], PROGRAMS) == (rule,)
    assert missed(bash(after), [rule], PROGRAMS) == ()


def test_the_next_thing_to_do_replaces_nothing():
    assert rules(twice("go build", "now the docker build", "docker build")) == []
    assert rules(twice("npm test", "use pnpm too", "pnpm test && npm test")) == []
