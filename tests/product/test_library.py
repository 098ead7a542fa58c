from tests.surface.test_skill_folders import TEXT, write
from wellworn import stack


def test_lint_needs_no_stack_and_fails_on_errors_only(wellworn):
    warned = write(wellworn.folder / "in/other/SKILL.md")
    assert "Checked 1 file: 0 errors, 1 warning." in wellworn("skills", "lint", "in").stdout
    write(wellworn.folder / "in/agents/a.md", "Review the code.")
    agent, skill = wellworn.json("skills", "lint", warned.parents[1], status=1)
    assert "no frontmatter" in agent["errors"][0]
    assert (skill["path"], skill["errors"], len(skill["warnings"])) == (str(warned), [], 1)
    assert not stack.running(wellworn.home)


def test_adding_numbers_clashes_skips_what_is_unusable_and_can_be_repeated(wellworn):
    write(wellworn.folder / "in/a/SKILL.md")
    write(wellworn.folder / "in/a/references/tags.md", "Tags start with v.")
    write(wellworn.folder / "in/b/deep/SKILL.md", TEXT.replace("ship", "Ship"))
    write(wellworn.folder / "in/c/SKILL.md", TEXT.replace("ship", "executive"))
    write(wellworn.folder / "in/d/SKILL.md", "")
    result = wellworn.json("skills", "add", "in", "--project", "shop")
    assert [(each["name"], each["resources"]) for each in result["added"]] == [
        ("ship", ["references/tags.md"]),
        ("ship-2", []),
        ("executive-2", []),
    ]
    assert [each["path"] for each in result["skipped"]] == ["in/d/SKILL.md"]
    assert wellworn.json("skills", "add", "in", "--project", "shop") == result
    listed = [each for each in wellworn.json("skills", "list") if each["origin"] == "added"]
    assert [(each["name"], each["project"], each["status"]) for each in listed] == [
        (name, "shop", "deployed") for name in ("executive-2", "ship", "ship-2")
    ]


def test_adding_nothing_usable_fails_and_starts_no_stack(wellworn):
    write(wellworn.folder / "a/SKILL.md", "")
    assert "a/SKILL.md: It has neither" in wellworn("skills", "add", "a", status=2).stderr
    assert not stack.running(wellworn.home)
