"""`learn` with the stack up, beside a bare `json.loads` pass over the same files.

python -m tests.benchmarks.learn_speed PATH [--project NAME] [--rounds N]
"""

import argparse
import json
import statistics
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.command_line import CommandLine
from wellworn import stack
from wellworn.readers import find_files

_SAMPLE_SECONDS = 0.05


def bare_pass(files):
    started = time.perf_counter()
    for path in files:
        with path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError):
                    json.loads(line)
    return time.perf_counter() - started


def learn(arguments):
    """The seconds that it took, and each process's peak resident MB and CPU seconds."""
    with TemporaryDirectory() as folder:
        wellworn = CommandLine(Path(folder))
        wellworn("up", "--detach")
        try:
            watched = {
                p.name: psutil.Process(p.pid) for p in stack.running(wellworn.home).processes
            }
            before = {name: sum(process.cpu_times()[:2]) for name, process in watched.items()}
            usage = dict.fromkeys([*watched, "learn"], (0, 0))
            started = time.perf_counter()
            with wellworn.spawn("learn", *arguments) as learning:
                watched["learn"] = psutil.Process(learning.pid)
                while learning.poll() is None:
                    for name, process in watched.items():
                        with suppress(psutil.NoSuchProcess):
                            peak = max(usage[name][0], process.memory_info().rss / 1e6)
                            usage[name] = peak, sum(process.cpu_times()[:2]) - before.get(name, 0)
                    time.sleep(_SAMPLE_SECONDS)
                assert learning.returncode == 0, learning.stderr.read()
            return time.perf_counter() - started, usage
        finally:
            stack.stop(wellworn.home)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--project")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    files = find_files([options.path])
    arguments = [options.path.absolute(), *(["--project", options.project] * bool(options.project))]
    ratios = []
    for _ in range(options.rounds):
        floor, (seconds, usage) = bare_pass(files), learn(arguments)
        ratios.append(seconds / floor)
        print(f"json.loads {floor:.2f} s, learn {seconds:.2f} s, ratio {ratios[-1]:.1f}")
        print(
            *(f"  {name}: {mb:.0f} MB, {cpu:.1f} s" for name, (mb, cpu) in usage.items()), sep="\n"
        )
    print(f"median ratio {statistics.median(ratios):.1f}")


if __name__ == "__main__":
    main()
