"""What installing does to a project's files. No server is needed for that."""

import json
import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.command_line import BIN
from tests.hooks import Payloads, spooled
from wellworn.installing import _json_text, connect, disconnect, project_folder
from wellworn_core.errors import BadInput

LOCAL, SHARED, SERVERS = ".claude/settings.local.json", ".claude/settings.json", ".mcp.json"
OWN_HOOKS = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}
ORIGINALS = {
    "nothing": {},
    "own hooks": {
        LOCAL: json.dumps(OWN_HOOKS, indent=4) + "\n",
        SHARED: json.dumps(OWN_HOOKS, indent="\t").replace("\n", "\r\n"),
        SERVERS: '{"mcpServers":{"db":{"command":"db"}}}',
        ".claude/.gitignore": "notes\n",
    },
    "empty containers": {
        LOCAL: '{"hooks": {"Stop": [ ]}, "enabledMcpjsonServers": []}',
        SHARED: "{\n}",
        SERVERS: '{"mcpServers": {}}',
    },
    "odd spelling": {
        LOCAL: '\ufeff {"é" : 1.50 , "\\u00e9x":"}", "enabledMcpjsonServers":["context-graph"]}\n\n'
    },
}


@pytest.fixture
def project(wellworn, monkeypatch):
    monkeypatch.setenv("WELLWORN_HOME", str(wellworn.home.path))
    folder = wellworn.folder / "Zoë's shop"
    folder.mkdir()
    return folder


def write(project, files):
    for name, text in files.items():
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_bytes(text.encode())


def contents(project):
    return {path: path.is_file() and path.read_bytes() for path in project.rglob("*")}


def run_hook(project, file, environment):
    [group] = json.loads((project / file).read_text())["hooks"]["PostToolUse"]
    payload = json.dumps(Payloads(project).bash("make"))
    command = ["/bin/sh", "-c", group["hooks"][0]["command"]]
    done = subprocess.run(command, input=payload, env=environment, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("files", ORIGINALS.values(), ids=ORIGINALS)
def test_installing_twice_changes_nothing_and_uninstalling_restores_every_byte(
    wellworn, project, files, shared
):
    write(project, files)
    before = contents(project)

    assert connect(wellworn.home, project, shared=shared).changed
    installed = contents(project)
    assert not connect(wellworn.home, project, shared=shared).changed
    assert contents(project) == installed
    settings = json.loads((project / (SHARED if shared else LOCAL)).read_bytes())
    assert "wellworn" in settings["hooks"]["Stop"][-1]["hooks"][0]["command"]
    assert (project / ".claude/skills").is_dir()

    disconnect(wellworn.home, project)
    assert contents(project) == before


def test_what_a_person_adds_afterwards_outlives_the_uninstall(wellworn, project):
    connect(wellworn.home, project, shared=False)
    settings = json.loads((project / LOCAL).read_text())
    settings["hooks"]["Stop"][0]["hooks"] += OWN_HOOKS["hooks"]["Stop"][0]["hooks"]
    write(project, {LOCAL: json.dumps(settings | {"model": "small"})})

    disconnect(wellworn.home, project)

    assert json.loads((project / LOCAL).read_text()) == OWN_HOOKS | {"model": "small"}


@pytest.mark.parametrize("file", [LOCAL, SERVERS])
@pytest.mark.parametrize(
    "text", ['{"a": 1,}', "", "[]", '{"a": NaN}', '{"hooks": [], "mcpServers": null}']
)
def test_a_file_that_cannot_be_used_is_refused_and_nothing_is_touched(
    wellworn, project, file, text
):
    write(project, {file: text})
    before = contents(project)

    with pytest.raises(BadInput, match=file):
        connect(wellworn.home, project, shared=False)

    assert contents(project) == before


def test_the_local_command_needs_nothing_of_the_shells_environment(wellworn, project):
    connect(wellworn.home, project, shared=False)

    assert run_hook(project, LOCAL, {"PATH": os.defpath, "HOME": str(project)}) == (0, "")
    assert len(spooled(wellworn)) == 1


def test_the_shared_command_names_no_path_and_is_silent_without_wellworn(wellworn, project):
    connect(wellworn.home, project, shared=False)
    connect(wellworn.home, project, shared=True)

    written = (project / SHARED).read_text() + (project / SERVERS).read_text()
    assert str(BIN) not in written
    assert "WELLWORN_HOME" not in written
    assert "wellworn" not in (project / LOCAL).read_text()
    assert run_hook(project, SHARED, wellworn.environment | {"PATH": str(project)}) == (0, "")
    assert spooled(wellworn) == []
    assert run_hook(project, SHARED, wellworn.environment | {"PATH": str(BIN)}) == (0, "")
    assert len(spooled(wellworn)) == 1


def test_a_teammates_install_leaves_the_shared_files_alone(wellworn, project):
    connect(wellworn.home, project, shared=True)

    assert set(connect(wellworn.home, project, shared=False).changed) <= {project / LOCAL}


def test_another_server_with_our_name_is_kept_and_not_approved(wellworn, project):
    theirs = '{"mcpServers": {"context-graph": {"command": "other"}}}'
    write(project, {SERVERS: theirs})

    [note] = connect(wellworn.home, project, shared=False).notes

    assert "another server" in note
    assert "context-graph" not in (project / LOCAL).read_text()
    disconnect(wellworn.home, project)
    assert (project / SERVERS).read_text() == theirs


def test_a_linked_private_file_stays_linked_and_private(wellworn, project, tmp_path):
    target = tmp_path / "servers.json"
    target.write_text('{"a": 1}')
    target.chmod(0o600)
    (project / SERVERS).symlink_to(target)

    connect(wellworn.home, project, shared=False)

    assert "context-graph" in target.read_text()
    assert target.stat().st_mode & 0o777 == 0o600


def test_the_default_folder_is_the_top_of_the_repository(project, monkeypatch):
    subprocess.run(["git", "init", "-q", project], check=True)
    (project / "web").mkdir()
    monkeypatch.chdir(project / "web")

    assert project_folder(None) == project
    with pytest.raises(BadInput, match="not a folder"):
        project_folder(project / "absent")


_JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=6,
)


@given(
    st.dictionaries(st.text(max_size=3), _JSON, max_size=3),
    st.lists(_JSON, max_size=2),
    _JSON,
    st.sampled_from([None, 0, 2, "\t"]),
)
def test_removing_what_was_added_gives_the_text_back(rest, items, value, indent):
    text = json.dumps(rest | {"items": items}, indent=indent, ensure_ascii=False)

    longer = _json_text.added(_json_text.added(text, ("items",), None, value), (), "more", value)

    assert json.loads(longer) == rest | {"items": [*items, value], "more": value}
    assert _json_text.removed(_json_text.removed(longer, ("items", len(items))), ("more",)) == text


def test_a_link_in_a_cloned_project_leads_no_write_out_of_it(wellworn, project):
    notes, absent = wellworn.folder / "notes", wellworn.folder / "absent"
    notes.write_text("mine")
    (project / ".claude").mkdir()
    (project / "..mcp.json.new").symlink_to(notes)
    (project / ".claude/.gitignore").symlink_to(absent)

    connect(wellworn.home, project, shared=False)

    assert (notes.read_text(), absent.exists()) == ("mine", False)
