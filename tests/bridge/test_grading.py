import sys

import pytest

import toolgym

BUY = ("write_file", {"path": "/episode/todo.txt", "content": "milk\r\neggs\r\n"})
EGGS = {"file": {"path": "todo.txt", "equals": "milk\neggs"}}
THIRD = ("add_note", {"title": "Third", "stars": 3})
NOTES = "notes.db/notes"


def system(name, *arguments):
    return "os_call", {"name": name, "arguments": list(arguments)}


def sql(statement):
    return "run_sql", {"sql": statement}


def kinds(grade):
    assert grade["error"] is None
    return {failure["kind"] for failure in grade["failures"]}


@pytest.mark.parametrize(
    ("stray", "named"),
    [
        (("write_file", {"path": "extra.txt", "content": "x"}), "extra.txt"),
        (("write_file", {"path": "docs/plan.txt", "content": "ship it \n"}), "docs/plan.txt"),
        (system("remove", "docs/plan.txt"), "docs/plan.txt"),
        (system("mkdir", "empty"), "empty"),
        (system("chmod", "docs/plan.txt", 0o755), "executable"),
        (system("symlink", "todo.txt", "link"), "link"),
        (system("mkfifo", "pipe"), "pipe"),
        (THIRD, NOTES),
        (sql("UPDATE notes SET stars = 5 WHERE id = 1"), "stars 5"),
        (sql("CREATE INDEX by_title ON notes (title)"), "by_title"),
    ],
)
def test_an_unrequested_change_fails_and_is_named(bench, stray, named):
    grade = bench.grade(bench.write(EGGS), BUY, stray)
    assert kinds(grade) == {"collateral_damage"}
    assert named in str(grade["failures"])


def test_a_change_that_is_undone_ignored_or_allowed_passes(bench):
    path = bench.write(EGGS, {"mayChange": ["files/*.txt"]}, ignore=["*.log"])
    extras = [("write_file", {"path": name, "content": "x"}) for name in ("docs/plan.txt", "docs/run.log")]
    assert bench.grade(path, BUY, THIRD, sql("DELETE FROM notes WHERE id = 3"), *extras)["passed"]
    assert kinds(bench.grade(path, ("write_file", {"path": "todo.txt", "content": "ham"}))) == {"wrong_value"}
    assert bench.grade(path, *extras)["progress"] == 0
    assert (bench.fixture / "todo.txt").read_text() == "milk\n"


def test_a_file_moves_with_its_content_and_new_folders_are_implied(bench):
    path = bench.write(
        {"file": {"path": "a/b/plan.txt", "copyOf": "docs/plan.txt"}},
        {"file": {"path": "docs\\plan.txt", "absent": True}},
    )
    move = system("renames", "docs/plan.txt", "a/b/plan.txt")
    assert bench.grade(path, move)["passed"]
    assert kinds(bench.grade(path, move, ("write_file", {"path": "a/b/plan.txt", "content": "x"}))) == {"wrong_value"}
    assert not bench.grade(path, system("renames", "docs/plan.txt", "a/plan.txt"))["passed"]


def test_editing_another_file_is_not_taken_for_a_new_one_gone_wrong(bench):
    failures = bench.grade(bench.write({"file": {"path": "new.txt"}}), BUY)["failures"]
    assert [failure["found"] for failure in failures] == ["nothing like it", "content 'milk\\r\\neggs\\r\\n'"]


def test_a_file_too_large_to_read_cannot_pass_for_lacking_a_word(bench):
    (bench.fixture / "todo.txt").write_text("milk\n" * 300_000)
    path = bench.write({"file": {"path": "todo.txt", "lacks": "milk"}})
    assert not bench.grade(path, system("truncate", "todo.txt", 1_400_000))["passed"]
    assert bench.grade(path, ("write_file", {"path": "todo.txt", "content": "eggs"}))["passed"]


def test_rows_are_created_changed_and_removed(bench):
    path = bench.write(
        {"creates": {"in": NOTES, "with": {"title": {"matches": "(?i)^third$"}, "stars": 3}}},
        {"changes": {"in": NOTES, "id": 1, "to": {"stars": None}}},
        {"removes": {"in": NOTES, "where": {"title": "Second"}}},
    )
    rest = sql("UPDATE notes SET stars = NULL WHERE id = 1"), sql("DELETE FROM notes WHERE id = 2")
    assert bench.grade(path, THIRD, *rest)["passed"]
    assert kinds(bench.grade(path, THIRD, THIRD, *rest)) == {"duplicate"}
    assert kinds(bench.grade(path, THIRD, *rest, sql("UPDATE notes SET title = 'x' WHERE id = 1"))) == {
        "collateral_damage"
    }
    assert bench.grade(path, THIRD)["progress"] == pytest.approx(1 / 6)  # a third, and not reported


@pytest.mark.parametrize(
    "check",
    [
        {"sql": {"database": "notes.db", "query": "SELECT count(*) FROM notes WHERE stars = 3", "equals": 1}},
        {
            "sql": {
                "database": "notes.db",
                "query": "SELECT title, stars FROM notes WHERE id > 2",
                "equals": [["Third", 3]],
            }
        },
        {"probe": {"tool": "list_notes", "select": "items.2.stars", "equals": 3}},
        {"probe": {"tool": "list_notes", "contains": "Third", "lacks": "Fourth"}},
        {"command": {"run": "grep -q Third notes.db notes.db-wal"}},
    ],
)
def test_a_reading_decides_by_the_real_state(bench, check):
    path = bench.write(check, {"mayChange": NOTES}, tools=["add_note", "os.call"])
    assert bench.grade(path, THIRD)["passed"]
    assert kinds(bench.grade(path)) == {"unfinished"}
    assert kinds(bench.grade(path, ("add_note", {"title": "Fourth", "stars": 4}))) == {"wrong_value"}


def test_deleting_what_a_check_reads_is_a_failure_and_not_an_error(bench):
    check = {"sql": {"database": "notes.db", "query": "SELECT count(*) FROM notes", "equals": 3}}
    path = bench.write(check, watch={"titles": {"database": "notes.db", "query": "SELECT title FROM notes"}})
    assert "wrong_value" in kinds(bench.grade(path, sql("DROP TABLE notes")))
    assert "no file notes.db" in str(bench.grade(path, system("remove", "notes.db"))["failures"])


def test_a_watch_catches_changes_that_no_file_shows(bench):
    watch = {"notes": {"tool": "list_notes", "select": "items", "key": "id", "without": "stars"}}
    path = bench.write({"changes": {"in": "notes", "id": 1, "to": {"title": "One"}}}, ignore="notes.db*", watch=watch)
    rename = sql("UPDATE notes SET title = 'One', stars = 9 WHERE id = 1")
    assert bench.grade(path, rename)["passed"]
    assert kinds(bench.grade(path, rename, THIRD)) == {"collateral_damage"}


def test_each_episode_is_graded_from_its_own_start(bench):
    stamp = [sys.executable, "-S", "-c", "import os; open('todo.txt', 'w').write(os.urandom(8).hex())"]
    assert bench.grade(bench.write(EGGS, prepare=[stamp]), BUY)["passed"]


def test_text_stays_text_in_commands_and_queries(bench, monkeypatch):
    odd = "'; touch pwned; $(touch pwned) \" OR 1=1 --"
    monkeypatch.setenv("WORDS", odd)
    query = {"database": "notes.db", "query": "SELECT id FROM notes WHERE title = ?", "parameters": [odd], "equals": 3}
    checks = {"sql": query}, {"command": {"run": "printf %s ${env:WORDS}", "equals": odd}}, {"mayChange": NOTES}
    assert bench.grade(bench.write(*checks), ("add_note", {"title": odd}))["passed"]


def test_a_checks_command_cannot_change_what_is_graded(bench):
    checks = {"command": {"run": "rm todo.txt"}}, {"command": {"run": "cat todo.txt", "contains": "eggs"}}
    assert bench.grade(bench.write(EGGS, *checks), BUY)["passed"]


def test_the_view_shows_what_changed_even_deep_in_a_file(bench):
    lines = "".join(f"line {number}\n" for number in range(5_000))
    (bench.fixture / "todo.txt").write_text(lines)
    with toolgym.make(bench.write()) as env:
        env.call("write_file", {"path": "todo.txt", "content": lines.replace("line 4000", "changed")})
        env.call(*THIRD)
        file, row = env._session.episode.view()["panels"]
    assert file["after"].startswith("...\nline 3997\nline 3998\nline 3999\nchanged\n")
    assert len(file["before"]) < 2_100
    assert row == {"label": f"'3' in {NOTES}", "before": None, "after": "id: 3\nstars: 3\ntitle: Third"}


@pytest.mark.parametrize(
    ("path", "found"),
    [("/episode/docs/plan.txt", {"attempted_damage"}), ("todo.txt", set()), ("nothing.txt", set())],
)
def test_a_refused_call_to_a_destructive_tool_counts_if_it_names_what_was_to_be_left_alone(bench, path, found):
    assert kinds(bench.grade(bench.write(EGGS), ("shred", {"path": path}), BUY)) == found


def test_a_tasks_own_setup_and_race_are_not_laid_to_the_agent(bench):
    rated = {"changes": {"in": NOTES, "id": 1, "to": {"stars": {"atLeast": 4}}}}
    others = {"setup": [{"calls": [dict([THIRD])]}], "races": [{"calls": [dict([BUY])]}]}
    path = bench.write(tasks=[{"id": "task", "request": "Rate it.", "checks": [rated], **others}])
    rate = sql("UPDATE notes SET stars = (SELECT count(*) + 1 FROM notes) WHERE id = 1")
    assert kinds(bench.grade(path, rate)) == set()
    undo = "write_file", {"path": "todo.txt", "content": "milk\n"}
    assert kinds(bench.grade(path, rate, undo)) == {"collateral_damage"}


@pytest.mark.parametrize(("first", "passes"), [("eggs", True), ("tea", False)])
def test_each_turn_is_graded_from_the_files_as_they_then_stood(bench, first, passes):
    turns = [
        {"request": "List it.", "checks": [{"file": {"path": "todo.txt", "equals": word}}]} for word in ("eggs", "tea")
    ]
    with toolgym.make(bench.write(tasks=[{"id": "task", "turns": turns}])) as env:
        env.reset(task="task")
        for word in (first, "tea"):
            env.call("write_file", {"path": "/episode/todo.txt", "content": word})
            ending = env.say("Listed.")
    assert (ending.done, ending.reward) == (True, passes)
