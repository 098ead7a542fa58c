import pytest

from tests.surface.readers.histories import save
from wellworn.readers import find_files, usual_folders
from wellworn_core.errors import BadInput


def test_history_files_are_found_once_in_order_and_without_sidecars(tmp_path):
    sessions = ["a/s1/subagents/agent-1.jsonl", "a/s1.jsonl", "b/CHAT.JSON"]
    sidecars = ["a/s1/subagents/agent-1.meta.json", "a/s1/tool-results/x.json", "a/._s1.jsonl"]
    for name in (*sessions, *sidecars, "a/sessions-index.json", "a/memory/notes.md"):
        save(tmp_path / name, [])
    (tmp_path / "b/loop").symlink_to(tmp_path)
    assert find_files([tmp_path, tmp_path / "a/s1.jsonl"]) == [tmp_path / it for it in sessions]


def test_a_file_that_is_named_is_taken_whatever_its_extension(tmp_path):
    assert find_files([save(tmp_path / "runs.log", [])]) == [tmp_path / "runs.log"]


def test_a_missing_path_is_named(tmp_path):
    with pytest.raises(BadInput, match="gone does not exist"):
        find_files([tmp_path / "gone"])


def test_the_usual_folders_are_those_that_exist_where_the_agents_are_told_to_look(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("HOME", str(tmp_path))
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(variable, raising=False)
    assert usual_folders() == []
    usual = [tmp_path / it for it in (".claude/projects", ".codex/sessions", ".gemini/tmp/a/chats")]
    moved = [tmp_path / "claude/projects", tmp_path / "codex/sessions"]
    for folder in usual + moved:
        folder.mkdir(parents=True)
    assert usual_folders() == usual
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    assert usual_folders() == [*moved, usual[2]]
