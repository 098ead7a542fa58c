"""Made-up teams, each with one procedure, one correction and one pitfall among everyday work."""

import json
import random
from dataclasses import dataclass
from datetime import timedelta

from tests.benchmarks.history import load
from tests.builders import START
from tests.histories import CHORES, LOOKS, run_record, write


@dataclass(frozen=True)
class Team:
    name: str
    source: str
    requests: tuple[str, ...]
    procedure: tuple[str, ...]
    """Calls, each with its output after ` => `. `{n}` and `{sha}` differ between sessions."""
    steps: tuple[str, ...]
    """What the skill has to say, in order."""
    correction: tuple[str, str, str]
    """A part of a call, what it becomes, and the word that shows the change."""
    told: tuple[str, str]
    pitfall: tuple[str, str, str]
    """A call, its error, and the call that works."""
    noise: tuple[str, ...]


TEAMS = (
    Team(
        "uv",
        "app/models.py",
        ("add a migration for the new field", "we need a migration", "write the migration please"),
        (
            'uv run alembic revision --autogenerate -m "field {n}" => Generating {sha}.py ... done',
            "uv run alembic upgrade head 2>&1 | tail -5",
            "uv run tox -e integration 2>&1 | tail -20 => integration: OK\ncongratulations :)",
        ),
        ("alembic revision --autogenerate", "alembic upgrade head", "tox -e integration"),
        ("tox -e integration", "tox -e integration --recreate", "--recreate"),
        ("recreate the tox env, it is stale", "you have to recreate the environment for tox"),
        ("python tools/stats.py", "bash: python: command not found", "python3 tools/stats.py"),
        ("uv sync", "uv pip list", "uv run mypy app", "uv lock --check", "uv tree"),
    ),
    Team(
        "pnpm",
        "packages/ui/src/Button.tsx",
        ("update the snapshots", "the snapshots need updating", "refresh the UI snapshots"),
        (
            "pnpm --filter @acme/tokens build",
            "cd packages/ui && pnpm storybook:build 2>&1 | tail -3",
            "pnpm --filter @acme/ui test:visual -u => {n} snapshots updated",
            "pnpm changeset status",
        ),
        # A bare status read is no step of a skill.
        ("tokens' build", "storybook:build", "test:visual"),
        ("test:visual -u", "test:visual -u --workers=1", "--workers"),
        ("use one worker or it flakes", "too flaky, run it with workers set to 1"),
        (
            "npm install",
            'npm error code EUNSUPPORTEDPROTOCOL\nnpm error Unsupported URL Type "workspace:"',
            "pnpm install",
        ),
        ("pnpm why react", "pnpm outdated", "node -v", "pnpm -r lint", "pnpm dedupe --check"),
    ),
    Team(
        "rust",
        "crates/db/src/queries.rs",
        ("refresh the query cache", "the query cache is stale", "regenerate the sqlx query cache"),
        (
            "sqlx migrate run --source crates/db/migrations",
            "cargo sqlx prepare --workspace",
            "cargo nextest run -p db 2>&1 | tail -15 => Summary {n} tests run: {n} passed",
        ),
        ("sqlx migrate run", "cargo sqlx prepare", "cargo nextest run"),
        ("cargo nextest", "SQLX_OFFLINE=true cargo nextest", "SQLX_OFFLINE"),
        ("run the tests with SQLX_OFFLINE like CI does", "CI is offline, test with sqlx offline"),
        (
            "cargo run",
            "error: `cargo run` could not determine which binary to run. Use the `--bin` option",
            "cargo run --bin server",
        ),
        (
            "cargo check",
            "cargo tree -d",
            "cargo doc --no-deps",
            "rustc --version",
            "cargo deny check",
        ),
    ),
    Team(
        "dotnet",
        "src/Shop.Data/Order.cs",
        ("add an EF migration", "create the migration for orders", "new migration please"),
        (
            "dotnet ef migrations add Change{n} --project src/Shop.Data",
            "dotnet ef database update --project src/Shop.Data",
            "dotnet test tests/Shop.Data.Tests | tail -5 => Passed!  - Failed: 0, Passed: {n}",
            "dotnet publish src/Shop.Api -o out",
        ),
        ("ef migrations add", "ef database update", "dotnet test", "dotnet publish"),
        ("-o out", "-o out -c Release", "Release"),
        ("publish it in Release, not Debug", "that should be a release build"),
        (
            "dotnet build",
            "MSBUILD : error MSB1011: Specify which project or solution file to use.",
            "dotnet build Shop.sln",
        ),
        ("dotnet --info", "dotnet restore Shop.sln", "dotnet list package", "dotnet tool restore"),
    ),
    Team(
        "gradle",
        "api/src/main/proto/orders.proto",
        ("change the orders proto", "add a field to the proto", "update the proto for refunds"),
        (
            "buf lint && ./gradlew :api:generateProto",
            "./gradlew spotlessApply -q",
            "./gradlew :server:test 2>&1 | tail -30 => BUILD SUCCESSFUL in {n}s",
        ),
        ("buf lint", "generateProto", "spotlessApply", ":server:test"),
        (":server:test", ":server:test --no-daemon", "--no-daemon"),
        ("don't use the daemon, it eats my RAM", "no gradle daemon please"),
        ("gradle tasks", "zsh: command not found: gradle", "./gradlew tasks"),
        ("java -version", "./gradlew dependencies", "./gradlew clean", "./gradlew :app:assemble"),
    ),
    Team(
        "terraform",
        "infra/staging/main.tf",
        ("roll this out to staging", "apply the change on staging", "get staging updated"),
        (
            "terraform fmt -recursive",
            "cd infra/staging && terraform validate => Success! The configuration is valid.",
            "cd infra/staging && terraform plan -out=tf.plan | tail -40 => Plan: {n} to add",
            "cd infra/staging && terraform apply tf.plan",
            "kubectl rollout status deploy/api -n staging",
        ),
        (
            "terraform fmt",
            "terraform validate",
            "terraform plan",
            "terraform apply",
            "rollout status",
        ),
        ("-out=tf.plan", "-out=tf.plan -var-file=eu.tfvars", "eu.tfvars"),
        ("plan with the eu.tfvars file", "you forgot the var file, eu.tfvars"),
        (
            "kubectl logs deploy/api",
            'Error from server (NotFound): deployments.apps "api" not found',
            "kubectl logs deploy/api -n staging",
        ),
        ("kubectl get nodes", "terraform version", "aws sts get-caller-identity", "helm list -A"),
    ),
    Team(
        "compose",
        "app/models/user.rb",
        ("reset my dev database", "the dev database is broken, reset it", "reset the database"),
        (
            "docker compose down -v && docker compose up -d db",
            "docker compose run web bin/rails db:schema:load",
            "docker compose exec web bin/rails db:seed => Seeded {n} users",
            "curl -s http://localhost:3000/health | jq . => ok",
        ),
        ("compose down", "compose up", "db:schema:load", "db:seed", "/health"),
        ("up -d db", "up -d --wait db", "--wait"),
        ("wait until the db is healthy", "you need to wait for postgres to come up"),
        ("docker-compose ps", "bash: docker-compose: command not found", "docker compose ps"),
        ("docker images", "bundle outdated", "bundle exec rubocop", "docker system df"),
    ),
    Team(
        "scripts",
        "locales/en.json",
        ("sync the translations", "pull in new translations", "translations are out of date"),
        (
            "./scripts/extract-strings.sh src",
            "node tools/merge-locales.mjs locales",
            "bin/i18n verify 2>&1 | head -30 => {n} keys",
        ),
        ("extract-strings.sh", "merge-locales.mjs", "i18n verify"),
        ("i18n verify", "i18n verify --strict", "--strict"),
        ("verify in strict mode", "be strict when you verify them"),
        ("./scripts/size.sh", "bash: ./scripts/size.sh: Permission denied", "bash scripts/size.sh"),
        ("make help", "bin/routes", "./scripts/doctor.sh", "wc -l locales/en.json", "make docs"),
    ),
    Team(
        "tickets",
        "lib/shop/cart.ex",
        ("triage the newest crash", "triage this crash report", "there is a crash to triage"),
        (
            'mcp__sentry__list_issues {{"project": "shop"}} => [{{"id": "SHOP-{n}77"}}]',
            'mcp__sentry__get_issue {{"issue_id": "SHOP-{n}77"}} => {{"release": "{sha}"}}',
            "curl -s https://ci.example.com/api/builds/{sha}/log | tail -50 => built",
            'mcp__jira__create_ticket {{"project": "OPS", "summary": "Crash {n}"}} => OPS-{n}',
        ),
        ("list_issues", "get_issue", "ci.example.com/api/builds/<", "create_ticket"),
        ('"project": "shop"', '"project": "shop", "environment": "production"', "production"),
        ("only look at production", "I only care about production crashes"),
        ("mix server", '** (Mix) The task "server" could not be found', "mix phx.server"),
        ("mix compile", "mix deps.get", "mix credo", "mix hex.outdated"),
    ),
)
SIZES = ((5, 5), (12, 6), (24, 9), (40, 14))
"""Sessions in all, and how many of them go through the procedure."""
_THANKS = ("thanks", "ok, looks good", "now explain what changed", "go on")


def sessions_of(team, size, follow_ups, seed=0):
    """Each session as prompts (text) and steps. Two are corrected, and two or three stumble."""
    count, doing = size
    rng = random.Random(f"{team.name}{size}{seed}")
    days = sorted(rng.sample(range(count), doing))
    told = dict(zip(sorted(rng.sample(days[1:], 2)), team.told, strict=True))
    stumbling = rng.sample(range(count), 2 if count < 20 else 3)
    for day in range(count):
        events = [rng.choice(team.requests if day in days else CHORES)]
        events += _noise(team, rng, rng.randint(1, 6))
        if day in stumbling:
            bad, error, good = team.pitfall
            events += [
                _step(f"{bad} => {error}", ok=False),
                *_noise(team, rng, day % 2),
                _step(good),
            ]
        events.append({"tool": "Edit", "input": {"file_path": team.source}})
        for call in team.procedure if day in days else ():
            events += _steps(team, call, rng, day, events, told.get(day), follow_ups)
            events += _noise(team, rng, rng.choice((0, 0, 1, 2)))
        if follow_ups and rng.random() < 0.4:
            events.append(rng.choice(_THANKS))
        yield events + _noise(team, rng, rng.randint(0, 4))


def _steps(team, call, rng, day, events, words, follow_ups):
    before, after, _ = team.correction
    call = call.format(n=day + 11, sha=f"{0x4A1C2E7 + day * 7919:x}")
    if not words or before not in call:
        return [_step(call)]
    corrected = _step(call.replace(before, after))
    if follow_ups:
        return [_step(call), words, *_noise(team, rng, rng.randint(0, 2)), corrected]
    events[0] += f"; {words}"
    return [corrected]


def _noise(team, rng, count):
    reads = [f'Read {{"file_path": "{path}"}}' for path in (team.source, "README.md")]
    return [_step(rng.choice((*team.noise, *LOOKS, *reads, *reads))) for _ in range(count)]


def _step(text, ok=True):
    call, _, output = text.partition(" => ")
    tool, arguments = "Bash", {"command": call}
    if call.startswith(("mcp__", "Read ")):
        tool, arguments = call.split(" ")[0], json.loads(call.split(" ", 1)[1])
    return {"tool": tool, "input": arguments, "ok": ok, "output": output}


def as_run_records(name, sessions, folder):
    records = [run_record(name, day, s[0], s[1:]) for day, s in enumerate(sessions)]
    ((project, invocations),) = load([write(records, folder / "runs.jsonl")]).items()
    return project, invocations


def as_transcripts(name, sessions, folder):
    for day, events in enumerate(sessions):
        records = [
            {
                "type": role,
                "uuid": f"{day}-{place}-{role}",
                "sessionId": f"{name}-{day}",
                "cwd": f"/home/dev/{name}",
                "timestamp": (START + timedelta(days=day, seconds=20 * place)).isoformat(),
                "message": {"role": role, "content": content},
            }
            for place, event in enumerate(events)
            for role, content in _messages(event, f"toolu_{day}_{place}")
        ]
        write(records, folder / f"{name}-{day}.jsonl")
    ((project, invocations),) = load([folder]).items()
    return project, invocations


def _messages(event, call):
    if isinstance(event, str):
        return [("user", event)]
    failed, output = not event.get("ok", True), event.get("output", "")
    if failed and not output.startswith("The user"):
        output = f"Exit code 1\n{output}"
    use = {"type": "tool_use", "id": call, "name": event["tool"], "input": event["input"]}
    result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
    return [("assistant", [use]), ("user", [result])]
