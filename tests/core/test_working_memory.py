from tests.builders import session
from wellworn_core.working_memory import Change, Load, kept

KEY = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"


def test_no_secret_survives_anywhere_in_a_request_and_the_rest_does():
    change = Change.model_validate(
        {
            "currentTask": {"description": f"Use {KEY} to log in", "progress": 0.5},
            "context": {
                "activeFiles": [KEY],
                "variables": {KEY: [{"deep": KEY}], "password": "hunter2hunter2", "count": 3},
                "decisions": [{"decision": KEY, "reasoning": KEY}],
            },
            "observations": [{"observation": KEY + " long" * 5000, "type": "error"}],
        }
    )
    safe = kept(change)
    assert KEY not in safe.model_dump_json()
    assert "hunter2" not in safe.model_dump_json()
    assert safe.current_task.description.endswith("to log in")
    assert (safe.context.variables["count"], safe.observations[0].type) == (3, "error")
    assert len(safe.observations[0].observation) <= 2000
    assert kept(safe) == safe


def test_identifiers_that_hold_secrets_stay_distinct_and_others_stay_as_they_are():
    names = (KEY, KEY[:-1] + "9", " ", "session_abc123")
    ids = [kept(Load(skill="coder", session=session(name))).session.id for name in names]
    assert len(set(ids)) == 4
    assert all(each and "ghp_" not in each for each in ids)
    assert ids[-1] == "session_abc123"
