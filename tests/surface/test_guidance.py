import json

import pytest

from wellworn.guidance import read_guidance


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)


def write(base, files):
    for name, text in files.items():
        (base / name).parent.mkdir(parents=True, exist_ok=True)
        (base / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def paths(root):
    return [guidance.path for guidance in read_guidance(root)]


def test_the_projects_own_files_come_before_the_users(tmp_path):
    own = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "GEMINI.md"]
    rules = [".claude/rules/go/style.md"]
    skills = [".claude/skills/ship/SKILL.md", ".claude/commands/git/sync.md"]
    users = [".claude/skills/mine/SKILL.md", ".claude/plugins/cache/kit/skills/a/SKILL.md"]
    installed = {
        "plugins": {"kit@x": [{"installPath": f"{tmp_path}/home/.claude/plugins/cache/kit"}]}
    }
    write(tmp_path / "shop", dict.fromkeys(own + rules + skills, "Text"))
    write(
        tmp_path / "home",
        dict.fromkeys([*users, ".claude/plugins/cache/old/skills/b/SKILL.md"], "Text"),
    )
    write(tmp_path / "home", {".claude/plugins/installed_plugins.json": json.dumps(installed)})
    assert [(it.path, it.kind) for it in read_guidance(tmp_path / "shop")] == [
        *((path, "instructions") for path in own + rules),
        *((path, "skill") for path in skills),
        *((f"~/{path}", "skill") for path in users),
    ]


def test_imports_are_followed_only_to_prose_inside_the_project(tmp_path):
    text = "See @docs/a.md. Not `@docs/b.md`, @../outside.md, @link.md, @.env or @missing.md"
    others = dict.fromkeys(["shop/docs/b.md", "shop/.env", "outside.md", "shop/docs/c.md"], "Text")
    write(tmp_path, {"shop/CLAUDE.md": text, "shop/docs/a.md": "@c.md @../CLAUDE.md", **others})
    (tmp_path / "shop/link.md").symlink_to(tmp_path / "outside.md")
    assert paths(tmp_path / "shop") == ["CLAUDE.md", "docs/a.md", "docs/c.md"]


def test_a_link_counts_once_and_cannot_fetch_another_kind_of_file(tmp_path):
    write(tmp_path, {"shop/AGENTS.md": "Text", "home/id_rsa": "private"})
    (tmp_path / "shop/CLAUDE.md").symlink_to("AGENTS.md")
    (tmp_path / "shop/GEMINI.md").symlink_to(tmp_path / "home/id_rsa")
    assert paths(tmp_path / "shop") == ["CLAUDE.md"]


def test_skills_that_wellworn_wrote_are_left_out(tmp_path):
    skills = {
        "flow/SKILL.md": "---\nmetadata: {generator: wellworn}\n---\nText",
        "block/SKILL.md": "---\r\nmetadata:\r\n  generator: wellworn\r\n---\r\nText",
        "mine/SKILL.md": "---\ndescription: about wellworn: [\n---\ngenerator: wellworn",
    }
    write(tmp_path / "shop/.claude/skills", skills)
    assert paths(tmp_path / "shop") == [".claude/skills/mine/SKILL.md"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_is_decoded_and_redacted(tmp_path, encoding):
    write(tmp_path, {"shop/claude.md": "Café\r\nDB_PASSWORD=hunter2".encode(encoding)})
    assert read_guidance(tmp_path / "shop")[0].text == "Café\nDB_PASSWORD=[REDACTED]"


def test_the_whole_is_bounded_and_the_projects_own_is_kept(tmp_path):
    write(tmp_path, {f"home/.claude/skills/s{n}/SKILL.md": "word " * 50_000 for n in range(8)})
    write(tmp_path, {"shop/CLAUDE.md": "Text"})
    found = read_guidance(tmp_path / "shop")
    assert found[0].path == "CLAUDE.md"
    assert 300_000 < sum(len(it.model_dump_json()) for it in found) <= 500_000


def test_a_folder_that_is_gone_has_no_guidance(tmp_path):
    assert read_guidance(tmp_path / "gone") == ()
