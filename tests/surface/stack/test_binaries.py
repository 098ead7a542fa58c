from concurrent.futures import ThreadPoolExecutor

import pytest

from wellworn.stack import binaries
from wellworn.stack._sources import HOMEBREW, Source
from wellworn_core.errors import BadInput, Unavailable


def script(path, body="exit 0"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def working(_package, program, folder):
    return script(folder / program)


def unreachable(_package, program, folder):
    script(folder / program)
    raise Unavailable("no route")


@pytest.fixture
def offer(tmp_path, monkeypatch):
    """Sets the sources of nats-server, on a machine that has none."""
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("WELLWORN_NATS_SERVER", raising=False)
    monkeypatch.setattr(binaries, "_SYSTEM_FOLDER", str(tmp_path / "sbin"))

    def offer(**fetchers):
        sources = [Source(name, (), fetch) for name, fetch in fetchers.items()] + [HOMEBREW]
        program = binaries._Program("WELLWORN_NATS_SERVER", dict.fromkeys(sources, "nats-server"))
        monkeypatch.setitem(binaries._PROGRAMS, "nats-server", program)

    return offer


def test_the_setting_beats_path_which_beats_the_cache(offer, tmp_path, monkeypatch):
    offer(mirror=working)
    assert binaries.find("nats-server").is_relative_to(tmp_path / "cache" / "wellworn")

    for folder in ("sbin", "bin"):
        installed = script(tmp_path / folder / "nats-server")
        assert binaries.find("nats-server") == installed

    monkeypatch.setenv("WELLWORN_NATS_SERVER", str(script(tmp_path / "mine")))
    assert binaries.find("nats-server") == tmp_path / "mine"


def test_a_setting_that_names_no_program_is_an_error_not_a_fetch(offer, monkeypatch):
    offer(mirror=working)
    monkeypatch.setenv("WELLWORN_NATS_SERVER", "/no/such")

    with pytest.raises(BadInput, match="WELLWORN_NATS_SERVER is '/no/such'"):
        binaries.find("nats-server")


def test_callers_that_race_fetch_once(offer, capsys):
    offer(mirror=working)

    with ThreadPoolExecutor(4) as callers:
        found = set(callers.map(binaries.find, ["nats-server"] * 4))

    assert len(found) == 1
    assert capsys.readouterr().err.count("Fetching nats-server from mirror") == 1


def test_an_interrupted_fetch_is_not_taken_for_a_program(offer):
    def interrupted(_package, program, folder):
        script(folder / program, "half")
        raise KeyboardInterrupt

    offer(mirror=interrupted)
    with pytest.raises(KeyboardInterrupt):
        binaries.find("nats-server")
    offer(first=unreachable, second=working)

    assert "half" not in binaries.find("nats-server").read_text()


def test_when_every_source_fails_the_error_says_why_and_what_to_do(offer):
    def broken(_package, program, folder):
        return script(folder / program, "echo libfoo is missing >&2; exit 127")

    offer(first=unreachable, second=broken)

    with pytest.raises(Unavailable) as raised:
        binaries.find("nats-server")

    for part in ("first: no route", "libfoo is missing", "brew is not", "set WELLWORN_NATS_SERVER"):
        assert part in str(raised.value)


def test_homebrew_is_used_where_it_is_installed(offer, tmp_path):
    offer(first=unreachable)
    poured = script(tmp_path / "cellar" / "bin" / "nats-server")
    script(tmp_path / "bin" / "brew", f'[ "$1" = install ] || echo "{tmp_path}/cellar"')

    assert binaries.find("nats-server") == poured
