"""How often a prompt gets an injection, how large that is, and how long the prompt's hook takes.

python -m tests.benchmarks.injection HISTORY UNRELATED QUESTIONS --project NAME [--keep DIR]

UNRELATED has a prompt a line. QUESTIONS is JSON Lines: {"question": "...", "session": "<its id>"}.
Each is the first prompt of a session of its own.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from tests.benchmarks import stacks
from tests.hooks import Payloads
from wellworn_core.activity import Project
from wellworn_core.serving import Occasion

# A person reads and types, and what the last hook left to the background ends.
_PAUSE_SECONDS = 0.5


def told(client, project, prompt):
    occasion = Occasion(kind="prompt", project=project, session="new", prompt=prompt, hints=False)
    return client.advise(occasion).notes


def measure_silence(client, project, unrelated, questions):
    silent = [not told(client, project, prompt) for prompt in unrelated]
    halves = f"odd lines {sum(silent[::2])}, even lines {sum(silent[1::2])}"
    print(f"Unrelated prompts: nothing for {sum(silent)} of {len(silent)} ({halves})")
    sessions = {each.id: each.session.id for each in client.invocations()}
    answers = [(each["session"], told(client, project, each["question"])) for each in questions]
    sizes = [sum(len(note.text) for note in notes) for _, notes in answers if notes]
    right = sum(session in [sessions.get(n.id) for n in notes] for session, notes in answers)
    print(f"Related questions: something for {len(sizes)} of {len(answers)}")
    print(f"  from the right session for {right}, in at most {max(sizes, default=0)} characters")


def timed(command, wellworn, stdin=""):
    time.sleep(_PAUSE_SECONDS)
    start = time.perf_counter()
    done = subprocess.run(
        command, env=wellworn.environment, input=stdin.encode(), capture_output=True, check=True
    )
    return (time.perf_counter() - start) * 1000, bool(done.stdout)


def measure_hook(wellworn, folder, prompts):
    folder.mkdir(exist_ok=True)
    bare, hooks = [], []
    for prompt in prompts:
        bare.append(timed([sys.executable, "-c", "pass"], wellworn)[0])
        payload = json.dumps(Payloads(folder).prompt(prompt))
        hooks.append(timed([wellworn.program, "hook"], wellworn, payload))
    floor, median = statistics.median(bare), statistics.median(took for took, _ in hooks)
    print(
        f"Prompt hook: median {median:.0f} ms, {median / floor:.1f} times python -c pass "
        f"({floor:.1f} ms). {sum(said for _, said in hooks)} of {len(hooks)} told something. "
        f"Load average {os.getloadavg()[0]:.1f}."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("history", "unrelated", "questions"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--project", required=True)
    stacks.add_keep(parser)
    options = parser.parse_args()
    unrelated = options.unrelated.read_text().splitlines()
    questions = [json.loads(line) for line in options.questions.read_text().splitlines()]
    with stacks.running(options.keep) as wellworn, wellworn.client() as client:
        wellworn("learn", options.history.absolute(), "--project", options.project)
        wellworn("wait")
        measure_silence(client, Project.named(options.project), unrelated, questions)
        # A hook records its prompt. With the questions, a kept home would then know the answers.
        earlier = [each.request for each in client.invocations() if len(each.request) > 40]
        measure_hook(wellworn, wellworn.folder / options.project, earlier[:40])


if __name__ == "__main__":
    main()
