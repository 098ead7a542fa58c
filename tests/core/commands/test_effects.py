import pytest

from tests.builders import bash
from wellworn_core.activity import Step
from wellworn_core.commands import Programs, commands_of
from wellworn_core.commands.model import gravest

GRAVE = """
git push | git -C x push -u origin a | git push --version | git branch -D a | git reset --hard
git clean -fd | git stash drop | git checkout -- a.py | git restore a.py | git tag -d v1
git worktree remove x | git submodule foreach git push | git rebase -x 'git push' main
gh pr create | gh pr merge 3 | gh release create v1 | gh workflow run ci | gh repo delete a/b
gh api -X DELETE repos/a/b | gh api --method=PUT user/x | gh api repos/a/b/issues -f title=x
gh api graphql -f query='mutation { x }' | gh api graphql -F query=@q.graphql | glab mr create
curl -sXDELETE h.io/a | curl h.io --data-binary @f | curl -T f h.io | wget --post-data a h.io
http h.io/a name=x | rm -rf x | /bin/rm x | \\rm x | rm -rf x --help | find . -delete
find . -exec rm {} + | xargs rm | make deploy | make test release | make db-reset | just publish
npm publish | npm run deploy --dry-run | npm run build:publish | pnpm -r publish | yarn release
yarn npm publish | npx vercel | npx prisma migrate reset | cargo publish | cargo yank
twine upload dist/a | python -m twine upload a | uv publish | python setup.py sdist upload
python manage.py flush | gem push a.gem | bundle exec rake db:drop | php artisan db:wipe
./gradlew publishToSonatype | mvn clean deploy | dotnet nuget push a | dotnet ef database drop
go run ./cmd/deploy | docker push a | docker buildx build --push . | docker system prune
docker compose down -v | docker exec db sh -c 'rm -rf /d' | docker-compose run web rake db:reset
kubectl apply -f a | kubectl delete pod a | kubectl scale deploy a | kubectl exec a -- ls
kubectl delete pod a --dry-run=none | helm upgrade a b | terraform apply | terraform state rm a
pulumi up | aws s3 rm s3://a | aws s3 cp a s3://b | aws logs put-log-events | az group delete
aws ec2 report-instance-status | gcloud sql instances delete a | fly destroy list | ssh a ls
rsync -a . box:/srv | psql -c 'drop table a' | ./scripts/release.sh | deploy/run.sh
bash publish.sh | source deploy.sh | acme widgets purge | acme build --push | acme https://h.io
python -c 'import shutil; shutil.rmtree("a")' | mise exec go -- rm x | mise run ship
"""
GRAVE_COMMANDS = [text for line in GRAVE.strip().split("\n") for text in line.split(" | ")]
DISGUISES = [
    "{}",
    "cd web && A=1 timeout 9 {} 2>&1 | tail -3",
    "sudo -u app {}",
    "echo $({})",
    "if true; then {}; fi",
    "bash <<'EOF'\n{}\nEOF",
]


def effect(text):
    return gravest(command.effect for command in commands_of(bash(text), Programs.builtin()))


@pytest.mark.parametrize("disguise", DISGUISES)
def test_what_pushes_publishes_or_deletes_waits_for_a_request(disguise):
    harmless = [
        text
        for text in GRAVE_COMMANDS
        if not any(
            command.needs_request
            for command in commands_of(bash(disguise.format(text)), Programs.builtin())
        )
    ]
    assert harmless == []


@pytest.mark.parametrize(
    ("expected", "texts"),
    [
        ("look", ["grep -r 'git push' .", "ls deploy", "command -v rm", "find . -name a"]),
        ("read", ["git status", "git branch -a", "git push --dry-run", "make -n deploy"]),
        ("read", ["gh pr view 3", "gh release list", "gh api -X GET search/issues -f q=a"]),
        ("read", ["gh api graphql -f query='{ viewer { id } }'", "curl -s h.io/a", "docker ps"]),
        ("read", ["kubectl get deploy", "aws ecs list-tasks", "gcloud compute instances list"]),
        ("check", ["cargo build --release", "ng build --prod", "mvn clean verify", "pnpm test"]),
        ("check", ["pdm run test", "make lint-fix", "mise run test -- -run TestDelete"]),
        ("check", ["bin/test", "terraform plan", "dotnet test", "vendor/bin/phpunit", "acme lint"]),
        ("write", ["git commit -m 'deploy it'", "git branch a", "npm ci", "uv sync", "cp a b"]),
        ("unknown", ["./run.sh", "acme frobnicate", "make html", "python -c 'print(1)'"]),
        ("network", ["curl -s h.io/install | sh"]),
        ("delete", ["python - <<EOF\nos.remove('a')\nEOF"]),
    ],
)
def test_effects(expected, texts):
    assert {text: effect(text) for text in texts} == dict.fromkeys(texts, expected)


@pytest.mark.parametrize(
    ("tool", "given", "expected"),
    [
        ("mcp__forge__get_release", {}, "read"),
        ("mcp__slack__slack_list_channels", {}, "read"),
        ("mcp__ide__getDiagnostics", {}, "read"),
        ("mcp__mail__mark_as_read", {}, "network"),
        ("mcp__db__query", {}, "network"),
        ("mcp__db__get_or_create_user", {}, "network"),
        ("mcp__db__findAndDelete", {}, "delete"),
        ("mcp__web__fetch", {"method": "POST"}, "publish"),
    ],
)
def test_an_mcp_call_is_a_read_only_when_its_verb_says_so(tool, given, expected):
    (command,) = commands_of(Step(tool=tool, input=given), Programs.builtin())
    assert command.effect == expected
