import pytest

from wellworn_core.guidance import Guidance
from wellworn_services.refiner.drafting.instructions import Instructions


def rules(text, kind="instructions"):
    return Instructions([Guidance(path="CLAUDE.md", kind=kind, text=text)])


@pytest.mark.parametrize(
    "text",
    [
        "Never run `make seed`.",
        "NEVER run make seed.",
        "**Never** use `make seed`",
        "Don’t run `make seed` here.",
        "Do not run `make lint` or `make seed`.",
        "Do not run make lint, make seed or make docs.",
        "Please do not\nrun `make seed`, it is slow.",
        "Never, ever run `make seed`.",
        "You must not call `make seed` on this repository.",
        "Avoid `make seed`.",
        "Do not run make seed because it wipes the data.",
        "Never run make seed on a laptop.",
        "Use `just fill` instead of `make seed`.",
        "Use just fill instead of make seed.",
        "Instead of `make seed`, run `just fill`.",
        "Use `just fill` rather than `make seed`.",
        "Use `just fill`, not `make seed`.",
        "Use `just fill` (NOT `make seed`).",
        "Prefer `just fill` over `make seed`.",
        "Replace `make seed` with `just fill`.",
        "Don't run `make seed`; use `just fill`.",
        "Don't run `make seed`, run `just fill` instead.",
        "`make seed` is deprecated in favour of `just fill`.",
        "`make seed` is forbidden.",
        "Running make seed is not allowed.",
        "`make seed` should never be run.",
        "`make seed` has been replaced by `just fill`.",
        "We no longer use `make seed`.",
        "We moved from `make seed` to `just fill`.",
        "`make seed` wipes the data. Never run it.",
        "- `make seed` - do not use",
        "| `make seed` | Deprecated |",
        "Forbidden: `make seed`",
        "No `make seed`.",
        "❌ `make seed`\n✅ `just fill`",
        "## Never\n\n- `make docs`\n- `make seed`\n\n## Always\n\n- `just fill`",
        "## Never\n- run make seed",
        "# Never\n- `make seed`",
        "## Forbidden commands\n### Data\n1. `make seed` (use `just fill`)",
        "### Don'ts\n* Run `make seed`",
        "**Do not:**\n- push\n- run `make seed`\n\nRun `just fill`.",
        "- Never:\n  - `make seed`\n- Always:\n  - `just fill`",
        "Never run these:\n```bash\nmake seed\n```",
        "```bash\n# Bad\nmake seed\n# Good\njust fill\n```",
        "```\nmake seed  # do not run this\njust fill\n```",
        "Do not use make.",
        "Use `just` instead of `make`.",
        "Never run `make seed` except in CI.",
        "Stay away from `make seed`, it is broken.",
        "Skip `make seed`; the hook does it.",
        "There is no need to run `make seed`.",
        "Only humans run `make seed`.",
        "`make seed` is only run by CI, never locally.",
        "No make commands on this machine.",
        "**DO NOT** run make seed/reset locally",
    ],
)
def test_a_prohibition_is_understood(text):
    assert rules(text).objection("make seed") == "CLAUDE.md"
    assert rules(text).objection("just fill") is None


@pytest.mark.parametrize(
    "text",
    [
        "Always run `make seed`.",
        "Don't forget to run `make seed`.",
        "Never skip `make seed`.",
        "Skip `make seed` if the tables are full.",
        "Never commit without running `make seed`.",
        "Do not push until `make seed` has passed.",
        "If the data does not load, run `make seed`.",
        "If you don't have data, run `make seed`.",
        "Run `make seed` to avoid empty tables.",
        "To avoid empty tables, run `make seed`.",
        "Never run `make seed --force`.",
        "Never run `make seed-all`.",
        "Do not make changes to the schema.",
        "Do not edit the fixtures. Run `make seed`.",
        "Do not edit the files that `make seed` writes.",
        "Do not edit fixtures by hand: run `make seed`.",
        "## Never\n- Commit without `make seed`\n- Skip `make seed`",
        "## Never\n- push\n## Commands\n- `make seed`",
        "## Do's and Don'ts\n- `make seed` first",
        "Never:\n- push\n\nUseful commands:\n- `make seed`",
        "- Never push.\n- `make seed` fills the database.",
        "Use `make seed` instead of `psql`.",
        "Do not commit the `seed` folder.",
        "Never seed directly from production.",
        "Never use `seed` directly; use `make seed`.",
    ],
)
def test_other_negatives_forbid_nothing(text):
    assert rules(text).objection("make seed") is None


@pytest.mark.parametrize(
    ("text", "forbidden", "allowed"),
    [
        ("Never commit or push.", "git push", "git add <files>"),
        ("Never push. Do not add or remove fields.", "git push", "git add <files>"),
        ("Never run `gradle clean`.", "./gradlew clean", "./gradlew check"),
        ("Never use `docker-compose down -v`.", "docker compose down -v", "docker compose down"),
        ("Do not run `rails db:seed`.", "bin/rails db:seed", "bin/rails test"),
        ("Never call `create_ticket`.", "mcp__jira__create_ticket", "mcp__jira__get_ticket"),
        ("Do not use `mcp__jira__*` tools.", "mcp__jira__get_ticket", "mcp__jiraya__get_ticket"),
        ("Never force-push.", "git push --force", "git push"),
        ("Never pass `--no-verify`.", "git commit --no-verify", "git commit"),
        ("Use `go test -race`, never plain `go test`.", "go test ./...", "go test -race ./..."),
        ("Use pnpm, not npm.", "npm run lint", "pnpm run lint"),
        ("Never run `npm test`.", "npm run test", "npm run test:unit"),
        ("Never run `scripts/wipe.sh`.", "./scripts/wipe.sh all", "./scripts/seed.sh"),
        ("Never run `wipe.sh`.", "./scripts/wipe.sh all", "./scripts/seed.sh"),
        ("Never run `git push origin main`.", "git push origin main", "git push origin <name>"),
    ],
)
def test_a_prohibition_reaches_as_far_as_its_words(text, forbidden, allowed):
    assert rules(text).objection(forbidden)
    assert not rules(text).objection(allowed)


@pytest.mark.parametrize(
    "text",
    [
        "Never run `make seed` unless asked.",
        "Do not run make seed without approval.",
        "Ask before running `make seed`.",
        "Run `make seed` only when the user asks.",
    ],
)
def test_a_command_that_needs_permission_is_not_forbidden(text):
    assert rules(text).objection("make seed", "ask")
    assert not rules(text).objection("make seed")


def test_what_one_skill_forbids_is_no_rule_for_the_others():
    assert rules("Never run `make seed`.", kind="skill").objection("make seed") is None
