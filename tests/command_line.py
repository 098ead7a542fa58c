"""Runs the installed command as a user does, in a home of its own."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from uuid import uuid4

import pytest

from wellworn import stack
from wellworn.client import Client
from wellworn.home import Home
from wellworn.server import Server
from wellworn_core.api import TokenRequest

BIN = Path(sys.executable).parent


@dataclass
class CommandLine:
    folder: Path
    program: Path = BIN / "wellworn"
    variables: dict = field(default_factory=dict)

    @property
    def home(self):
        return Home(self.folder / "wellworn home é")

    @property
    def environment(self):
        own = {"WELLWORN_HOME": str(self.home.path), "HOME": str(self.folder)}
        return os.environ | own | {"WELLWORN_REDELIVERY_SECONDS": "2"} | self.variables

    def spawn(self, *arguments, cwd=None):
        return subprocess.Popen(
            [self.program, *map(str, arguments)],
            env=self.environment,
            cwd=cwd or self.folder,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def __call__(self, *arguments, status=0, cwd=None, stdin=""):
        with self.spawn(*arguments, cwd=cwd) as process:
            out, err = process.communicate(stdin)
        assert "Traceback" not in err
        assert process.returncode == status, out + err
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def client(self):
        state = stack.running(self.home)
        return Client(Server(state.url, self.variables.get("WELLWORN_TOKEN", state.token), True))

    def as_user(self, name):
        if not stack.running(self.home):
            self("up", "--detach")
        with self.client() as client:
            token = client.create_token(TokenRequest(user=name)).token
        return replace(self, variables=self.variables | {"WELLWORN_TOKEN": token})

    def pid(self, name):
        return next(p.pid for p in stack.running(self.home).processes if p.name == name)


@pytest.fixture
def wellworn(tmp_path):
    command = CommandLine(tmp_path)
    yield command
    stack.stop(command.home)


@pytest.fixture(scope="module")
def shared_wellworn(tmp_path_factory):
    """One home for a module's tests, since starting a stack takes seconds."""
    command = CommandLine(tmp_path_factory.mktemp("shared"))
    yield command
    stack.stop(command.home)


@pytest.fixture
def new_user(shared_wellworn):
    """The shared stack's command line, acting as a user who has nothing stored yet."""
    return shared_wellworn.as_user(f"user-{uuid4().hex}")
