"""What reading a history costs, beside a bare `json.loads` of each of its lines.

python -m tests.benchmarks.reading_speed HISTORY...
"""

import contextlib
import json
import sys
import time
from pathlib import Path

from wellworn.readers import find_files, read
from wellworn_core.activity import Activity


def parse_lines(path):
    with path.open("rb") as file:
        for line in file:
            with contextlib.suppress(ValueError):
                json.loads(line)


def main(paths):
    bare = reading = 0.0
    steps = 0
    # File by file, so that a busy machine slows both alike.
    for path in find_files(paths):
        start = time.process_time()
        parse_lines(path)
        middle = time.process_time()
        steps += sum(len(it.steps) for it in read(path) if isinstance(it, Activity))
        bare += middle - start
        reading += time.process_time() - middle
    print(f"{steps} steps: {reading:.2f} s of CPU, {reading / bare:.2f} times json.loads")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
