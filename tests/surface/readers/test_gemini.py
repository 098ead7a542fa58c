from tests.surface.readers.histories import ROOT, Reading, gemini_call, gemini_chat, save
from wellworn.projects import locate

LS = gemini_call("run_shell_command", {"command": "ls"}, "Output: a\nProcess Group PGID: 1")


def test_calls_carry_claude_codes_names_and_their_true_status(tmp_path):
    long_form = (
        "Command: make\nDirectory: (root)\nOutput: red\nError: (none)\nExit Code: 2\nSignal: 0"
    )
    chat = gemini_chat(
        gemini_call("run_shell_command", {"command": "make"}, long_form),
        gemini_call("read_file", {"absolute_path": f"{ROOT}/a.py"}, "the file's text"),
        gemini_call("replace", {"file_path": "a.py", "new_string": "x"}, "", "cancelled"),
        gemini_call("write_file", {"file_path": "b.py", "content": "x"}, "denied", "error"),
    )
    reading = Reading(save(tmp_path / "a", [chat]))
    assert reading.calls == [
        ("Bash", "make", "failed"),
        ("Read", "a.py", "ok"),
        ("Edit", "a.py", "refused"),
        ("Write", "b.py", "failed"),
    ]
    assert [step.output for step in reading.steps[:2]] == ["Exit code 2\nred", ""]
    assert reading.parts[0].session.project.name == "shop"


def test_a_message_that_is_written_again_counts_once(tmp_path):
    header = gemini_chat(LS)
    asked, done = header.pop("messages")
    running = done | {"toolCalls": [LS | {"status": "executing", "result": None}]}
    records = [header, asked, running, done, {"$set": {"messages": [asked, done]}}]
    reading = Reading(save(tmp_path / "a", records))
    assert [(step.status, step.output) for step in reading.steps] == [("ok", "a")]
    assert len(reading.prompts) == 1


def test_a_chat_that_names_no_path_has_the_key_of_its_folder(tmp_path):
    [part] = Reading(save(tmp_path / "a", [gemini_chat(LS)])).parts
    assert part.session.project.key == locate(ROOT).key


def test_the_marker_beside_the_chats_names_the_project(tmp_path):
    path = save(tmp_path / "chats/a.json", [gemini_chat(LS)])
    (tmp_path / ".project_root").write_text(ROOT)
    assert Reading(path).parts[0].session.project.name == "shop"
