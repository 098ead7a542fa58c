import base64
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wellworn_core.trimming import (
    is_refusal,
    kept_input,
    kept_output,
    kept_prompt,
    person_prompt,
    refusal_words,
)

KEY = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6"
REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."


@pytest.mark.parametrize(
    ("tool", "given_input", "kept"),
    [
        ("Write", {"file_path": "a.py", "content": "body"}, {"file_path": "a.py"}),
        ("MultiEdit", {"file_path": "a.py", "edits": [{"old_string": "x"}]}, {"file_path": "a.py"}),
        ("mcp__fs__write_file", {"path": "a.py", "content": "body"}, {"path": "a.py"}),
        ("mcp__chat__post", {"content": "hello"}, {"content": "hello"}),
        (
            "mcp__db__open",
            {"password": "x", "n": float("nan")},
            {"password": "[REDACTED]", "n": None},
        ),
    ],
)
def test_an_input_keeps_its_arguments_but_no_files_text(tool, given_input, kept):
    assert kept_input(tool, given_input) == kept


@pytest.mark.parametrize("tool", ["Read", "Grep", "Edit", "mcp__github__get_file_contents"])
def test_a_file_tool_keeps_only_its_errors(tool):
    assert kept_output(tool, "the file's text", failed=False) == ""
    assert kept_output(tool, "File does not exist.", failed=True) == "File does not exist."


@pytest.mark.parametrize("server", ["context-graph", "plugin_team_context-graph"])
def test_what_wellworns_own_tools_return_is_not_kept(server):
    tool = f"mcp__{server}__load_skill"
    assert kept_output(tool, '{"recentLearnings": ["Use uv"]}', failed=False) == ""
    assert kept_output(tool, "No such skill.", failed=True) == "No such skill."


def test_a_failed_edit_does_not_quote_the_file():
    assert kept_output("Edit", "Not found.\nString: x = 1", failed=True) == "Not found."


@pytest.mark.parametrize("lines", [200, 200_000])
def test_a_long_output_keeps_whole_lines_of_its_head_and_tail(lines):
    every = [f"line {n}." for n in range(lines)]
    kept = kept_output("Bash", "\n".join(every), failed=False)
    assert 1000 < len(kept) <= 1200
    assert kept.startswith("line 0.\n")
    assert kept.endswith(every[-1])
    assert set(kept.splitlines()) - set(every) == {"[…]"}


@pytest.mark.parametrize("length", [1500, 9000])
def test_no_cut_leaves_part_of_a_secret(length):
    filler = "a " * length
    for at in range(0, length, 13):
        kept = kept_output("Bash", f"{filler[:at]} {KEY} {filler[: length - at]}", failed=False)
        assert not any(KEY[n : n + 6] in kept for n in range(len(KEY) - 5))


def test_a_long_command_keeps_its_room_whatever_stands_before_it():
    command = "echo " + "word " * 700
    others = {f"field{n}": "text " * 200 for n in range(40)}
    assert kept_input("Bash", others | {"command": command})["command"] == command


def test_colours_nuls_and_lone_surrogates_go_and_hide_no_key():
    text = f"\x1b[31mred\x1b[0m\0 \ud83d{KEY[:9]}\x1b[1m{KEY[9:]}\r\nend"
    assert kept_output("Bash", text, failed=False) == "red [REDACTED]\nend"


@pytest.mark.parametrize("encode", [base64.b64encode, base64.encodebytes])
def test_base64_goes(encode):
    image = encode(bytes(range(256)) * 2).decode().strip()
    assert kept_output("Bash", f"image: {image}", failed=False) == "image: [base64]"


def test_what_wellworn_injected_is_not_kept():
    assert kept_prompt("Fix it<wellworn>" + "hint " * 2000 + "</wellworn> now") == "Fix it now"


def test_paths_are_rewritten_before_the_cut():
    kept = kept_output(
        "Bash", "/long/root/a\n" * 200, False, lambda it: it.replace("/long/root/", "")
    )
    assert kept == "a\n" * 200


def test_a_refusal_is_told_from_an_output_that_quotes_one():
    assert is_refusal(REFUSAL)
    assert not is_refusal(f"Exit code 1\nlog.txt: {REFUSAL}")
    assert refusal_words(f"{REFUSAL} To tell you how, the user said:\nuse make") == "use make"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("<ide_opened_file>a.py</ide_opened_file>Fix it", ("typed", "Fix it")),
        ("<div> is misplaced", ("typed", "<div> is misplaced")),
        ("/etc/hosts is wrong", ("typed", "/etc/hosts is wrong")),
        ("/review 12", ("command", "/review 12")),
        (
            "<command-name>/review</command-name><command-args>12</command-args>",
            ("command", "/review 12"),
        ),
        ("Implement the following plan: x", ("plan", "Implement the following plan: x")),
        ("[Request interrupted by user]", ("interrupt", "")),
        ("<command-name>/compact</command-name>", None),
        ("<system-reminder>note</system-reminder>", None),
        ("<task-notification>done</task-notification>", None),
        ("<bash-stdout>x</bash-stdout>", None),
        ("This session is being continued from a previous conversation", None),
    ],
)
def test_a_persons_words_are_told_from_a_machines(text, said):
    assert person_prompt(text) == said


PIECES = [
    KEY,
    "password=",
    "<wellworn>",
    "</wellworn>",
    "\x1b[",
    "\ud800",
    "\0",
    "\r",
    "\n",
    "x ",
    "Zz9" * 30,
]
TEXTS = st.lists(
    st.tuples(st.sampled_from(PIECES) | st.text(max_size=4), st.sampled_from([1, 1, 2, 40, 700])),
    max_size=8,
).map(lambda pieces: "".join(piece * times for piece, times in pieces))
KEYS = TEXTS | st.sampled_from(["command", "path", "content", "token"])
VALUES = st.recursive(
    TEXTS | st.floats() | st.integers() | st.just(10**400) | st.none() | st.booleans(),
    lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner),
    max_leaves=15,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sampled_from(["Bash", "Edit", "mcp__a__b"]), st.dictionaries(KEYS, VALUES), TEXTS)
def test_what_is_kept_is_small_valid_and_final(tool, arguments, output):
    kept, tail = kept_input(tool, arguments), kept_output(tool, output, failed=True)
    stored = json.dumps([kept, tail], ensure_ascii=False, allow_nan=False).encode().decode()
    assert len(stored.replace("\\", "")) < 8000
    assert "\\u0000" not in stored
    assert kept_input(tool, kept) == kept
    assert kept_output(tool, tail, failed=True) == tail
    assert kept_prompt(kept_prompt(output)) == kept_prompt(output)


def test_an_input_of_any_depth_and_width_is_bounded():
    deep = {}
    for _ in range(5000):
        deep = {f"k{n}": deep for n in range(50)}
    kept = kept_input("mcp__a__b", deep)
    assert len(json.dumps(kept)) < 8000
    assert kept_input("mcp__a__b", kept) == kept
