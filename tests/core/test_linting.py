import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wellworn_core.linting import Findings, lint_skill, lint_subagent
from wellworn_core.linting.frontmatter import read

DESCRIPTION = "Ships a release. Use when asked to publish."


def document(extra="", name="ship", description=DESCRIPTION, body="Tag it."):
    return f"---\nname: {name}\ndescription: {description}\n{extra}\n---\n{body}\n"


def lint(text):
    return lint_skill(text, exists={"references/here.md"}.__contains__)


@pytest.mark.parametrize(
    "text",
    [
        document(),
        "\ufeff" + document().replace("\n", "\r\n"),
        document(description=f">\n  {DESCRIPTION}\n  And more."),
        document(description="Turns --- into a rule. Use when formatting."),
        document(description="x" * 1024, name="a" * 64),
        document(description="发布新版本。当用户要求发布时使用。"),
        document("argument-hint: [version]\nuser-invocable: False\nversion: 1.0"),
        document("model: opus\ncontext: fork"),
        document("allowed-tools: Read, Bash(git add:*) mcp__other__x"),
        document("allowed-tools: [mcp__context-graph__search_graph, mcp__context-graph__*]"),
        document("allowed-tools: Bash(git status)", body="!`git status`"),
        document(body="See ${CLAUDE_SKILL_DIR}/references/here.md."),
        document(body="[a](references/here.md#top) [b](https://a.example/b.md) `[c](c.md)`"),
        document(body="```\n[a](../a.md)\n```\n${CLAUDE_SKILL_DIR}/references/<topic>.md"),
    ],
)
def test_a_sound_skill_gets_no_remark(text):
    assert lint(text) == Findings()


@pytest.mark.parametrize(
    ("text", "cause", "fix"),
    [
        ("", "no frontmatter", "two lines of ---"),
        ("---\nname: ship\nTag it.", "never closed", "Add a line of ---"),
        ("\n" + document(), "does not start the file", "Remove the blank"),
        ("---\n- a\n---\nb", "not a mapping", "`key: value`"),
        (document("metadata:\n\tteam: a"), "YAML frontmatter at line 5", "spaces, not tabs"),
        (document(description=f"Use: {DESCRIPTION}"), "YAML frontmatter at line 3", "quotes"),
        (document("license:\xa0MIT\nversion: 1"), "at line 4", "no-break spaces"),
        (document('license: "MIT\nversion: 1'), "at line 4", "quotes"),
        (document("license: \x07"), "control character", "Remove it"),
        (document('license: "\\UFFFFFFFF"'), "Invalid YAML", "Simplify"),
        (document("name: ship"), "'name' is given more than once", "Keep one"),
        (document(name=""), "Missing required field 'name'", "Add `name: ...`"),
        (document(description="' '"), "Missing required field 'description'", "Add"),
        (document(description="[TODO]"), "not text", "quotes"),
        (document(name="Ship_It"), "Invalid name 'Ship_It'", "'ship-it'"),
        (document(name="a--b"), "single hyphens", "'a-b'"),
        (document(name="a" * 65), "65 characters", "Rename"),
        (document(name="ask-claude"), "'claude' is a reserved word", "Leave it out"),
        (document(description="x" * 1025), "1025 characters", "Move detail"),
        (document(f"compatibility: {'x' * 501}"), "up to 500", "short"),
        (document("user-invocable: maybe"), "unknown value", "true or false"),
        (document("user-invocable: false\ndisable-model-invocation: true"), "Nobody", "Remove"),
        (document("allowed-tools: mcp__context-graph__serch_graph"), "no such", "'search_graph'"),
        (document("allowed-tools: Bash(git add"), "not closed", "Add the missing )"),
        (document(body="${CLAUDE_SKILL_DIR}/a/../../key"), "outside the skill's folder", "Copy"),
    ],
)
def test_an_error_names_its_cause_and_its_fix(text, cause, fix):
    (message,) = lint(text).errors
    assert cause in message
    assert fix in message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (document("author: Someone"), "Move them under 'metadata'"),
        (document("user_invocable: true"), "Did you mean 'user-invocable'?"),
        (document("tools: Read"), "Did you mean 'allowed-tools'?"),
        (document("metadata: text"), "not a mapping"),
        (document("allowed-tools: read"), "did you mean 'Read'?"),
        (document("allowed-tools: load_skill"), "mcp__context-graph__load_skill"),
        (document("allowed-tools: Bash"), "pre-approves every shell command"),
        (document("model: opus"), "only when a user types"),
        (document("model: fastest\ncontext: fork"), "may not be available"),
        (document(description="Helps with documents"), "too short"),
        (document(description=f"I can help. {DESCRIPTION}"), "third person"),
        (document(body=""), "no instructions"),
        (document(body="a\n" * 501), "501 lines"),
        (document(body="{baseDir}/references/here.md"), "Write ${CLAUDE_SKILL_DIR}"),
        (document(body="[a](references/gone.md)"), "Not found in the skill's folder"),
        (document(body="[a](../other/SKILL.md)"), "outside the skill's folder"),
        (document(body="Now: !`date`"), "runs when the skill loads"),
    ],
)
def test_what_still_loads_is_a_warning(text, words):
    findings = lint(text)
    (message,) = findings.warnings
    assert words in message
    assert findings.errors == ()


def test_a_name_that_differs_from_its_folder_is_a_warning():
    (message,) = lint_skill(document(), "release").warnings
    assert "'ship' differs from its folder, 'release'" in message


def test_a_subagent_has_fields_and_names_of_its_own():
    text = document("tools: Read, Grep\nmodel: haiku\ncolor: red", name="claude-guide")
    assert lint_subagent(text) == Findings()
    assert "Did you mean 'tools'?" in lint_subagent(document("allowed-tools: Read")).warnings[0]


def test_a_subagent_without_a_description_is_not_found():
    (message,) = lint_subagent(document(description="")).errors
    assert "does not find a subagent" in message


@pytest.mark.parametrize("tool", ["Agent", "Task", "Agent(helper)"])
def test_a_subagent_that_can_spawn_others_is_pointed_out(tool):
    (message,) = lint_subagent(document(f"tools: Read, {tool}")).warnings
    assert "can spawn subagents" in message


def test_one_broken_field_does_not_hide_the_others():
    text = document("tools:\n\t- Read\nhint: [a] [b]", description="Use when: asked,\n  or told")
    assert read(text).fields == {
        "name": "ship",
        "description": "Use when: asked, or told",
        "tools": ["Read"],
        "hint": "[a] [b]",
    }


PIECES = st.sampled_from(
    [*"\n\t :-[]{}()&*!|>'\"`#?\\\0é", "---\n", "name: ", "description: ", "tools: ", "a", "../"]
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(PIECES, max_size=25).map("".join))
def test_any_frontmatter_is_judged_and_one_without_a_name_never_passes(source):
    text = f"---\n{source}\n---\n{source}"
    for findings in (lint(text), lint_subagent(text)):
        assert findings.errors or read(text).text("name")
