"""What a home remembers of each project that it is installed in."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, Field, ValidationError

from wellworn.home import Home
from wellworn_core.values import Moment, now


class Record(BaseModel):
    folder: str
    since: Moment = Field(default_factory=now)
    theirs: set[str] = Field(default_factory=set)
    """Empty folders, files and entries that were there before, and so stay afterwards."""
    destination: str = ""
    """Whose skills are in the folder, as a `Destination.key`."""
    guidance: str = ""
    """A digest of the guidance that was last sent."""


def record_of(home: Home, folder: Path) -> Record | None:
    return _read(_path(home, folder))


def all_records(home: Home) -> list[Record]:
    return list(filter(None, map(_read, sorted((home.path / "installs").glob("*.json")))))


@contextmanager
def changing(home: Home, folder: Path) -> Iterator[Record]:
    """The project's record, stored again afterwards. One process at a time works on a project."""
    with _locked(home, folder) as path:
        record = _read(path) or Record(folder=str(folder))
        yield record
        draft = path.with_suffix(".new")
        draft.write_text(record.model_dump_json(), "utf-8")
        draft.replace(path)


@contextmanager
def forgetting(home: Home, folder: Path) -> Iterator[Record]:
    """The project's record, removed afterwards."""
    with _locked(home, folder) as path:
        yield _read(path) or Record(folder=str(folder))
        path.unlink(missing_ok=True)


@contextmanager
def _locked(home: Home, folder: Path) -> Iterator[Path]:
    home.create()
    path = _path(home, folder)
    path.parent.mkdir(exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        yield path


def _path(home: Home, folder: Path) -> Path:
    name = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:24]
    return home.path / "installs" / f"{name}.json"


def _read(path: Path) -> Record | None:
    with suppress(FileNotFoundError, NotADirectoryError, ValidationError):
        return Record.model_validate_json(path.read_bytes())
    return None
