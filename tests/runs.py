"""Made-up runs of a skill, whose outcomes depend on their steps as a test says."""

import random

from tests.builders import SHOP, invocation
from wellworn_core.invocation import Outcome

SKILL = "debugger-specialist"
PAIR = ("git bisect", "just trace")
_OTHERS = ("git status", "git diff", "git log", "just lint", "just docs", "ls")


def run(number, steps, succeeded, *, project=SHOP, surface="terminal", **fields):
    made = invocation("Fix the cart", *steps, day=number, project=project)
    outcome = Outcome(status="success" if succeeded else "failure", basis="reported")
    session = made.session.model_copy(update={"surface": surface})
    known = {"skill": SKILL, "category": "debugging", "outcome": outcome, "session": session}
    return made.model_copy(update=known | fields)


def runs(count, rate_with, rate_without, *, share=0.45, seed=0, first=0, **fields):
    """`share` of them take the pair of steps, among others that do not matter."""
    chance = random.Random(f"{seed} {first}")
    made = []
    for number in range(first, first + count):
        took = chance.random() < share
        steps = chance.choices(_OTHERS, k=4)
        steps[2:2] = PAIR if took else ()
        succeeded = chance.random() < (rate_with if took else rate_without)
        made.append(run(number, steps, succeeded, **fields))
    return made
