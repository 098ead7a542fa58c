"""The little English that it takes to name a skill and to say when it applies."""

from collections.abc import Sequence


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


VERBS = _words("""
    add address analyse analyze answer apply approve archive audit back backfill benchmark bootstrap
    build bump bundle change check clean clear close commit compile configure convert copy create
    cut debug delete deploy document download draft dump export extract fetch file finish fix flash
    format generate handle import index initialise initialize inspect install investigate launch
    lint list load look merge migrate move open package post prepare preview profile promote
    provision prune publish pull push put rebase rebuild recreate redeploy refresh regen regenerate
    reindex release reload remove rename render reply reproduce rerun reseed reset resolve respond
    restart restore retrain revert review roll rotate run scaffold scan seed send serve set ship
    sign spin squash start stop submit sync tag test train translate triage update upgrade upload
    validate verify wipe work write
""")
VAGUE_VERBS = _words("check handle look run")
PARTICLES = _words("at down for from into on onto out through to up")
DETERMINERS = _words("""
    a all an another any both each every few fresh its last latest more my new next other our
    remaining some that the their these this those your
""")
FUNCTION_WORDS = PARTICLES | _words("""
    about actually after again ah ahead already also alright am and are as back be because been
    before being but by can can't continue cool could did didn't directly do does doesn't doing
    don't done else everything fine first get getting go going gonna good got great had has have
    hello help here hey hi hm hmm how i i'd i'll i'm i've if in is isn't it it's just kindly let
    let's lets like make may maybe me might much must need needs nice no not now of off oh ok okay
    once one only or over perfect please pls quick quickly ready really right see should so
    something still stuff sure than thank thanks that's them then there there's they thing things
    think time today together too try us use very via want was way we we'll we're we've well were
    what what's when where whether which while who why will with without would yeah yep yes yet you
    yup
""")
ABBREVIATIONS = {
    "fmt": "format",
    "gen": "generate",
    "regen": "regenerate",
    "tests": "test",
    "rm": "clean",
}


def third_person(phrase: str) -> str:
    """`replies to` for `reply to`."""
    verb, space, rest = phrase.partition(" ")
    if verb.endswith("y") and verb[-2] not in "aeiou":
        verb = f"{verb[:-1]}ie"
    elif verb.endswith(("s", "x", "ch", "sh")):
        verb += "e"
    return f"{verb}s{space}{rest}"


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    return (
        f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if len(items) > 1 else "".join(items)
    )
