import os

import pytest

from wellworn.skill_folders import find, lint_file, read_skill
from wellworn_core.adoption import adopted
from wellworn_core.errors import BadInput
from wellworn_core.linting import Findings

TEXT = "---\nname: ship\ndescription: Ships the café's release. Use when asked.\n---\nTag it.\n"


def write(path, content=TEXT):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.fixture
def skill(tmp_path):
    return write(tmp_path / "ship/SKILL.md")


def test_skills_are_found_at_any_depth_and_once(tmp_path, skill):
    deep = write(tmp_path / "a/.claude/skills/b/skill.md")
    write(tmp_path / "node_modules/c/SKILL.md")
    (tmp_path / "a/loop").symlink_to(tmp_path)
    (tmp_path / "z").symlink_to(skill.parent)
    assert find([tmp_path, skill]) == [deep, skill]


def test_a_skill_that_is_linked_into_place_is_found(tmp_path, skill):
    (tmp_path / "skills").mkdir()
    (tmp_path / "skills/ship").symlink_to(skill.parent)
    (found,) = find([tmp_path / "skills"])
    assert read_skill(found).skill.text == TEXT


def test_subagents_are_found_by_place_or_fields_and_other_pages_are_not(tmp_path, skill):
    placed = write(tmp_path / ".claude/agents/team/a.md", "No frontmatter.")
    fielded = write(tmp_path / "b.md")
    for other in (".claude/agents/README.md", "commands/c.md", "ship/agents/d.md"):
        write(tmp_path / other)
    write(tmp_path / "docs/e.md", "---\ntitle: E\n---\n")
    assert find([tmp_path], subagents=True) == [placed, fielded, skill]


def test_a_skill_at_the_top_of_a_project_does_not_hide_its_subagents(tmp_path):
    files = [write(tmp_path / ".claude/agents/a.md"), write(tmp_path / "SKILL.md")]
    assert find([tmp_path], subagents=True) == files


def test_a_missing_path_and_an_empty_folder_are_named(tmp_path):
    with pytest.raises(BadInput, match="gone does not exist"):
        find([tmp_path / "gone"])
    with pytest.raises(BadInput, match=r"There is no SKILL\.md in"):
        find([tmp_path])


def test_text_files_are_read_and_each_other_thing_is_left_out_with_its_reason(tmp_path, skill):
    folder = skill.parent
    write(folder / "references/a.md", "A")
    (folder / "alias.md").symlink_to("references/a.md")
    (folder / "out.md").symlink_to(write(tmp_path / "outside/private.md", "private"))
    (folder / "out").symlink_to(tmp_path / "outside")
    (folder / "env.md").symlink_to(write(folder / ".env", "A=1"))
    write(folder / "logo.png", b"\x89PNG\0")
    write(folder / "big.txt", "x" * 600_000)
    write(folder / "inner/SKILL.md")
    write(folder / "a\\b", "")
    os.mkfifo(folder / "pipe")
    result = read_skill(skill)
    assert result.skill.resources == {"references/a.md": "A", "alias.md": "A"}
    assert result.left_out == {
        ".env": "hidden or generated",
        "env.md": "hidden or generated",
        "out": "a link that leaves the skill's folder",
        "out.md": "a link that leaves the skill's folder",
        "logo.png": "not UTF-8 text",
        "big.txt": "over the 600 kB that a skill may take",
        "inner": "another skill",
        "a\\b": "a name that not every system allows",
        "pipe": "not a regular file",
    }


def test_files_that_the_skill_names_get_the_room_and_the_server_takes_the_result(skill):
    write(skill, TEXT + "See z.md.")
    for name in ("a.md", "z.md"):
        write(skill.parent / name, "\n" * 200_000)
    assert list(adopted(read_skill(skill).skill, ()).resources) == ["z.md"]


def test_the_number_of_files_is_bounded(skill):
    for number in range(201):
        write(skill.parent / f"{number:03}.md", "")
    assert read_skill(skill).left_out == {"200.md": "a skill keeps 200 files"}


def test_secrets_are_redacted_and_their_files_named(skill):
    secret = "ghp_" + "a1B2" * 9
    write(skill, TEXT + secret)
    write(skill.parent / "run.sh", f"login {secret}")
    result = read_skill(skill)
    assert secret not in result.skill.model_dump_json()
    assert result.redacted == ("SKILL.md", "run.sh")


def test_a_skill_file_that_links_out_of_its_folder_is_not_sent(tmp_path, skill):
    skill.unlink()
    skill.symlink_to(write(tmp_path / "private.md"))
    with pytest.raises(BadInput, match="link that leaves its folder"):
        read_skill(skill)


def test_a_skill_under_another_file_name_brings_no_neighbours(tmp_path):
    notes = write(tmp_path / "notes.md", "Private notes.")
    assert read_skill(write(tmp_path / "ship.md")).skill.resources == {}
    with pytest.raises(BadInput, match="has no description"):
        read_skill(notes)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_what_windows_saves_is_added_as_meant_and_fails_lint(skill, encoding):
    write(skill, TEXT.encode(encoding))
    assert read_skill(skill).skill.text == TEXT
    assert lint_file(skill).errors == (
        "It is not UTF-8, so Claude Code misreads it. Save it as UTF-8.",
    )


def test_lines_that_end_in_cr_alone_are_added_as_meant_and_fail_lint(skill):
    write(skill, TEXT.replace("\n", "\r"))
    assert read_skill(skill).skill.text == TEXT
    (message,) = lint_file(skill).errors
    assert "LF or CRLF" in message


def test_a_binary_file_is_an_error_and_no_crash(skill):
    write(skill, b"\x89PNG\r\n\x1a\n\0\0\x81")
    assert lint_file(skill) == Findings(errors=("It is not text. Save it as UTF-8.",))


def test_lint_looks_for_resources_beside_the_skill(skill, monkeypatch):
    write(skill, TEXT + "[a](a.md) [b](b.md)")
    write(skill.parent / "a.md", "")
    monkeypatch.chdir(skill.parent)
    (message,) = lint_file(skill.relative_to(skill.parent)).warnings
    assert message.startswith("Not found in the skill's folder: 'b.md'.")
