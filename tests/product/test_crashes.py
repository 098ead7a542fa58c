"""What `learn` comes to when a process dies or stalls under it."""

import json
import os
import signal

import pytest

from tests.builders import bash, invocation
from tests.procedures import migration, write_run_records
from tests.servers import wait_until
from wellworn import stack
from wellworn_core.catalogue import GATEWAY, MINER, RECORDER, REFINER, SYNC


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """Several uploads' worth, so that a kill finds an import half done."""
    filler = [
        invocation(
            "Look around", *[bash(f"cat part{n}", "text " * 200) for n in range(40)], day=day
        )
        for day in range(10, 60)
    ]
    runs = [*map(migration, range(4)), *filler, *map(migration, range(4, 8))]
    return write_run_records(tmp_path_factory.mktemp("history") / "runs.jsonl", runs)


@pytest.fixture(scope="module")
def undisturbed(shared_wellworn, history):
    user = shared_wellworn.as_user("undisturbed")
    result = outcome(user, user.spawn("learn", history, "--json"))
    assert [skill["status"] for skill in result[0]["skills"]] == ["deployed"]
    return result


def outcome(wellworn, learning):
    report, errors = learning.communicate()
    assert learning.returncode == 0, errors
    with wellworn.client() as client:
        return json.loads(report), sorted(client.invocations(), key=lambda each: each.id)


def backlog(wellworn, name):
    with wellworn.client() as client:
        return next(each.backlog for each in client.status().services if each.name == name)


def steps_stored(wellworn):
    with wellworn.client() as client:
        return client.status().totals.steps


@pytest.mark.parametrize("victim", [RECORDER, MINER, REFINER, SYNC])
def test_a_service_killed_with_events_in_hand_changes_nothing(
    undisturbed, new_user, history, victim
):
    pid = new_user.pid(victim)
    os.kill(pid, signal.SIGSTOP)
    learning = new_user.spawn("learn", history, "--json")
    try:
        wait_until(lambda: backlog(new_user, victim))
    finally:
        os.kill(pid, signal.SIGKILL)
    assert outcome(new_user, learning) == undisturbed


@pytest.mark.parametrize("victim", [GATEWAY, "nats", "supervisor", "learn"])
def test_a_kill_in_the_middle_of_an_import_changes_nothing(undisturbed, new_user, history, victim):
    pids = {"supervisor": stack.running(new_user.home).supervisor}
    learning = new_user.spawn("learn", history, "--json")
    pids["learn"] = learning.pid
    pid = pids.get(victim) or new_user.pid(victim)
    wait_until(lambda: steps_stored(new_user))
    assert learning.poll() is None
    os.kill(pid, signal.SIGKILL)
    if victim == "learn":
        learning.communicate()
        learning = new_user.spawn("learn", history, "--json")
    assert outcome(new_user, learning) == undisturbed


def test_with_the_refiner_stopped_recording_and_mining_go_on_and_it_catches_up(
    undisturbed, new_user, history
):
    pid = new_user.pid(REFINER)
    os.kill(pid, signal.SIGSTOP)
    try:
        learning = new_user.spawn("learn", history, "--json")
        assert wait_until(lambda: new_user.json("pitfalls")) == undisturbed[0]["pitfalls"]
        status = new_user.json("status")
        assert status["totals"]["steps"] == undisturbed[0]["steps"]
        assert [each["name"] for each in status["processes"] if not each["healthy"]] == [REFINER]
        assert status["backlog"] > 0
        assert learning.poll() is None
    finally:
        os.kill(pid, signal.SIGCONT)
    assert outcome(new_user, learning) == undisturbed
