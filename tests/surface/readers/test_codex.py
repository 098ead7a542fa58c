import json

import pytest

from tests.surface.readers.histories import AT, ROOT, Reading, codex, codex_call, save

META = codex(
    "session_meta", id="c1", cwd=ROOT, git={"repository_url": "git@example.com:a/shop.git"}
)
PATCH = f"*** Begin Patch\n*** Update File: {ROOT}/a.py\n+secret body\n*** End Patch"
SCRIPT_HEADER = {"type": "input_text", "text": "Script completed\nWall time 0.1 seconds\nOutput:\n"}


def printed(*values):
    return [SCRIPT_HEADER, *({"type": "input_text", "text": json.dumps(it)} for it in values)]


def ended(command, code):
    item = {"type": "CommandExecution", "id": "e1", "command": ["zsh", "-lc", command]}
    return codex("event_msg", type="item_completed", item=item | {"exit_code": code})


def uuid7(millisecond):
    return f"019f0000-{millisecond:04x}-7000-8000-000000000000"


@pytest.mark.parametrize(
    ("name", "arguments", "output", "call"),
    [
        (
            "shell",
            {"command": ["rg", "a b"]},
            '{"output": "", "metadata": {"exit_code": 1}}',
            ("Bash", "rg 'a b'", "failed"),
        ),
        (
            "exec_command",
            {"cmd": "make"},
            "Chunk ID: 1\nProcess exited with code 0\nOutput:\nExit code: 1",
            ("Bash", "make", "ok"),
        ),
        (
            "shell",
            {"command": ["make"]},
            "failed in sandbox X: error, exit code: 2, stdout: ",
            ("Bash", "make", "failed"),
        ),
        (
            "shell",
            {"command": ["make"]},
            "exec command rejected by user",
            ("Bash", "make", "refused"),
        ),
        ("apply_patch", PATCH, "Success.", ("Edit", "a.py", "ok")),
        (
            "shell",
            {"command": ["bash", "-lc", f"apply_patch <<'P'\n{PATCH}\nP"]},
            "",
            ("Edit", "a.py", "ok"),
        ),
        (
            "exec",
            f"const p = {json.dumps(PATCH)}; await tools.apply_patch(p)",
            "",
            ("Edit", "a.py", "ok"),
        ),
        ("exec", "await tools.exec_command({cmd: 'echo \\'}\\''})", "", ("Bash", "echo '}'", "ok")),
        ("exec", "// tools.a()\ntools.exec_command({cmd: `rm ${x}`})", "", ("exec", None, "ok")),
    ],
)
def test_calls_carry_claude_codes_names_and_their_true_status(
    tmp_path, name, arguments, output, call
):
    reading = Reading(save(tmp_path / "a", [META, *codex_call("call_1", name, arguments, output)]))
    assert reading.calls == [call]
    assert "secret body" not in reading.parts[0].model_dump_json()
    assert reading.parts[0].session.project.key == "git:example.com/a/shop"


def test_each_command_of_a_script_is_a_step(tmp_path):
    script = """
        text(await tools.exec_command({"cmd": "make", workdir: "src"}));
        const cmd = "ls"; text(await tools.exec_command({cmd}))
    """
    output = printed({"exit_code": 2, "output": "red"}, {"exit_code": 0, "output": "a"})
    reading = Reading(save(tmp_path / "a", [META, *codex_call("call_1", "exec", script, output)]))
    assert reading.calls == [("Bash", "make", "failed"), ("Bash", "ls", "ok")]
    assert [step.folder for step in reading.steps] == ["src", "."]


@pytest.mark.parametrize(("argument", "wrappers"), [('"make"', 0), ("commands[0]", 1)])
def test_an_event_gives_the_exit_code_that_a_script_did_not_print(tmp_path, argument, wrappers):
    call, result = codex_call(
        "call_1", "exec", f"tools.exec_command({{cmd: {argument}}})", printed()
    )
    reading = Reading(save(tmp_path / "a", [META, call, ended("make", 2), result]))
    assert reading.calls[wrappers:] == [("Bash", "make", "failed")]


def test_a_slow_command_gets_the_status_with_which_it_ends(tmp_path):
    records = [
        META,
        *codex_call(
            "call_1",
            "exec_command",
            {"cmd": "make"},
            "Process running with session ID 7\nOutput:\n",
        ),
        *codex_call(
            "call_2", "write_stdin", {"session_id": 7}, "Process exited with code 2\nOutput:\nred"
        ),
    ]
    step = Reading(save(tmp_path / "a", records)).steps[0]
    assert (step.command, step.status, step.output) == ("make", "failed", "Exit code 2\nred")


def test_a_prompt_counts_once_and_without_what_the_client_added(tmp_path):
    def said(text):
        item = codex("response_item", type="message", role="user", content=[{"text": text}])
        return [item, codex("event_msg", type="user_message", message=text)]

    records = [
        META,
        *said("<environment_context></environment_context>"),
        *said("# Context from my IDE setup:\n## My request for Codex:\nGo"),
        *said("Go"),
        *codex_call("call_1", "shell", {"command": ["ls"]}, ""),
        codex("event_msg", type="turn_aborted", reason="interrupted"),
    ]
    prompts = Reading(save(tmp_path / "a", records)).prompts
    assert prompts == [("typed", "Go"), ("typed", "Go"), ("interrupt", "")]


@pytest.mark.parametrize("has_turn_ids", [True, False])
def test_a_fork_leaves_its_parents_calls_with_the_parent(tmp_path, has_turn_ids):
    def work(millisecond, command, at):
        context = codex("turn_context", at, turn_id=uuid7(millisecond) if has_turn_ids else None)
        return [context, *codex_call("call_1", "shell", {"command": [command]}, "", at)]

    def identities(reading):
        return [
            (it.session.id, step.position, step.command)
            for it in reading.parts
            for step in it.steps
        ]

    parent = [codex("session_meta", id=uuid7(10), cwd=ROOT), *work(20, "make", AT)]
    meta = codex("session_meta", id=uuid7(30), forked_from_id=uuid7(10), cwd=ROOT)
    fork = [meta, *parent, *work(40, "ls", AT if has_turn_ids else "2026-03-21T10:05:00Z")]
    assert identities(Reading(save(tmp_path / "a", parent))) == [(uuid7(10), 0, "make")]
    assert sorted(identities(Reading(save(tmp_path / "b", fork)))) == [
        (uuid7(10), 0, "make"),
        (uuid7(30), 0, "ls"),
    ]


def test_a_subagents_rollout_belongs_to_its_parent(tmp_path):
    records = [
        codex("session_meta", id="c2", parent_thread_id="c1"),
        codex("event_msg", type="user_message", message="A brief"),
        *codex_call("call_1", "shell", {"command": ["ls"]}, ""),
    ]
    [part] = Reading(save(tmp_path / "a", records)).parts
    assert (part.session.id, part.steps[0].subagent, part.prompts) == ("c1", "c2", ())


def test_a_rollout_from_before_envelopes_is_read(tmp_path):
    context = f"<environment_context><cwd>{ROOT}</cwd></environment_context>"
    records = [
        {"id": "c1", "timestamp": AT, "instructions": None},
        {"type": "message", "role": "user", "content": [{"text": context}]},
        *(it["payload"] for it in codex_call("call_1", "shell", {"command": ["ls"]}, "")),
    ]
    [part] = Reading(save(tmp_path / "a", records)).parts
    assert (part.session.id, part.session.project.name, len(part.steps)) == ("c1", "shop", 1)
