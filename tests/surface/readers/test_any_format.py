import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.surface.readers.histories import AT, SAMPLES, Reading, run, save

each_format = pytest.mark.parametrize("agent", SAMPLES)
ENUMS = {"type", "role", "source", "status", "name", "function_name", "tool", "outcome", "surface"}


def lines(records, end="\n"):
    return "".join(json.dumps(record, ensure_ascii=False) + end for record in records)


def changed(value, change):
    if isinstance(value, dict):
        return dict(change(key, changed(item, change)) for key, item in value.items())
    return [changed(item, change) for item in value] if isinstance(value, list) else value


def with_fields(change):
    return lambda records: lines(changed(records, change)).encode()


def with_time(time):
    return with_fields(lambda key, value: (key, time if value == AT else value))


SAVED = {
    "byte order mark": lambda it: lines(it).encode("utf-8-sig"),
    "utf-16": lambda it: lines(it, "\r\n").encode("utf-16"),
    "utf-16 unmarked": lambda it: lines(it).encode("utf-16-be"),
    "cr": lambda it: lines(it, "\r").encode(),
    "blank lines": lambda it: ("\n \n" + lines(it, "\r\n\r\n")).encode(),
    "array": lambda it: json.dumps(it).encode(),
    "pretty array": lambda it: json.dumps(it, indent=2).encode(),
    "pretty records": lambda it: "\n".join(json.dumps(one, indent=2) for one in it).encode(),
    "wrapped": lambda it: json.dumps({"items": it}, indent=1).encode(),
    "upper keys": with_fields(lambda key, value: (key.upper(), value)),
    "upper enums": with_fields(lambda key, it: (key, it.upper() if key in ENUMS else it)),
    "truths as text": with_fields(lambda key, it: (key, str(it) if isinstance(it, int) else it)),
    "nan": lambda it: lines([one | {"cost": float("nan")} for one in it]).encode(),
    "epoch": with_time(1774087200),
    "epoch ms as text": with_time("1774087200000"),
    "space for T": with_time("2026-03-21 10:00:00"),
    "offset": with_time("2026-03-21T12:00:00+02:00"),
    "day first": with_time("21.03.2026 10:00"),
    "javascript": with_time("Sat Mar 21 2026 11:00:00 GMT+0100 (Central European Time)"),
}


@each_format
def test_every_format_gives_the_same_activity(tmp_path, agent):
    reading = Reading(save(tmp_path / "misleading.txt", SAMPLES[agent]))
    assert reading.skipped == []
    assert reading.parts[0].session.agent == agent
    assert reading.prompts == [("typed", "Fix the café")]
    assert reading.calls == [("Bash", "make", "failed")]
    step = reading.steps[0]
    assert (step.output, step.call_id, step.position) == ("Exit code 2\nred", None, 1)
    assert step.at.isoformat() == "2026-03-21T10:00:00+00:00"


@each_format
@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, agent, form):
    copy = tmp_path / "COPY.JSON"
    copy.write_bytes(SAVED[form](SAMPLES[agent]))
    assert Reading(copy).all == Reading(save(tmp_path / "clean.jsonl", SAMPLES[agent])).all


@each_format
@pytest.mark.parametrize(
    ("time", "cause"),
    [
        ("03/04/2026 10:00", "ambiguous"),
        ("2026-03-21 10:00 CST", "time zone"),
        ("10:00", "not a date"),
        ("0001-01-01T00:00:00Z", "too far from today"),
        ("9999-12-31T23:59:59Z", "too far from today"),
    ],
)
def test_a_doubtful_time_is_reported_once_and_the_steps_are_kept(tmp_path, agent, time, cause):
    (tmp_path / "a").write_bytes(with_time(time)(SAMPLES[agent]))
    reading = Reading(tmp_path / "a")
    [(line, reason)] = reading.skipped
    assert line == 1
    assert time in reason
    assert cause in reason
    assert [step.at for step in reading.steps] == [None]


@each_format
@pytest.mark.parametrize("broken", ['{"type": "user", "mess', "42", "[" * 5000 + "x", "```json"])
def test_a_broken_line_is_named_and_the_rest_is_kept(tmp_path, agent, broken):
    clean = Reading(save(tmp_path / "clean", SAMPLES[agent]))
    (tmp_path / "a").write_text(f"{lines(SAMPLES[agent])}\n{broken}")
    reading = Reading(tmp_path / "a")
    assert [line for line, _ in reading.skipped] == [len(SAMPLES[agent]) + 2]
    assert reading.parts == clean.parts


@each_format
def test_a_broken_first_line_costs_only_itself(tmp_path, agent):
    (tmp_path / "a").write_text('{"type": "user", "mess\n' + lines(SAMPLES[agent]))
    reading = Reading(tmp_path / "a")
    assert [line for line, _ in reading.skipped] == [1]
    assert reading.calls == [("Bash", "make", "failed")]


@pytest.mark.parametrize("agent", ["gemini", "atif"])
def test_a_document_that_was_cut_short_keeps_its_start(tmp_path, agent):
    text = json.dumps(SAMPLES[agent][0] | {"last": "lost"}, indent=2)[:-5]
    (tmp_path / "a").write_text(text)
    reading = Reading(tmp_path / "a")
    assert [line for line, _ in reading.skipped] == [text.count("\n") + 1]
    assert reading.calls == [("Bash", "make", "failed")]


def test_a_broken_item_of_an_array_costs_only_itself(tmp_path):
    text = json.dumps([run(run="r1"), run(run="BROKEN"), run(run="r3")], indent=2)
    (tmp_path / "a").write_text(text.replace('"BROKEN"', "oops"))
    reading = Reading(tmp_path / "a")
    assert [line for line, _ in reading.skipped] == [text[: text.index("BROKEN")].count("\n") + 1]
    assert [part.session.id for part in reading.parts] == ["r1", "r3"]


def test_bytes_that_are_not_utf8_are_reported(tmp_path):
    (tmp_path / "a").write_bytes(lines([run()]).encode("cp1252"))
    reading = Reading(tmp_path / "a")
    assert "save the file as UTF-8" in reading.skipped[0][1]
    assert len(reading.steps) == 1


@pytest.mark.parametrize(
    "content", [b'{"name": "shop"}', b"a,b\n1,2\n", bytes(range(256)), b"[1, 2]"]
)
def test_an_unknown_format_is_named_with_those_that_are_known(tmp_path, content):
    (tmp_path / "a.json").write_bytes(content)
    [skipped] = Reading(tmp_path / "a.json").all
    assert skipped.path == str(tmp_path / "a.json")
    for known in ("unknown format", "Claude Code", "Codex", "Gemini", "ATIF", "run records"):
        assert known in skipped.reason


def test_a_file_that_is_empty_or_cannot_be_opened_is_named(tmp_path):
    assert Reading(save(tmp_path / "a", [])).skipped == [(None, "the file is empty")]
    assert "cannot be read" in Reading(tmp_path / "gone").skipped[0][1]


def test_endless_faults_are_summed_up(tmp_path):
    (tmp_path / "a").write_text(lines([run()]) + "oops\n" * 150)
    assert Reading(tmp_path / "a").skipped[100:] == [(None, "50 more faults are not listed")]


@each_format
def test_a_key_in_a_prompt_a_command_or_an_output_is_in_nothing_that_is_read(tmp_path, agent):
    key = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6"
    text = lines(SAMPLES[agent]).replace(AT, key)
    for word in ("café", "make", "red"):
        text = text.replace(word, f"{word} {key}")
    (tmp_path / "a").write_text(text)
    found = "".join(it.model_dump_json() for it in Reading(tmp_path / "a").all)
    assert key not in found
    assert found.count("[REDACTED]") == 4


@each_format
def test_a_project_that_the_user_names_overrides_any_other(tmp_path, agent):
    reading = Reading(save(tmp_path / "a", SAMPLES[agent]), project="Store")
    assert reading.parts[0].session.project.key == "name:store"


ODD = [
    None,
    True,
    -1,
    1e999,
    10**30,
    "",
    " ",
    "\0",
    "\ud800",
    "ß" * 5000,
    "/",
    "{",
    [],
    [[]],
    [None],
    {},
]


@each_format
@settings(derandomize=True, max_examples=120, deadline=None)
@given(randomness=st.randoms(use_true_random=True))
def test_a_field_of_any_wrong_type_raises_nothing(tmp_path_factory, agent, randomness):
    def spoil(key, value):
        return key, randomness.choice(ODD) if randomness.random() < 0.1 else value

    path = save(tmp_path_factory.getbasetemp() / "spoiled", changed(SAMPLES[agent], spoil))
    for item in Reading(path).all:
        assert type(item).model_validate_json(item.model_dump_json()) == item
        assert "cannot be used" not in getattr(item, "reason", "")
