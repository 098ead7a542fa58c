"""Made-up histories of three toolchains, each with one procedure and one correction in noise.

Each is a list of run records: write them one a line to give them to `wellworn learn`.
"""

import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from tests.benchmarks.history import load
from tests.builders import START

SESSIONS = 40
CHORES = (
    "why does the signup form reject plus signs?",
    "rename the billing module",
    "explain how caching works here",
    "tidy up the error messages",
    "find where the timeout is set",
    "the pagination is off by one",
)
LOOKS = ("git status", "git diff", "git log --oneline -5", "ls -la", "grep -rn TODO .")


@dataclass(frozen=True)
class Toolchain:
    project: str
    source: str
    """A file that gets edited in every session."""
    requests: tuple[str, ...]
    procedure: Callable[[int], list[str | tuple[str, str]]]
    """The commands of the nth go at it, each with its output if that matters."""
    keys: tuple[str, ...]
    corrected: int
    """The place in the procedure of the command that people correct."""
    change: str
    correction: str
    noise: tuple[str, ...]


RUST = Toolchain(
    project="ledger",
    source="src/lib.rs",
    requests=("cut a release", "can you cut a new release?", "time to ship a release"),
    procedure=lambda n: [
        f"just bump 0.{n + 3}.0",
        "just changelog",
        "cargo package",
        f"git tag v0.{n + 3}.0",
        "cargo publish",
    ],
    keys=("just bump", "just changelog", "cargo package", "git tag", "cargo publish"),
    corrected=2,
    change="--locked",
    correction="we always package with locked dependencies",
    noise=("cargo check", "cargo tree", "cargo doc", "cargo bench", "cargo clean", "just docs"),
)
NODE = Toolchain(
    project="storefront",
    source="prisma/schema.prisma",
    requests=(
        "regenerate the API client",
        "please regenerate the API client",
        "update the API client",
    ),
    procedure=lambda n: [
        f"pnpm prisma migrate dev --name add_column_{n}",
        "pnpm run codegen",
        "pnpm run typecheck",
        "pnpm run test:contract",
    ],
    keys=(
        "pnpm prisma",
        "pnpm run codegen",
        "pnpm run typecheck",
        "pnpm run test:contract",
    ),
    corrected=0,
    change="--skip-seed",
    correction="skip the seed when you migrate, it takes ages",
    noise=("pnpm install", "pnpm outdated", "pnpm run storybook", "node --version", "pnpm audit"),
)
DOTNET = Toolchain(
    project="claims",
    source="src/Claims.Api/Program.cs",
    requests=("deploy this to staging", "deploy to staging please", "ship it to staging"),
    procedure=lambda n: [
        "dotnet publish src/Claims.Api -c Release",
        ("git rev-parse --short HEAD", f"{0x4A1C2E7 + n * 7919:x}"),
        f"docker build -t registry.example.com/claims:{0x4A1C2E7 + n * 7919:x} .",
        f"docker push registry.example.com/claims:{0x4A1C2E7 + n * 7919:x}",
        f"helm upgrade claims charts/claims -n staging --set image.tag={0x4A1C2E7 + n * 7919:x}",
    ],
    keys=("dotnet publish", "git rev-parse", "docker build", "docker push", "helm upgrade"),
    corrected=4,
    change="--atomic",
    correction="make the upgrade atomic, so that a bad one rolls back",
    noise=("dotnet restore", "dotnet build", "docker ps", "dotnet format", "dotnet clean"),
)
TOOLCHAINS = (RUST, NODE, DOTNET)


def planted(toolchain, seed=0):
    """Two sessions in five go through the procedure. People correct it in three of those."""
    rng = random.Random(seed)
    days = sorted(rng.sample(range(SESSIONS), SESSIONS * 2 // 5))
    told = days[3::5]
    records = []
    for day in range(SESSIONS):
        steps = [_edit(toolchain.source), *_noise(toolchain, rng, rng.randint(1, 8))]
        request = rng.choice(toolchain.requests if day in days else CHORES)
        if day in days:
            for place, call in enumerate(toolchain.procedure(day)):
                command, output = call if isinstance(call, tuple) else (call, "")
                if day in told and place == toolchain.corrected:
                    command += f" {toolchain.change}"
                    request += f"; {toolchain.correction}"
                steps += [_bash(command, output), *_noise(toolchain, rng, rng.random() < 0.3)]
        steps += _noise(toolchain, rng, rng.randint(0, 3))
        records.append(run_record(toolchain.project, day, request, steps))
    return records


def _noise(toolchain, rng, count):
    return [_bash(rng.choice(toolchain.noise + LOOKS)) for _ in range(count)]


def _bash(command, output=""):
    return {"tool": "Bash", "input": {"command": command}, "ok": True, "output": output}


def _edit(path):
    return {"tool": "Edit", "input": {"file_path": path}, "ok": True, "output": ""}


def run_record(project, day, request, steps):
    return {
        "run": f"{project}-{day}",
        "project": project,
        "started_at": (START + timedelta(days=day)).isoformat(),
        "request": request,
        "outcome": "success",
        "steps": steps,
    }


def write(records, path):
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return path


def read_back(records, folder):
    """The project and the invocations that `learn` would make of one project's records."""
    ((project, invocations),) = load([write(records, folder / "runs.jsonl")]).items()
    return project, invocations
