"""What people keep asking for when a workflow follows, in their own words."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from wellworn_core.wording import words_of
from wellworn_core.workflow import USER, Workflow
from wellworn_services.refiner.drafting.english import (
    DETERMINERS,
    FUNCTION_WORDS,
    PARTICLES,
    VAGUE_VERBS,
    VERBS,
)

RECURRING = 0.3
"""Words in this share of a workflow's sessions are how people ask for it."""
MAX_VERBS = 3
MAX_SUBJECT_WORDS = 3
MAX_WORDS_BEFORE_SUBJECT = 5

_TOKEN = re.compile(r"[^\W\d_][\w'-]*|\S")
_NOT_PROSE = re.compile(rf"{USER}|`[^`]*`|\S*[/\\@_]\S*|\S*\w\.\w\S*|\S*\d\S*")


@dataclass(frozen=True, slots=True)
class Topic:
    subject: str = ""
    """What the requests are about: `PR comments`."""
    article: str = ""
    verbs: tuple[str, ...] = ()
    """What to do with it, commonest first: `respond to`, `check`."""


def topic_of(workflow: Workflow, actions: Collection[str]) -> Topic:
    """`actions` are the words for what the workflow's own commands do."""
    sessions = [[_gist(request) for request in each.requests] for each in workflow.occurrences]
    enough = max(2, RECURRING * len(sessions))
    said = Counter(v for each in sessions for v in sorted({v for r in each for v in _verbs(r)}))
    verbs = [v for v, count in said.most_common() if count >= enough and v in workflow.cues]
    topics = [_about(each, sessions) for each in _subjects(sessions, set(workflow.cues), enough)]
    topic = min(topics, key=lambda each: not each.verbs, default=Topic())
    # In "commit this and open a PR", the PR is not what the committing steps are about.
    is_aside = verbs and verbs[0] in actions and verbs[0] not in " ".join(topic.verbs).split()
    return topic if topic.subject and not is_aside else Topic(verbs=tuple(verbs[:MAX_VERBS]))


def _gist(request: str) -> list[str]:
    """Its words up to the end of the first sentence that asks for something."""
    words: list[str] = []
    for sentence in re.split(r"(?<=[.?!])\s|\n", request):
        words += [*_TOKEN.findall(_NOT_PROSE.sub(" . ", sentence)), "."]
        if any(_verbs(words)):
            break
    return words


def _is_verb(words: Sequence[str], place: int) -> bool:
    """Many verbs are nouns too: "review the release", but "cut a release" and "PR review"."""
    if words[place].casefold() not in VERBS:
        return False
    before = words[place - 1].casefold() if place else "."
    return before not in DETERMINERS and (before in FUNCTION_WORDS or not before[0].isalpha())


def _verbs(words: Sequence[str]) -> Iterator[str]:
    return (word.casefold() for place, word in enumerate(words) if _is_verb(words, place))


def _is_noun(words: Sequence[str], place: int) -> bool:
    word = words[place]
    # A capital in the middle of a sentence may well be somebody's name.
    is_name = word.istitle() and len(word) > 1 and place > 0 and words[place - 1][0].isalpha()
    return (
        word[0].isalpha()
        and word.casefold() not in FUNCTION_WORDS | DETERMINERS
        and not (is_name or _is_verb(words, place))
    )


def _phrases(words: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Runs of nouns. "PR review comments" also counts for "PR comments"."""
    for start in range(len(words)):
        for end in range(start, min(start + MAX_SUBJECT_WORDS, len(words))):
            if not _is_noun(words, end):
                break
            yield tuple(words[start : end + 1])
            if end > start + 1:
                yield words[start], words[end]


def _singular(word: str) -> str:
    return word.casefold().removesuffix("s")


def _subjects(
    sessions: Sequence[Sequence[Sequence[str]]], cues: set[str], enough: float
) -> list[tuple[str, ...]]:
    """The phrases that recur, as most people spell them: commoner and longer ones first."""
    seen: dict[tuple[str, ...], set[int]] = defaultdict(set)
    spellings: dict[tuple[str, ...], Counter[tuple[str, ...]]] = defaultdict(Counter)
    for number, requests in enumerate(sessions):
        for phrase in (found for words in requests for found in _phrases(words)):
            folded = tuple(map(_singular, phrase))
            if cues.intersection(words_of(" ".join(phrase))):
                seen[folded].add(number)
                spellings[folded][tuple(w if w.isupper() else w.lower() for w in phrase)] += 1
    recurring = sorted(phrase for phrase in seen if len(seen[phrase]) >= enough)
    recurring.sort(key=lambda phrase: (-len(seen[phrase]) * len(phrase), -len(phrase)))
    return [spellings[phrase].most_common(1)[0][0] for phrase in recurring]


def _about(subject: tuple[str, ...], sessions: Sequence[Sequence[Sequence[str]]]) -> Topic:
    verbs: dict[str, set[int]] = defaultdict(set)
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    articles: Counter[str] = Counter()
    for number, requests in enumerate(sessions):
        for words in requests:
            for verb, particle, article in _actions_on(subject, words):
                verbs[verb].add(number)
                forms[verb][f"{verb} {particle}".strip()] += 1
                articles[article] += 1
    ranked = sorted(verbs, key=lambda verb: (verb in VAGUE_VERBS, -len(verbs[verb]), verb))
    usual = [verb for verb in ranked if len(verbs[verb]) > 1] or ranked
    return Topic(
        subject=" ".join(subject),
        article=articles.most_common(1)[0][0] if articles else "",
        verbs=tuple(forms[verb].most_common(1)[0][0] for verb in usual[:MAX_VERBS]),
    )


def _actions_on(subject: tuple[str, ...], words: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    """The verb, its particle and the article in "look at the new PR comments"."""
    folded = [word.casefold() for word in words]
    for head in (
        place for place, word in enumerate(folded) if _singular(word) == _singular(subject[-1])
    ):
        for place in range(head - 1, max(head - MAX_WORDS_BEFORE_SUBJECT - len(subject), -1), -1):
            if not folded[place][0].isalpha() or folded[place] in ("and", "then", "if", "that"):
                break
            if _is_verb(words, place):
                between = folded[place + 1 : head]
                particles = [word for word in between if word in PARTICLES]
                last = (
                    between[len(between) - between[::-1].index(particles[-1]) :]
                    if particles
                    else between
                )
                # "Review the comments on the PR" does not ask to review on anything.
                if particles and particles[-1] not in (between[0], "to", "into", "from"):
                    break
                article = next((word for word in last if word in ("a", "an", "the")), "")
                yield folded[place], particles[-1] if particles else "", article
                break
