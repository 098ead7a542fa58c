"""Reads a person's instructions into what they say to do, never to do, and to ask about first."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

Stance = Literal["do", "never", "ask"]

CODE = re.compile(r"`+([^`]+)`+")
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)]|\||[❌🚫⛔✗✘✅✓])\s*")
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_NEGATIVE = (
    r"\b(?:never|do not|don'?ts?|must not|mustn't|should not|shouldn't|may not|cannot|can't"
    r"|(?<!to )avoid|to avoid(?= `| using| running)"
    r"|no longer|not allowed to|forbidden to|refrain from|stop (?:using|running)|under no \w+"
    r"|(?:stay|keep) away from|steer clear of|no need (?:to|for)|needn't|^\W*no(?= \w+ commands?)"
    r"|only (?:an? |the )?(?:humans?|maintainers?|people|ci) (?:may |can |should )?(?=run|use)"
    r"|instead of|rather than|in place of|replaces|supersedes"
    r"|(?:migrated|moved|switched)(?: away)? from"
    r"|not(?= `| (?:to )?(?:run|use|call)\b)"
    r"|(?:(?<=, )|(?<=\()|(?<=and ))not|no(?= `))\b|[❌🚫⛔✗✘]"
)
_CONDEMNED = (
    r"\b(?:deprecated|forbidden|banned|prohibited|disallowed|obsolete|off[- ]limits"
    r"|(?:not|never|no longer) (?:be |to be )?(?:allowed|permitted|supported|used"
    r"|run(?= *(?:$|[.,;)]|by\b|here\b)))"
    r"|(?:not|never|n't) be \w+|(?:replaced|superseded) (?:by|with)"
    r"|(?:only (?:be )?run|run only) (?:by|in|from) (?:an? |the )?"
    r"(?:humans?|maintainers?|ci))\b(?! to\b)"
)
_MARKERS = re.compile(
    rf"(?P<condemned>{_CONDEMNED})"
    rf"|(?P<never>{_NEGATIVE})"
    r"|(?P<swap>\b(?:prefer|replace|favou?r)\b)"
    r"|(?P<pivot>\b(?:over|with|to)\b(?= `| \w+\W*$))"
    r"|(?P<leave>^\W*skip(?= `x*`\s*(?:$|[.;:(—–-])))"
    r"|(?P<undo>\b(?:forget|skip|omit|bypass|ignore|hesitate)\w*)"
    r"|(?P<condition>\b(?:unless|without|until|before|except|only (?:if|when|after|with|on))\b)"
    r"|(?P<do>[;✅✓]|\b(?:but|always|because|since|in favou?r of)\b"
    r"|(?:[,:(—–|]| -+) *(?:please |just |instead,? |we |and )?(?:use|prefer|try)\b"
    r"|(?:[:(—–|]| -+) *(?:run|call)\b|, *(?:run|call)\b(?=.*\binstead\b(?! of)))"
    r"|(?P<rather>, *(?:run|call)\b)",
    re.IGNORECASE,
)
_PREMISE = re.compile(r"(?:^|(?<=[.!?] ))(?:if|when) [^,.]*,", re.IGNORECASE)
_PERMISSION = re.compile(
    r"\b(?:ask|approv|permi|confirm|told|tell|explicit|request|instruct|consent|say)", re.IGNORECASE
)
_POINTS_BACK = re.compile(
    r"\W*(?:(?:ever|run|use|call|do)\b\W*)*(?:(?:it|this|that|these|them)\b[^`]*)?", re.IGNORECASE
)
_BAD_TITLE = re.compile(
    rf"{_CONDEMNED}|\b(?:never|do not|don'?ts?|must not|should not|avoid|not to)\b|[❌🚫⛔]"
    r"|^\W*(?:bad|wrong|incorrect|anti-?patterns?)\W*$",
    re.IGNORECASE,
)
_GOOD_TITLE = re.compile(
    r"\b(?:always|do'?s|do and|forget|skip|without|until|instead(?! of))\b|✅"
    r"|^\W*(?:good|right|correct|do|use)\b(?! not)",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Statement:
    stance: Stance
    text: str
    """Commands in it may or may not be between backticks."""


def statements_in(text: str) -> list[Statement]:
    found: list[Statement] = []
    for stance, block in _blocks(text.replace("’", "'").removeprefix("\ufeff")):
        found.extend(_in_block(block, stance))
    return [each for each in found if each.text.strip()]


def _stance_of(title: str) -> Stance | None:
    plain = CODE.sub("", title)
    if _GOOD_TITLE.search(plain):
        return "ask" if _BAD_TITLE.search(plain) and _PERMISSION.search(plain) else "do"
    return "never" if _BAD_TITLE.search(plain) else None


def _blocks(text: str) -> Iterator[tuple[Stance, str]]:
    """Paragraphs, list items and lines of code, with the stance of what introduces them."""
    headings: list[tuple[int, Stance]] = [(0, "do")]
    lead_in: Stance | None = None
    for kind, line in _lines(text):
        if kind == "text" and (heading := _HEADING.match(line)):
            headings = [each for each in headings if each[0] < len(heading[1])]
            inherited = headings[-1][1] if len(headings) > 1 and headings[-1][0] > 1 else "do"
            headings.append((len(heading[1]), _stance_of(heading[2]) or inherited))
            lead_in = None
            yield "do", heading[2]
        elif kind == "comment":
            lead_in = _stance_of(line) or lead_in
        else:
            plain = line.strip("*_ ")
            introduces = plain.endswith(":") or (kind == "text" and len(plain.split()) <= 3)
            if kind == "text" or (introduces and _stance_of(plain)):
                lead_in = None
            yield lead_in or headings[-1][1], line
            if introduces and kind != "code":
                lead_in = _stance_of(re.split(r"[.;] ", plain)[-1]) or lead_in


def _lines(text: str) -> list[tuple[str, str]]:
    """Each with its kind. A wrapped paragraph or list item is one line."""
    lines: list[tuple[str, str]] = []
    fenced, open_ended = False, False
    for line in (each.lstrip("> ").rstrip() for each in text.splitlines()):
        if line.startswith(("```", "~~~")):
            fenced = not fenced
        elif fenced and line:
            code, _, comment = f" {line}".partition(" #")
            code = code.strip().removeprefix("$ ").replace("`", "")
            lines.append(("code", f"`{code}` {comment}") if code else ("comment", comment))
        elif (item := _ITEM.match(line)) and not line.startswith("**"):
            lines.append(("item", line if item.group().strip() > "~" else line[item.end() :]))
        elif line and open_ended and not line.startswith(("#", "**")):
            lines[-1] = (lines[-1][0], f"{lines[-1][1]} {line}")
        elif line:
            lines.append(("text", line))
        open_ended = bool(line) and not fenced and not line.startswith(("#", "```", "~~~"))
    return lines


def _in_block(block: str, stance: Stance) -> list[Statement]:
    # Words inside backticks are a command's, not the sentence's.
    masked = CODE.sub(lambda code: f"`{'x' * (len(code.group()) - 2)}`", block)
    masked = re.sub(r"[*_]", " ", masked)
    # The "don't" of "If you don't have data, run ..." is no order.
    masked = _PREMISE.sub(lambda premise: " " * len(premise.group()), masked)
    found: list[Statement] = []
    for sentence in re.finditer(r".+?(?:[.!?](?=\s|$)|$)", masked):
        clauses = _clauses(block[sentence.start() : sentence.end()], sentence.group(), stance)
        for clause in clauses:
            if clause.stance != "do" and found and _POINTS_BACK.fullmatch(clause.text):
                found[-1] = Statement(clause.stance, found[-1].text)
            elif re.search(r"\w", clause.text):
                found.append(clause)
    return found


def _clauses(sentence: str, masked: str, stance: Stance) -> Iterator[Statement]:
    start, swapping = 0, ""
    for marker in _MARKERS.finditer(masked):
        kind, text = marker.lastgroup, sentence[start : marker.start()]
        if kind == "leave":
            # "Skip X" forbids X, but under "Never" it asks for X.
            start, stance = marker.end(), "never" if stance == "do" else "do"
            continue
        if (kind in ("pivot", "rather") and not swapping) or (kind == "undo" and stance == "do"):
            continue
        asks = _PERMISSION.search(masked, marker.end()) is not None
        if kind == "condemned":
            stance = "never"
        elif kind == "condition":
            stance = "ask" if asks else stance if marker.group() == "except" else "do"
        if kind == "undo":
            stance = "do"
        # "Never, ever" and "Avoid: do not" are one prohibition, with nothing before it.
        if kind != "never" or re.search(r"\w", text):
            yield Statement(stance, text)
        stance, swapping = _after(marker, masked, swapping)
        start = marker.end()
    yield Statement(stance, sentence[start:])


def _after(marker: re.Match[str], masked: str, swapping: str) -> tuple[Stance, str]:
    """The stance after a marker, and the verb of a "prefer X over Y" that is under way."""
    word = marker.group().casefold()
    if marker.lastgroup == "swap":
        return ("never" if word == "replace" else "do"), word
    if marker.lastgroup == "pivot":
        return ("do" if swapping == "replace" else "never"), ""
    if marker.lastgroup == "condemned":
        is_label = "`" not in masked[: marker.start()] and masked[
            marker.end() :
        ].lstrip().startswith(":")
        return ("never" if is_label else "do"), ""
    if marker.lastgroup == "never":
        return "never", "replace" if word.endswith(("from", "of", "than")) else ""
    if marker.lastgroup == "condition" and re.search(
        r"\b(?:ask|confirm)", masked[: marker.start()], re.IGNORECASE
    ):
        return "ask", ""
    return "do", ""
