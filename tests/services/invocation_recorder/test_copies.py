from datetime import timedelta

from hypothesis import given
from hypothesis import strategies as st

from tests.builders import edit, say, session, timeline
from wellworn_services.invocation_recorder.assembly import assemble

EVENTS = [say("yes"), say("rename the cart module"), say("why is checkout so slow?"), "make"]


def told(prompts, steps):
    return [
        (each.request, [it.prompt.text for it in each.follow_ups], each.steps)
        for each in assemble(session(), prompts, steps)
    ]


def copied(prompts, *, live, hours=0):
    later = timedelta(hours=hours, milliseconds=-200)
    return [it.model_copy(update={"live": live, "at": it.at + later}) for it in prompts]


@given(st.lists(st.sampled_from(EVENTS), max_size=20), st.booleans(), st.sampled_from([-9, 0, 9]))
def test_a_second_source_changes_nothing_whatever_its_clock(events, live, hours):
    prompts, steps = timeline(say("Add a discount field"), edit("a.py"), *events)
    first = copied(prompts, live=live)
    second = copied(prompts, live=not live, hours=hours)
    assert told([*second, *first], steps) == told(first, steps)


def test_the_same_words_before_and_after_installing_are_two_prompts():
    before, early = timeline(say("Run the whole test suite"), "make")
    after, late = timeline(say("Run the whole test suite", live=True), "make", day=1)
    assert len(told([*before, *after], [*early, *late])) == 2
    assert len(told([*before, *after, *copied(after, live=False)], [*early, *late])) == 2
