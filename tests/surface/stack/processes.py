"""Looking at a stack's processes from outside."""

import psutil

from tests.servers import wait_until
from wellworn import stack


def pids(home):
    return {process.name: process.pid for process in stack.running(home).processes}


def family(state):
    """The supervisor and all that descends from it."""
    supervisor = psutil.Process(state.supervisor)
    return [supervisor, *supervisor.children(recursive=True)]


def alive(processes):
    return [process for process in processes if _is_alive(process)]


def _is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def kill_and_await_its_successor(home, name):
    before = pids(home)[name]
    psutil.Process(before).kill()
    wait_until(lambda: pids(home)[name] not in (before, None))
