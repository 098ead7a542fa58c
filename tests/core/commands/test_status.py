import pytest

from tests.builders import bash
from wellworn_core.activity import Step
from wellworn_core.commands import Programs, commands_of


def statuses(text, output="", status="ok"):
    commands = commands_of(bash(text, output, status), Programs.builtin())
    return " ".join(command.status for command in commands)


@pytest.mark.parametrize(
    ("text", "red", "green"),
    [
        ("go test ./...", "--- FAIL: TestA (0.0s)\nFAIL", "ok  \tshop/cart\t0.1s"),
        ("pytest", "== 1 failed, 3 passed in 1s ==", "== 4 passed in 1s =="),
        ("npm test", "Tests: \x1b[31m2 failed\x1b[0m, 1 passed", "Tests: 3 passed, 3 total"),
        ("npx tsc", "a.ts(1,2): error TS2322: no", "Found 0 errors."),
        ("cargo test", "test result: FAILED. 1 passed", "test result: ok. 2 passed; 0 failed"),
        ("dotnet test", "Failed!  - Failed:  1, Passed: 2", "Passed!  - Failed:  0, Passed: 3"),
        ("./gradlew check", "BUILD FAILED in 3s", "BUILD SUCCESSFUL in 3s"),
        ("mvn verify", "[ERROR] Tests run: 3, Failures: 1", "[INFO] BUILD SUCCESS"),
        ("bundle exec rspec", "3 examples, 1 failure", "3 examples, 0 failures"),
        ("vendor/bin/phpunit", "FAILURES!", "OK (3 tests, 4 assertions)"),
        ("make lint", "make: *** [Makefile:2: lint] Error 1", "All checks passed!"),
    ],
)
def test_a_hidden_check_has_the_status_that_its_output_shows(text, red, green):
    for hidden in (f"{text} 2>&1 | tail -20", f"{text} || true", f"{text}; echo done"):
        assert statuses(hidden, red).split()[0] == "failed"
        assert statuses(hidden, green).split()[0] == "ok"
        assert statuses(hidden, "working...").split()[0] == "unknown"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("grep error app.log", "ok"),
        ("grep -i error app.log | tail -3", "unknown"),
        ("kubectl logs web | tail", "unknown"),
        ("git show HEAD:app.log | head", "unknown"),
        ("make test > log; cat old.log", "unknown ok"),
        ("./report.sh | tail", "unknown"),
    ],
)
def test_an_error_that_is_only_printed_is_no_failure(text, expected):
    assert statuses(text, "error: disk\nFAIL: 3 failed\nsh: make: command not found") == expected


def test_a_pass_counts_only_if_the_end_was_shown():
    output = "ok  \ta\t0.1s\nok  \tb\t0.1s"
    assert statuses("go test ./... | head -30", output) == "ok"
    assert statuses("go test ./... | head -n 2", output) == "unknown"
    assert statuses("go test ./... | grep ok", output) == "unknown"


@pytest.mark.parametrize(
    ("text", "output", "expected"),
    [
        ("make a && make b && make c", "no", "unknown unknown unknown"),
        ("make a && make b && make c", "make: *** [Makefile:4: b] Error 2", "ok failed unknown"),
        ("cd web && echo go && npm test", "no", "ok failed"),
        ("cd web && npm test", "bash: line 1: cd: web: No such file or directory", "unknown"),
        ("git add . && ruff check", "bash: ruff: command not found", "ok failed"),
        ("git add . && pytest && git push", "1 failed", "ok failed unknown"),
        ("make test && ./deploy.sh", "Error: no host", "unknown unknown"),
        ("cargo test && git push", "error: failed to push", "unknown unknown"),
        ("make a; make b", "no", "unknown failed"),
        ("go vet | grep x", "", "unknown"),
    ],
)
def test_a_failed_step_blames_only_what_can_be_known(text, output, expected):
    assert statuses(text, output, "failed") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("make a && make b", "ok ok"),
        ("make a; make b", "unknown ok"),
        ("make a || make b", "unknown unknown"),
        ("make a && make b | tail", "ok unknown"),
        ("set -euo pipefail; make a | tail; make b", "ok ok"),
        ("make a &", "unknown"),
        ("! make a", "unknown"),
        ("for x in 1 2; do make a; done", "unknown"),
    ],
)
def test_a_step_that_succeeded_proves_only_some_of_its_commands(text, expected):
    assert statuses(text) == expected


def test_a_program_s_own_complaint_shows_through_a_pipe():
    assert statuses("gh api user/x | jq .id", "null\ngh: Not Found (HTTP 404)") == "failed"
    assert statuses("acme sync | tail", "zsh: command not found: acme") == "failed"


def test_a_call_that_did_not_finish_has_no_verdict():
    assert statuses("make a && make b", status="refused") == "refused refused"
    assert statuses("make a", status="unanswered") == "unknown"
    step = Step(tool="Bash", input={"command": "make test", "run_in_background": True})
    assert commands_of(step, Programs.builtin())[0].status == "unknown"
