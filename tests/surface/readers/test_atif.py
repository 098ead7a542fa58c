from tests.surface.readers.histories import Reading, atif_step, save, trajectory


def test_a_result_goes_to_the_call_that_it_names(tmp_path):
    results = [
        {"source_call_id": "call_1", "content": "red\n[Command finished with exit code 1]"},
        {"source_call_id": "call_0", "content": "Error: a line of the log"},
    ]
    reading = Reading(
        save(tmp_path / "a", [trajectory(atif_step(["cat log", "make", "ls"], results))])
    )
    assert [step.status for step in reading.steps] == ["ok", "failed", "unanswered"]


def test_one_look_at_a_terminal_answers_all_the_keystrokes_before_it(tmp_path):
    step = atif_step(["cd src\n", "ls\n"], [{"content": "a.py"}])
    steps = Reading(save(tmp_path / "a", [trajectory(step)])).steps
    assert [(it.command, it.status, it.output) for it in steps] == [
        ("cd src", "ok", ""),
        ("ls", "ok", "a.py"),
    ]


def test_a_subagent_belongs_to_its_parent_and_copied_context_counts_once(tmp_path):
    make = atif_step(["make"], [{"content": ""}])
    child = trajectory(
        make | {"is_copied_context": True}, atif_step(["ls"], []), trajectory_id="t2"
    )
    [part] = Reading(save(tmp_path / "a", [trajectory(make, subagent_trajectories=[child])])).parts
    assert {(it.command, it.subagent) for it in part.steps} == {("make", None), ("ls", "t2")}
    assert len(part.prompts) == 1


def test_a_trajectory_without_an_id_has_the_same_one_in_any_file(tmp_path):
    def session(name, command):
        record = trajectory(atif_step([command], []), session_id=None)
        return Reading(save(tmp_path / name, [record])).parts[0].session.id

    assert session("a", "ls") == session("b", "ls") != session("a", "make")
