import pytest

from tests.surface.readers.histories import Reading, run, save
from wellworn_core.activity import Project, Run


def test_a_run_keeps_its_labels(tmp_path):
    record = run(run=7, project="Shop", task="bug-17", skill="debug", outcome="Partial Success")
    [part] = Reading(save(tmp_path / "a", [record])).parts
    assert (part.session.id, part.session.surface) == ("7", "api")
    assert part.session.project == Project.named("Shop")
    assert part.run == Run(task="bug-17", skill="debug", outcome="partial_success")


def test_an_accent_is_the_same_however_it_is_composed(tmp_path):
    records = [run(project="caf\u00e9"), run(run="r2", project="cafe\u0301")]
    assert len({it.session.project for it in Reading(save(tmp_path / "a", records)).parts}) == 1


@pytest.mark.parametrize(
    ("fields", "cause", "statuses"),
    [
        ({"request": None}, 'no "request"', []),
        ({"steps": "none"}, '"steps" is "none"', []),
        ({"run": "r1", "request": "Another"}, 'also called "r1"', []),
        ({"run": "r1", "steps": [{"tool": "Read"}]}, 'also called "r1"', []),
        ({"outcome": "great"}, '"outcome" is "great", not one of success', ["failed"]),
        ({"steps": [{"input": {}}, {"tool": "Read"}]}, 'step 1 has no "tool"', ["ok"]),
        ({"steps": [{"tool": "Bash", "ok": "maybe"}]}, '"ok" of step 1 is "maybe"', ["unanswered"]),
    ],
)
def test_a_bad_run_is_named_and_what_is_good_is_kept(tmp_path, fields, cause, statuses):
    reading = Reading(save(tmp_path / "a", [run(), run(run="r2") | fields]))
    [(line, reason)] = reading.skipped
    assert line == 2
    assert cause in reason
    assert [step.status for step in reading.steps] == ["failed", *statuses]
