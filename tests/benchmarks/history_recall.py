"""How often a question about past work finds the right session among the top 5 results.

python -m tests.benchmarks.history_recall HISTORY QUESTIONS [--project NAME] [--spaces] [--keep DIR]

QUESTIONS is JSON Lines: {"question": "...", "session": "<its id>"}.
"""

import argparse
import asyncio
import json
import time
from pathlib import Path
from typing import get_args

from tests.benchmarks import stacks
from tests.benchmarks.locomo import variants
from tests.mcp_clients import connected
from wellworn_core.memory import Space


async def measure(wellworn, questions, tried):
    async with connected(wellworn, "http") as agent:
        for name, spaces in tried.items():
            right = []
            for each in questions:
                found = await agent("search_graph", query=each["question"], top_k=5, spaces=spaces)
                assert not found["notice"], found["notice"]
                right.append(each["session"] in [hit["session_id"] for hit in found["results"]])
            halves = f"odd lines {sum(right[::2])}, even lines {sum(right[1::2])}"
            print(f"{name:16}{sum(right)} of {len(right)} ({halves})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("history", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--project")
    parser.add_argument("--spaces", action="store_true", help="measure what each space adds")
    stacks.add_keep(parser)
    options = parser.parse_args()
    questions = [json.loads(line) for line in options.questions.read_text().splitlines()]
    tried = {"default": None} | (dict(variants(get_args(Space))) if options.spaces else {})
    with stacks.running(options.keep) as wellworn:
        project = ["--project", options.project] if options.project else []
        wellworn("learn", options.history.absolute(), *project)
        learned = time.perf_counter()
        wellworn("wait")
        memories = wellworn.json("status")["totals"]["memories"]
        print(f"{memories} memories, embedded {time.perf_counter() - learned:.0f} s after learn")
        asyncio.run(measure(wellworn, questions, tried))


if __name__ == "__main__":
    main()
