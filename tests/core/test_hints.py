from tests.builders import bash
from wellworn_core.commands import Programs
from wellworn_core.hints import FIX_WITHIN, correction_line, followed, hint_for, pitfall_line
from wellworn_core.lessons import Correction, Pitfall

PROGRAMS = Programs.builtin()
NO_STAT = Pitfall(
    id="1",
    key="gh pr diff",
    narrowed_to="--stat",
    failing="gh pr diff --stat",
    error="unknown flag: --stat",
    fix="gh pr diff --name-only",
    fix_key="gh pr diff",
    sessions=2,
    failure_rate=1,
    up_front=False,
)


def hint(text, output, status="failed"):
    return hint_for(bash(text, output, status), [NO_STAT], PROGRAMS)


def test_a_hint_needs_the_same_call_and_the_same_error():
    assert hint("gh pr diff 7 --stat", "Exit code 1\nunknown flag: --stat") == NO_STAT
    assert hint("gh pr diff 7 --stat | head", "unknown flag: --stat", "ok") == NO_STAT
    assert hint("gh pr diff 7 --stat", "no pull requests found") is None
    assert hint("gh pr view 7 --stat", "unknown flag: --stat") is None
    assert hint("gh pr diff 7 --stat", "unknown flag: --stat", "refused") is None


def test_a_fix_long_after_the_failure_was_not_its_fix():
    fix = bash("gh pr diff 7")
    assert followed(NO_STAT, [bash("ls"), fix], PROGRAMS)
    assert not followed(NO_STAT, [*[bash("ls")] * FIX_WITHIN, fix], PROGRAMS)


def test_a_lesson_is_one_line_with_its_evidence():
    assert pitfall_line(NO_STAT) == (
        "`gh pr diff --stat` fails here (unknown flag: --stat). "
        "`gh pr diff --name-only` worked in 2 earlier sessions."
    )
    rule = Correction(id="2", key="cargo test", command="cargo test", change="--locked", sessions=3)
    assert correction_line(rule) == (
        "Run `cargo test` with `--locked`: it was asked for in 3 earlier sessions."
    )
    assert correction_line(rule.model_copy(update={"kind": "ask_first"})) == (
        "Ask before running `cargo test`: it was refused in 3 earlier sessions."
    )
