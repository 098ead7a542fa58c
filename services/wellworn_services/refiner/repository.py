"""A bare git repository, written one atomic commit at a time."""

import shutil
import stat
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from dulwich.index import commit_tree
from dulwich.object_store import iter_tree_contents, tree_lookup_path
from dulwich.objects import Blob, Commit, ObjectID
from dulwich.refs import Ref
from dulwich.repo import Repo

from wellworn_core.values import now

_BRANCH = Ref(b"refs/heads/main")
_AUTHOR = b"Wellworn <wellworn@localhost>"


@dataclass(frozen=True)
class Link:
    """A symbolic link, where a file's text could be."""

    target: str


class Repository:
    """For a single writer. It has no work tree or index that a crash could leave half written."""

    def __init__(self, path: Path) -> None:
        self._path = path
        if not path.exists():
            self._create()
        # Only a writer that was killed can have left these.
        for lock in path.rglob("*.lock"):
            lock.unlink()

    def read(self, name: str) -> str | None:
        with Repo(str(self._path)) as repo:
            try:
                _, blob = tree_lookup_path(repo.__getitem__, _head(repo).tree, name.encode())
            except KeyError:
                return None
            return repo[blob].as_raw_string().decode()

    def would_change(self, files: Mapping[str, str | Link | None]) -> bool:
        return any(
            self.read(name) != (content.target if isinstance(content, Link) else content)
            for name, content in files.items()
        )

    def commit(self, message: str, files: Mapping[str, str | Link | None]) -> None:
        """Write files, and remove those given as None."""
        with Repo(str(self._path)) as repo:
            after = _entries(repo)
            for name, content in files.items():
                if content is None:
                    after.pop(name.encode(), None)
                else:
                    after[name.encode()] = _stored(repo, content)
            commit = Commit()
            commit.tree = commit_tree(repo.object_store, [(n, *e) for n, e in after.items()])
            commit.parents = [repo.refs[_BRANCH]] if _BRANCH in repo.refs else []
            commit.author = commit.committer = _AUTHOR
            commit.author_time = commit.commit_time = int(now().timestamp())
            commit.author_timezone = commit.commit_timezone = 0
            commit.message = f"{message}\n".encode()
            repo.object_store.add_object(commit)
            repo.refs[_BRANCH] = commit.id

    def _create(self) -> None:
        draft = self._path.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        Repo.init_bare(str(draft), default_branch=b"main").close()
        draft.rename(self._path)


def _head(repo: Repo) -> Commit:
    """Raises KeyError before the first commit."""
    head = repo[repo.refs[_BRANCH]]
    assert isinstance(head, Commit)
    return head


def _entries(repo: Repo) -> dict[bytes, tuple[ObjectID, int]]:
    tree = _head(repo).tree if _BRANCH in repo.refs else None
    return {e.path: (e.sha, e.mode) for e in iter_tree_contents(repo.object_store, tree)}


def _stored(repo: Repo, content: str | Link) -> tuple[ObjectID, int]:
    if isinstance(content, Link):
        blob, mode = Blob.from_string(content.target.encode()), stat.S_IFLNK
    else:
        blob, mode = Blob.from_string(content.encode()), stat.S_IFREG | 0o644
    repo.object_store.add_object(blob)
    return blob.id, mode
