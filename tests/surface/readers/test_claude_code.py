import tracemalloc

from tests.surface.readers.histories import ROOT, Reading, answer, save, turn, unique, use
from wellworn.readers import Checkout, read
from wellworn_core.activity import Project

REFUSAL = (
    "The user doesn't want to proceed with this tool use. To proceed, the user said:\nuse just"
)


def test_only_a_persons_words_are_prompts(tmp_path):
    records = [
        {"type": "summary", "summary": "Earlier", "leafUuid": "u0"},
        {"type": "a-type-from-the-future"},
        turn("user", "A skill's text", isMeta=True),
        turn("user", "A summary", isCompactSummary=True),
        turn("user", "A subagent's brief", isSidechain=True),
        turn("user", "Done", origin={"kind": "task-notification"}),
        turn("progress", "", data={"type": "hook_progress", "command": "lint"}),
        turn(
            "user", [{"type": "image", "source": {"data": "AAAA"}}, {"type": "text", "text": "Fix"}]
        ),
        use("t1", "make"),
        turn("attachment", "", attachment={"type": "queued_command", "prompt": "And test"}),
        turn("user", "[Request interrupted by user]"),
    ]
    reading = Reading(save(tmp_path / "a", records))
    assert reading.prompts == [("typed", "Fix"), ("typed", "And test"), ("interrupt", "")]
    assert reading.skipped == []


def test_words_typed_beside_a_result_are_a_prompt_and_the_result_is_not(tmp_path):
    results = [answer(f"t{n}", "built") for n in (1, 2)]
    for result, text in zip(
        results, ("and page it", "<system-reminder>x</system-reminder>"), strict=True
    ):
        result["message"]["content"].append({"type": "text", "text": text})
    reading = Reading(save(tmp_path / "a", [use("t1", "make"), use("t2", "make"), *results]))
    assert reading.prompts == [("typed", "and page it")]


def test_a_session_with_no_call_yields_nothing(tmp_path):
    assert Reading(save(tmp_path / "a", [turn("user", "Hello")])).all == []


def test_status_is_what_the_agent_was_told(tmp_path):
    records = [
        *(
            use(f"t{n}", it)
            for n, it in enumerate(["grep error app.log", "make", "rm a", "ls", "pwd"])
        ),
        answer("t2", REFUSAL, failed=True),
        answer("t0", "error: disk full"),
        answer("t1", "Exit code 2", failed=True),
        answer("t3", "<tool_use_error>Sibling tool call errored</tool_use_error>", failed=True),
    ]
    reading = Reading(save(tmp_path / "a", records))
    assert [it.status for it in reading.steps] == ["ok", "failed", "refused", *["unanswered"] * 2]
    assert reading.prompts == [("typed", "use just")]


def test_a_subagents_call_belongs_to_its_parent_and_is_the_same_in_both_files(tmp_path):
    own = [use(unique(1), f"ls {ROOT}/src"), answer(unique(1), "a.py")]
    inline = [turn("progress", "", data={"agentId": "a1", "message": it}) for it in own]
    aside = {"isSidechain": True, "agentId": "a1", "sessionId": "agent-a1", "cwd": f"{ROOT}/src"}
    parent = Reading(save(tmp_path / "s1.jsonl", [turn("user", "Look"), *inline, *inline]))
    child = Reading(save(tmp_path / "s1/subagents/agent-a1.jsonl", [it | aside for it in own]))
    assert parent.parts[0].session == child.parts[0].session
    assert [(it.subagent, it.command, it.call_id) for it in parent.steps] == [
        ("a1", "ls src", unique(1))
    ]
    assert child.steps == [parent.steps[0].model_copy(update={"folder": "src"})]


def test_a_file_may_hold_two_sessions(tmp_path):
    reading = Reading(save(tmp_path / "a", [use("t1", "ls"), use("t1", "pwd", sessionId="s2")]))
    assert [(it.session.id, it.steps[0].command) for it in reading.parts] == [
        ("s1", "ls"),
        ("s2", "pwd"),
    ]


def test_steps_stay_the_same_as_a_file_grows(tmp_path):
    records = [
        turn("user", "Go"),
        use("t1", "ls"),
        answer("t1", "a"),
        use("t1", "pwd", timestamp=None),
    ]
    before = Reading(save(tmp_path / "a", records[:3])).steps
    after = Reading(save(tmp_path / "a", records)).steps
    assert after[:1] == before
    assert (after[1].position, after[1].at) == (2, before[0].at)


def test_a_windows_folder_with_a_space_and_accents_works(tmp_path):
    root = "C:\\Users\\José Ñu\\shop"
    records = [
        turn("user", "Go", cwd=root),
        use("t1", f'type "{root}\\src\\a.cs"', cwd=f"{root}\\src"),
    ]
    [part] = Reading(save(tmp_path / "a", records)).parts
    assert (part.session.project.name, part.session.accounts) == ("shop", ("José Ñu",))
    assert (part.steps[0].command, part.steps[0].folder) == ('type "src/a.cs"', "src")


def test_a_project_on_this_disk_is_announced_under_the_name_it_was_given(tmp_path):
    path = save(tmp_path / "a", [use("t1", "ls", cwd=str(tmp_path))])
    assert Checkout(project=Project.named("x"), root=tmp_path) in Reading(path, "x").all


def test_a_long_session_comes_in_parts_and_is_not_held_in_memory(tmp_path):
    pairs = (
        (use(unique(n), "echo " + "é " * 1500), answer(unique(n), "y " * 900)) for n in range(1500)
    )
    path = save(tmp_path / "a", (record for pair in pairs for record in pair))
    tracemalloc.start()
    parts = [(len(it.model_dump_json().encode()), len(it.steps)) for it in read(path)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert max(size for size, _ in parts) <= 400_000
    assert sum(steps for _, steps in parts) == 1500
    assert peak < path.stat().st_size / 4


def test_a_turns_first_prompt_has_the_id_that_its_hook_had(tmp_path):
    texts = ("<local-command-stdout>x</local-command-stdout>", "Fix the cart", "And test it")
    said = [turn("user", text, uuid=unique(text), promptId=unique("turn")) for text in texts]
    [part] = Reading(save(tmp_path / "a", [*said, use("t1", "make"), said[1]])).parts
    assert [prompt.id for prompt in part.prompts] == [unique("turn"), unique("And test it")]
