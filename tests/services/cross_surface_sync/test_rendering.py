import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wellworn_services.cross_surface_sync.rendering import render

ASK = "Where this is to be run, ask the user to run it and paste the output:"


def reworded(body, surface, resources=()):
    return re.sub(r"\A(> .*\n\n)+", "", render(body, surface, resources))


def test_the_terminal_gets_the_body_as_it_is():
    body = "1. Run `make`.\n!`date` in ${CLAUDE_SKILL_DIR}\n"
    assert render(body, "terminal", ["a.md"]) == body


def test_other_surfaces_are_told_their_limits_first():
    assert render("Test it.", "web").startswith("> You have no shell or file system here.")
    assert render("Test it.", "api").startswith("> No user can answer during this task")


@pytest.mark.parametrize(
    ("written", "served"),
    [
        ("1. Run `make`.", "1. Ask the user to run `make` and paste the output."),
        (
            "2. Make the changes, then run `a` (or `b`) in `web` for each `<id>`. It prints `<n>`.",
            "2. Make the changes, then ask the user to run `a` (or `b`) in `web` for each `<id>` "
            "and paste the output. It prints `<n>`.",
        ),
        (
            "3. Only if the user asks: run `git add .`, then `git push`.",
            "3. Only if the user asks: ask the user to run `git add .`, then `git push` and paste "
            "the output.",
        ),
        ("Run `a` on it.", "Ask the user to run `a` (and paste the output) on it."),
        (
            "1. `gh pr view` prints <pr>.",
            "1. Ask the user to run `gh pr view` and paste the output. It prints <pr>.",
        ),
        ("- Read `setup.cfg` first.", "- Ask the user to paste `setup.cfg` first."),
        ("Now: !`date`", "Now: (ask the user to run `date` and paste the output)"),
        ("```bash\nmake\n```\n", f"{ASK}\n```bash\nmake\n```\n"),
        ("~~~\n$ make\n~~~", f"{ASK}\n~~~\n$ make\n~~~"),
        ("1. ```sh\n   make\n   ```", f"1. {ASK}\n   ```sh\n   make\n   ```"),
        ("```!\ndate\n```", "Ask the user to run this and paste the output:\n```bash\ndate\n```"),
    ],
)
def test_on_the_web_commands_and_files_become_requests(written, served):
    assert reworded(written, "web") == served


@pytest.mark.parametrize(
    "body",
    [
        "Never run `git push --force`. CI will run `make`.",
        "1. Call the tool `mcp__docs__find` with `topic: a`. Keep `--paginate`.",
        "1. Follow the skill `format-lint-test`.",
        "1. `x = 1`\n2. `make check` is slow.",
        "Run `/review`, or run `main()`. Read `timeout` first.",
        "```python\n# Run `make`.\n```",
        "````markdown\n```bash\nmake\n```\n````",
        "```bash\n#!/bin/sh\nmake\n```",
        "Write `` Run `make`. `` there. \ue0007\ue001",
    ],
)
def test_code_that_is_no_order_to_run_a_command_stays(body):
    assert reworded(body, "web") == body


def test_over_the_api_nothing_waits_for_a_user():
    body = (
        "1. Run `make`.\n"
        "2. Show the user the result, and wait unless they have said how to go on.\n"
        "3. Only if the user asks: run `git push`.\n"
    )
    assert reworded(body, "api").splitlines() == [
        "1. Run `make`.",
        "2. Go on only if the request says how. Otherwise end here, and report the result and the "
        "remaining steps.",
        "3. Unless the request itself asks for it, report this step instead of taking it: "
        "run `git push`.",
    ]


def test_over_the_api_no_command_has_run_at_loading():
    assert reworded("On !`date`.", "api") == "On (the output of `date`, if you can run it)."


@pytest.mark.parametrize("surface", ["web", "api"])
@pytest.mark.parametrize("folder", ["${CLAUDE_SKILL_DIR}", "{baseDir}"])
def test_the_skills_folder_leads_to_the_resource_tool(surface, folder):
    served = render(f"Read `{folder}/a.md`.", surface)
    assert served.endswith("\n\nRead `<skill>/a.md`.")
    assert "`read_skill_resource`" in served
    assert "read_skill_resource" not in render("Read `${baseDir}/a.md`.", surface)


def test_no_user_is_asked_for_a_file_that_came_with_the_skill():
    served = render("Read `./docs/a.md`.", "web", ["docs/a.md"])
    assert served.endswith("\n\nRead `./docs/a.md`.")
    assert "`read_skill_resource`" in served


PIECES = st.sampled_from(
    ["\n", "\r\n", "\r", "\f", "1. ", "> ", "  ", "```sh\n", "```\n", "Run ", "Read ", ". ", "| "]
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(PIECES | st.integers(0, 99).map("`do {}`".format), max_size=20).map("".join))
def test_every_command_survives_in_order(body):
    for surface in ("web", "api"):
        assert re.findall(r"`do \d+`", render(body, surface)) == re.findall(r"`do \d+`", body)
